package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
)

// EventLog checks an [events.Log]. The logs that open returns share no topic.
func EventLog(t *testing.T, open func(t *testing.T) events.Log) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, events.Log)
	}{
		{"EventsComeBackWhole", logRoundTrip},
		{"EveryGroupGetsEachKeyInOrder", logOrder},
		{"EveryWatchGetsEachEventSinceItsStart", logWatch},
		{"AFailureIsRetriedBeforeTheNextEvent", logRetry},
		{"FailingKeysHoldUpNoOther", logFailingKeys},
		{"APoisonEventBecomesADeadLetter", logDeadLetter},
		{"BadCallsAreRefused", logRefusals},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, open(t)) })
	}
}

// An eventBox collects what a handler is given.
type eventBox struct {
	mu  sync.Mutex
	got []events.Event
}

func (b *eventBox) handle(_ context.Context, e events.Event) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.got = append(b.got, e)
	return nil
}

func (b *eventBox) await(t *testing.T, n int) (got []events.Event) {
	t.Helper()
	require.Eventually(t, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		got = slices.Clone(b.got)
		return len(got) >= n
	}, time.Minute, 5*time.Millisecond, "waiting for %d events", n)
	return got
}

func runLog(t *testing.T, log events.Log) {
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, log.Run(t.Context())) })
	t.Cleanup(running.Wait)
}

func logEvent(key string, n int) events.Event {
	return events.Event{ID: fmt.Sprint(key, "-", n), Topic: "t", Key: key, Time: time.Now(), Data: []byte(strconv.Itoa(n))}
}

func logRoundTrip(t *testing.T, log events.Log) {
	var box eventBox
	require.NoError(t, log.Subscribe("t", "g", box.handle))
	at := time.Date(2001, 2, 3, 4, 5, 6, 123456789, time.FixedZone("Dhaka", 6*3600))
	small := events.Event{ID: "আইডি", Topic: "t", Key: "{ঢাকা} \"\n", Type: "a.b", Time: at, Data: []byte(`{"id":9007199254740993,"s":"<&>"}`)}
	large := small
	large.ID, large.Data = "large", []byte(`"`+strings.Repeat("<", events.MaxDataBytes-2)+`"`)

	lent := small
	lent.Data = slices.Clone(small.Data)
	require.NoError(t, log.Publish(t.Context(), lent, large), "before Run")
	clear(lent.Data)
	runLog(t, log)

	got := box.await(t, 2)
	small.Time = at.UTC().Truncate(time.Microsecond)
	assert.Equal(t, small, got[0])
	assert.True(t, slices.Equal(large.Data, got[1].Data))
}

func logOrder(t *testing.T, log events.Log) {
	keys := []string{"", "a", "b", "c", "d", "e", "f", "g"}
	const each = 40
	var boxes [2]eventBox
	for i := range boxes {
		var busy sync.Map
		require.NoError(t, log.Subscribe("t", fmt.Sprint("g", i), func(ctx context.Context, e events.Event) error {
			_, overlaps := busy.LoadOrStore(e.Key, true)
			defer busy.Delete(e.Key)
			assert.False(t, overlaps, "two handlers at once for key %q", e.Key)
			time.Sleep(100 * time.Microsecond)
			return boxes[i].handle(ctx, e)
		}))
	}
	runLog(t, log)
	var publishers sync.WaitGroup
	for _, key := range keys {
		publishers.Go(func() {
			for n := 0; n < each; n += 2 {
				assert.NoError(t, log.Publish(t.Context(), logEvent(key, n), logEvent(key, n+1)))
			}
		})
	}
	publishers.Wait()
	for i := range boxes {
		next := map[string]int{}
		for _, e := range boxes[i].await(t, each*len(keys)) {
			require.Equal(t, strconv.Itoa(next[e.Key]), string(e.Data), "key %q", e.Key)
			next[e.Key]++
		}
	}
}

func logWatch(t *testing.T, log events.Log) {
	var boxes [2]eventBox
	for i := range boxes {
		require.NoError(t, log.Watch("t", time.Now().Add(-time.Minute), boxes[i].handle))
	}
	assert.ErrorIs(t, log.Watch("a b", time.Now(), boxes[0].handle), events.ErrInvalid)
	assert.ErrorIs(t, log.Watch("t", time.Now(), nil), events.ErrInvalid)
	require.NoError(t, log.Publish(t.Context(), logEvent("k", 1)))
	runLog(t, log)
	boxes[0].await(t, 1)
	require.NoError(t, log.Publish(t.Context(), logEvent("k", 2)))
	for i := range boxes {
		got := boxes[i].await(t, 2)
		assert.Equal(t, []string{"k-1", "k-2"}, []string{got[0].ID, got[1].ID})
	}
	assert.ErrorIs(t, log.Watch("t", time.Now(), boxes[0].handle), events.ErrInvalid)
}

func logRetry(t *testing.T, log events.Log) {
	var box eventBox
	var calls atomic.Int32
	require.NoError(t, log.Subscribe("t", "g", func(ctx context.Context, e events.Event) error {
		if _ = box.handle(ctx, e); calls.Add(1) <= 3 {
			return errors.New("the database is down")
		}
		return nil
	}))
	runLog(t, log)
	require.NoError(t, log.Publish(t.Context(), logEvent("k", 1), logEvent("k", 2)))
	var ids []string
	for _, e := range box.await(t, 5) {
		ids = append(ids, e.ID)
	}
	assert.Equal(t, []string{"k-1", "k-1", "k-1", "k-1", "k-2"}, ids)
}

func logFailingKeys(t *testing.T, log events.Log) {
	const failing, healthy = 500, 100
	var box eventBox
	var recovered atomic.Bool
	require.NoError(t, log.Subscribe("t", "g", func(ctx context.Context, e events.Event) error {
		if strings.HasPrefix(e.Key, "failing") && !recovered.Load() {
			return errors.New("the database is down")
		}
		return box.handle(ctx, e)
	}))
	runLog(t, log)
	var list []events.Event
	for i := range failing {
		list = append(list, logEvent(fmt.Sprint("failing", i), 1))
	}
	for i := range healthy {
		list = append(list, logEvent(fmt.Sprint("healthy", i), 1))
	}
	require.NoError(t, log.Publish(t.Context(), list...))
	assert.Len(t, box.await(t, healthy), healthy)
	recovered.Store(true)
	assert.Len(t, box.await(t, failing+healthy), failing+healthy)
}

func logDeadLetter(t *testing.T, log events.Log) {
	var handled, dead eventBox
	require.NoError(t, log.Subscribe(events.DeadTopic("t"), "operator", dead.handle))
	require.NoError(t, log.Subscribe("t", "g", func(ctx context.Context, e events.Event) error {
		n, err := events.Decode[int](e)
		switch {
		case err != nil:
			return err
		case n == 2:
			panic("two")
		}
		return handled.handle(ctx, e)
	}))
	runLog(t, log)
	poison := logEvent("k", 1)
	poison.Data = []byte(`"` + strings.Repeat("<", events.MaxDataBytes-2) + `"`)
	require.NoError(t, log.Publish(t.Context(), poison, logEvent("k", 2), logEvent("k", 3)))

	assert.Equal(t, "k-3", handled.await(t, 1)[0].ID)
	for i, e := range dead.await(t, 2) {
		letter, err := events.Decode[events.DeadLetter](e)
		require.NoError(t, err)
		assert.Equal(t, []string{"k", "g", fmt.Sprint("k-", i+1)}, []string{e.Key, letter.Group, letter.ID})
		assert.Contains(t, letter.Error, []string{"cannot unmarshal", "panicked: two"}[i])
		assert.Equal(t, i == 1, strings.Contains(letter.Stack, "logDeadLetter"), "a panic keeps its stack")
		assert.Len(t, letter.Data, []int{events.MaxDataBytes, 1}[i])
	}
}

func logRefusals(t *testing.T, log events.Log) {
	var box eventBox
	require.NoError(t, log.Subscribe("t", "g", box.handle))
	assert.ErrorIs(t, log.Subscribe("t", "g", box.handle), events.ErrInvalid)
	assert.ErrorIs(t, log.Subscribe("a b", "g", box.handle), events.ErrInvalid)
	assert.ErrorIs(t, log.Subscribe("t", "", box.handle), events.ErrInvalid)
	assert.ErrorIs(t, log.Subscribe("t", "h", nil), events.ErrInvalid)
	runLog(t, log)

	for _, spoil := range []func(*events.Event){
		func(e *events.Event) { e.ID = "" },
		func(e *events.Event) { e.Topic = "a/b" },
		func(e *events.Event) { e.Key = "\x00" },
		func(e *events.Event) { e.Key = strings.Repeat("k", events.MaxKeyBytes+1) },
		func(e *events.Event) { e.Type = "\xff" },
		func(e *events.Event) { e.Time = time.Time{} },
		func(e *events.Event) { e.Data = []byte("{") },
		func(e *events.Event) { e.Data = []byte(strings.Repeat("1", events.MaxDataBytes+1)) },
	} {
		bad := logEvent("k", 2)
		spoil(&bad)
		assert.ErrorIs(t, log.Publish(t.Context(), logEvent("k", 1), bad), events.ErrInvalid)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, log.Publish(cancelled, logEvent("k", 1)), context.Canceled)

	require.NoError(t, log.Publish(t.Context(), logEvent("k", 3)))
	assert.Equal(t, "k-3", box.await(t, 1)[0].ID, "a refused call publishes nothing")
	assert.ErrorIs(t, log.Subscribe("t", "late", box.handle), events.ErrInvalid)
	assert.ErrorIs(t, log.Run(t.Context()), events.ErrInvalid)
}
