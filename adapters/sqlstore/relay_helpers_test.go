package sqlstore_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
)

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	require.Eventually(t, done, 30*time.Second, 5*time.Millisecond)
}

// inBackground calls run until stop is called or the test ends.
func inBackground(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(t, run(ctx)) })
	t.Cleanup(wg.Wait)
	return func() { cancel(); wg.Wait() }
}

func runRelay(t *testing.T, outbox *sqlstore.Outbox, to events.Publisher, opts *sqlstore.RelayOptions) *sqlstore.Relay {
	if _, inMemory := to.(events.Deliverer); !inMemory { // a relay with a new group starts a second later
		require.NoError(t, outbox.AddGroup(t.Context(), sqlstore.PublisherGroup, sqlstore.PublisherGroup))
	}
	relay := sure(sqlstore.NewRelay(outbox, to, opts))
	inBackground(t, relay.Run)
	return relay
}

func awaitEmpty(t *testing.T, outbox *sqlstore.Outbox) {
	t.Helper()
	eventually(t, func() bool {
		pending, err := outbox.Pending(t.Context())
		return err == nil && len(pending) == 0
	})
}

// numbered returns an event whose data is n.
func numbered(topic, key string, n int) events.Event { return sure(events.New(topic, key, "n", n)) }

// An eventRecorder is a publisher and a handler. An error from before refuses the batch.
type eventRecorder struct {
	before func(context.Context, []events.Event) error
	mu     sync.Mutex
	got    []events.Event
}

func (r *eventRecorder) Publish(ctx context.Context, batch ...events.Event) error {
	if r.before != nil {
		if err := r.before(ctx, batch); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.got = append(r.got, batch...)
	return nil
}

func (r *eventRecorder) handle(ctx context.Context, e events.Event) error { return r.Publish(ctx, e) }

func (r *eventRecorder) all() []events.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

// numbers returns the data of one key's events, repeats included.
func (r *eventRecorder) numbers(key string) (list []int) {
	for _, e := range r.all() {
		if e.Key == key {
			list = append(list, sure(events.Decode[int](e)))
		}
	}
	return list
}

// memoryLog returns a running log that gives the topic "t" to h.
func memoryLog(t *testing.T, h events.Handler) *events.MemoryLog {
	log := sure(events.NewMemoryLog(nil))
	require.NoError(t, log.Subscribe("t", "g", h))
	inBackground(t, log.Run)
	return log
}
