package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

const (
	// MaxConcurrency limits how many events one group handles at once.
	MaxConcurrency = 10_000

	drainTimeout    = 5 * time.Second
	keptDeadLetters = 100
)

// MemoryLogOptions configures a [MemoryLog]. Zero fields mean the defaults.
type MemoryLogOptions struct {
	// MaxBytes is how far a group may fall behind before publishers wait. The
	// default is 32 MiB. A handler's own Publish does not wait, since it would be
	// waiting for itself. It may fill twice this, and its further events wait in a
	// temporary file.
	MaxBytes int
	// Concurrency is how many keys a group handles at once. The default is 16.
	Concurrency int
	// Logger is told of failing handlers. Nil logs nothing.
	Logger *slog.Logger
}

// A MemoryLog is a [Log] within one process. It is safe for concurrent use.
//
// Events published before Run wait for it. From then on, an event that no group
// subscribes to is dropped.
type MemoryLog struct {
	maxBytes    int
	concurrency int
	logger      *slog.Logger
	subs        Subscriptions
	watches     atomic.Int64
	stopped     chan struct{}     // closed when Run has stopped the handlers
	changed     background.Signal // tells waitUntil to look again

	mu          sync.Mutex
	groups      []*group
	topics      map[string][]*group
	started     bool
	closed      bool
	early       []Event // published before Run
	earlyBytes  int
	deadLetters []Event
}

var _ interface {
	Log
	Deliverer
} = (*MemoryLog)(nil)

// inHandler marks the context of a MemoryLog's own handlers.
type inHandler struct{ log *MemoryLog }

// NewMemoryLog returns an empty log.
func NewMemoryLog(opts *MemoryLogOptions) (*MemoryLog, error) {
	o := *cmp.Or(opts, &MemoryLogOptions{})
	if o.MaxBytes < 0 || o.Concurrency < 0 || o.Concurrency > MaxConcurrency {
		return nil, fmt.Errorf("%w: MaxBytes must not be negative, and Concurrency must be 0 to %d", ErrInvalid, MaxConcurrency)
	}
	return &MemoryLog{
		maxBytes:    cmp.Or(o.MaxBytes, 32<<20),
		concurrency: cmp.Or(o.Concurrency, 16),
		logger:      cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		subs:        Subscriptions{Logger: o.Logger},
		topics:      map[string][]*group{},
		stopped:     make(chan struct{}),
	}, nil
}

// Subscribe implements [Log].
func (m *MemoryLog) Subscribe(topic, name string, h Handler) error {
	return m.add(&group{log: m, sub: Subscription{Topic: topic, Group: name}}, h)
}

// Watch implements [Log]. In one process that is a group like any other.
func (m *MemoryLog) Watch(topic string, _ time.Time, h Handler) error {
	name := fmt.Sprint("watch-", m.watches.Add(1))
	return m.add(&group{log: m, sub: Subscription{Topic: topic, Group: name}, watch: true}, h)
}

func (m *MemoryLog) add(g *group, h Handler) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.started {
		return fmt.Errorf("%w: Subscribe after Run", ErrInvalid)
	}
	if err := m.subs.Add(g.sub, h); err != nil {
		return err
	}
	m.groups = append(m.groups, g)
	m.topics[g.sub.Topic] = append(m.topics[g.sub.Topic], g)
	return nil
}

// Publish implements [Publisher]. It returns once the events are queued, and
// [ErrClosed] after Run has ended.
func (m *MemoryLog) Publish(ctx context.Context, events ...Event) error {
	for _, e := range events {
		if err := e.Validate(); err != nil {
			return err
		}
	}
	fromHandler := ctx.Value(inHandler{m}) != nil
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range events {
		if err := m.waitUntil(ctx, func() bool { return fromHandler || m.hasRoom(e.Topic) }); err != nil {
			return err
		}
		if err := m.enqueue(normalized(e)); err != nil {
			return err
		}
	}
	return nil
}

// normalized returns e as any log would give it back, sharing no bytes with the caller.
func normalized(e Event) Event {
	e.Data = slices.Clone(e.Data)
	e.Time = e.Time.UTC().Truncate(time.Microsecond)
	return e
}

// hasRoom reports whether every group of topic can take one more event. It needs m.mu held.
func (m *MemoryLog) hasRoom(topic string) bool {
	return m.earlyBytes < m.maxBytes && !slices.ContainsFunc(m.topics[topic], (*group).full)
}

// enqueue gives an event to each group of its topic. It needs m.mu held.
func (m *MemoryLog) enqueue(e Event) error {
	if !m.started {
		m.early = append(m.early, e)
		m.earlyBytes += size(e)
		return nil
	}
	groups := m.topics[e.Topic]
	if len(groups) == 0 && e.Type == TypeDeadLetter {
		m.deadLetters = append(m.deadLetters, e)
		if len(m.deadLetters) > keptDeadLetters {
			m.deadLetters = m.deadLetters[1:]
		}
	}
	for _, g := range groups {
		if err := g.publish(e); err != nil {
			return err
		}
	}
	return nil
}

// waitUntil returns once ready is true, ctx ends or the log closes. It needs m.mu
// held, and lets go of it while it waits.
func (m *MemoryLog) waitUntil(ctx context.Context, ready func() bool) error {
	for {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case m.closed:
			return ErrClosed
		case ready():
			return nil
		}
		changed := m.changed.Next()
		m.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		m.mu.Lock()
	}
}

// Run implements [Log]. When ctx ends it goes on for up to five seconds, until the
// queues are empty. Published events that are left then are lost, and its error,
// which wraps [ErrNotDrained], counts them for each group.
func (m *MemoryLog) Run(ctx context.Context) error {
	draining, cancel := background.WithGrace(ctx, drainTimeout)
	defer cancel()
	if err := m.start(context.WithValue(draining, inHandler{m}, true)); err != nil {
		return err
	}
	<-ctx.Done()

	m.mu.Lock()
	_ = m.waitUntil(draining, func() bool { return !slices.ContainsFunc(m.groups, (*group).busy) })
	m.closed = true
	m.mu.Unlock()
	m.changed.Notify()
	cancel()

	var err error
	for _, g := range m.groups {
		err = errors.Join(err, g.stop())
	}
	close(m.stopped)
	if err != nil {
		m.logger.ErrorContext(ctx, "events: the log stopped before it was empty", "error", err)
	}
	return err
}

// start lets the groups work, with ctx as the context of their handlers.
func (m *MemoryLog) start(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.started {
		return fmt.Errorf("%w: Run was already called", ErrInvalid)
	}
	m.started = true
	for _, g := range m.groups {
		g.start(ctx)
	}
	for _, e := range m.early {
		_ = m.enqueue(e) // only an overflow can fail, and these fit in memory
	}
	m.early = nil
	m.earlyBytes = 0
	m.changed.Notify()
	return nil
}

// Stats returns the counts so far.
func (m *MemoryLog) Stats() Stats { return m.subs.Stats() }

// DeadLetters returns the last 100 dead letters that no group subscribed to.
func (m *MemoryLog) DeadLetters() []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.deadLetters)
}
