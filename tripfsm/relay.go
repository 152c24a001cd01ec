package tripfsm

import (
	"context"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/background"
)

const (
	relayBatch   = 256
	drainTimeout = 5 * time.Second
)

// enqueue adds a change to those pending. It needs s.mu held.
func (s *MemoryStore) enqueue(c Change) {
	if s.opts.Publisher == nil {
		return
	}
	s.pending = append(s.pending, c)
	s.notify()
}

// notify wakes Run. It never blocks.
func (s *MemoryStore) notify() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Flush publishes the events that are pending, in the order of their changes. An
// event stays pending until its Publish succeeds, so it may be sent twice and
// is never lost. Concurrent calls run one at a time.
func (s *MemoryStore) Flush(ctx context.Context) error {
	select {
	case s.flushing <- struct{}{}:
		defer func() { <-s.flushing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// Commit only appends, so these entries can be read without the lock.
	changes, err := readLocked(ctx, s, func() ([]Change, error) { return s.pending, nil })
	if err != nil {
		return err
	}
	for len(changes) > 0 {
		batch := make([]events.Event, min(len(changes), relayBatch))
		for i := range batch {
			batch[i], err = changes[i].Event()
			if err != nil {
				return err
			}
		}
		if err := s.opts.Publisher.Publish(ctx, batch...); err != nil {
			return fmt.Errorf("tripfsm: publish: %w", err)
		}
		changes = changes[len(batch):]
		s.mu.Lock()
		s.pending = s.pending[len(batch):]
		s.mu.Unlock()
	}
	return nil
}

// Run publishes events as changes happen, and retries with backoff while the
// publisher fails. When ctx ends it keeps trying for up to five seconds. If events
// are still pending then, its error wraps [events.ErrNotDrained] and says how many.
// A later Flush or Run sends them.
func (s *MemoryStore) Run(ctx context.Context) error {
	s.notify() // an earlier Run may have left events
	background.Loop{
		Work:   s.Flush,
		Wake:   s.wake,
		Failed: func(err error) { s.opts.Logger.WarnContext(ctx, "tripfsm: relay failed", "error", err) },
	}.Run(ctx)
	if err := background.Drain(ctx, drainTimeout, s.Flush); err != nil {
		return fmt.Errorf("tripfsm: %w: %d events not published: %w", events.ErrNotDrained, s.Stats().Pending, err)
	}
	return nil
}
