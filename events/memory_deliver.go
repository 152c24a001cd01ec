package events

import (
	"context"
	"fmt"
)

// Deliver implements [Deliverer]. With nil deadLetters, they stay in this log.
func (m *MemoryLog) Deliver(ctx context.Context, e Event, deadLetters Publisher) error {
	if err := e.Validate(); err != nil {
		return err
	}
	if err := m.awaitStart(ctx); err != nil {
		return err
	}
	groups := m.topics[e.Topic] // it no longer changes
	if len(groups) == 0 {
		return fmt.Errorf("%w: %s", ErrNoSubscriber, e.Topic)
	}
	return m.deliver(ctx, groups, delivery{event: e, deadLetters: deadLetters})
}

// Consumers implements [Deliverer].
func (m *MemoryLog) Consumers(ctx context.Context) ([]Consumer, error) {
	if err := m.awaitStart(ctx); err != nil {
		return nil, err
	}
	var consumers []Consumer
	for _, g := range m.groups {
		consumers = append(consumers, Consumer{
			Subscription: g.sub,
			Watch:        g.watch,
			Concurrency:  m.concurrency,
			Try: func(ctx context.Context, e Event, deadLetters Publisher) error {
				if err := e.Validate(); err != nil {
					return err
				}
				return m.deliver(ctx, []*group{g}, delivery{event: e, deadLetters: deadLetters, once: true})
			},
		})
	}
	return consumers, nil
}

// awaitStart returns once Run has been called, even if it has ended since.
func (m *MemoryLog) awaitStart(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.waitUntil(ctx, func() bool { return m.started })
	if m.started {
		return nil
	}
	return err
}

// deliver queues d for some groups, and waits for the outcome in each.
func (m *MemoryLog) deliver(ctx context.Context, groups []*group, d delivery) error {
	results := make(chan error, len(groups))
	d.result = results
	d.event = normalized(d.event)
	if d.deadLetters == nil {
		d.deadLetters = m
	}

	m.mu.Lock()
	// A single try needs no room, since its caller bounds how many are under way.
	err := m.waitUntil(ctx, func() bool { return d.once || m.hasRoom(d.event.Topic) })
	if err == nil {
		for _, g := range groups {
			g.schedule(d)
		}
	}
	m.mu.Unlock()

	for i := 0; i < len(groups) && err == nil; i++ {
		err = m.awaitResult(ctx, results)
	}
	return err
}

func (m *MemoryLog) awaitResult(ctx context.Context, results <-chan error) error {
	select {
	case err := <-results:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-m.stopped:
	}
	if len(results) > 0 {
		return <-results // the handler finished just before the log stopped
	}
	return ErrClosed
}
