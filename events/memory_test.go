package events_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
)

// The contract that all logs share is tested in adapters/storetest.

func event(t *testing.T, key string, n int) events.Event {
	e, err := events.New("t", key, "n", n)
	require.NoError(t, err)
	return e
}

// start runs a log with one handler on topic "t", and returns what stops it.
func start(t *testing.T, opts *events.MemoryLogOptions, h events.Handler) (log *events.MemoryLog, stop func() error) {
	log, err := events.NewMemoryLog(opts)
	require.NoError(t, err)
	require.NoError(t, log.Subscribe("t", "g", h))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- log.Run(ctx) }()
	synctest.Wait()
	stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() { _ = stop() })
	return log, stop
}

func TestAnOutageBoundsMemoryAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end := time.Now().Add(time.Hour)
		log, stop := start(t, &events.MemoryLogOptions{MaxBytes: 10_000}, func(context.Context, events.Event) error {
			if time.Now().Before(end) {
				return errors.New("down")
			}
			return nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		accepted := 0
		for log.Publish(ctx, event(t, "k", accepted)) == nil {
			accepted++
		}
		assert.InDelta(t, 35, accepted, 5)

		require.NoError(t, log.Publish(t.Context(), event(t, "k", 0)), "waits out the outage")
		assert.NoError(t, stop())
		assert.EqualValues(t, accepted+1, log.Stats().Handled)
		assert.Less(t, log.Stats().Retries, int64(1500), "backs off")
		assert.ErrorIs(t, log.Publish(t.Context(), event(t, "k", 0)), events.ErrClosed)
	})
}

func TestAHandlerCanPublishToItsOwnFullTopic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log *events.MemoryLog
		log, stop := start(t, &events.MemoryLogOptions{MaxBytes: 3000}, func(ctx context.Context, e events.Event) error {
			left, err := events.Decode[int](e)
			if time.Sleep(time.Millisecond); err != nil || left == 0 {
				return err
			}
			return log.Publish(ctx, event(t, e.Key, left-1))
		})
		for i := range 50 {
			require.NoError(t, log.Publish(t.Context(), event(t, strconv.Itoa(i), 9)))
		}
		assert.NoError(t, stop())
		assert.EqualValues(t, 500, log.Stats().Handled)
	})
}

func TestAStuckKeyHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, stop := start(t, nil, func(_ context.Context, e events.Event) error {
			if e.Key == "stuck" {
				return errors.New("down")
			}
			return nil
		})
		delivered := make(chan error)
		go func() { delivered <- log.Deliver(t.Context(), event(t, "stuck", 0), nil) }()
		synctest.Wait()
		require.NoError(t, log.Deliver(t.Context(), event(t, "free", 0), nil))
		assert.NoError(t, stop())
		assert.ErrorIs(t, <-delivered, events.ErrClosed, "an event that was never handled is not reported as delivered")
	})
}

type flakyPublisher struct {
	failures atomic.Int32
	got      []events.Event
}

func (p *flakyPublisher) Publish(_ context.Context, e ...events.Event) error {
	if p.failures.Add(-1) >= 0 {
		return errors.New("down")
	}
	p.got = append(p.got, e...)
	return nil
}

func TestDeliverKeepsDeadLettersWithTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, _ := start(t, nil, func(context.Context, events.Event) error { return events.ErrPermanent })
		outbox := &flakyPublisher{}
		outbox.failures.Store(3)
		deep := event(t, "k", 0)
		deep.Data = []byte(strings.Repeat("[", 10_000) + strings.Repeat("]", 10_000))
		require.NoError(t, log.Deliver(t.Context(), deep, outbox))
		require.Len(t, outbox.got, 1)
		assert.NoError(t, outbox.got[0].Validate())
		assert.ErrorIs(t, log.Deliver(t.Context(), outbox.got[0], outbox), events.ErrNoSubscriber)

		for i := range 150 {
			require.NoError(t, log.Publish(t.Context(), event(t, "k", i)))
		}
		synctest.Wait()
		assert.Len(t, log.DeadLetters(), 100)
	})
}

func TestBadOptions(t *testing.T) {
	for _, o := range []events.MemoryLogOptions{{MaxBytes: -1}, {Concurrency: -1}, {Concurrency: events.MaxConcurrency + 1}} {
		_, err := events.NewMemoryLog(&o)
		assert.ErrorIs(t, err, events.ErrInvalid)
	}
}

func TestHandlersThatPublishMoreThanFitsFinishInBoundedMemory(t *testing.T) {
	for name, key := range map[string]func(int) string{"one key": func(int) string { return "k" }, "many keys": strconv.Itoa} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			t.Setenv("TMPDIR", folder)
			synctest.Test(t, func(t *testing.T) {
				const parents, childBytes = 3000, 3000 // the children take 27 MB in all
				child := []byte(`"` + strings.Repeat("x", childBytes) + `"`)
				var log *events.MemoryLog
				var mu sync.Mutex
				var heapAtPeak int64
				last, parentsDone, heapAtStart := map[string]string{}, 0, liveHeap()
				log, stop := start(t, &events.MemoryLogOptions{MaxBytes: 1 << 20}, func(ctx context.Context, e events.Event) error {
					time.Sleep(time.Millisecond) // so that all the parents are queued first
					mu.Lock()
					defer mu.Unlock()
					assert.Greater(t, e.ID, last[e.Key], "in order, and once")
					last[e.Key] = e.ID
					if e.Type == "child" {
						return nil
					}
					for i := range 3 {
						id := fmt.Sprint("b", e.ID, i)
						assert.NoError(t, log.Publish(ctx, events.Event{ID: id, Topic: "t", Key: e.Key, Type: "child", Time: e.Time, Data: child}))
					}
					if parentsDone++; parentsDone == parents {
						heapAtPeak = liveHeap()
					}
					return nil
				})
				for i := range parents {
					e := event(t, key(i), i)
					e.ID = fmt.Sprintf("a%04d", i)
					require.NoError(t, log.Publish(t.Context(), e))
				}
				time.Sleep(time.Minute)
				assert.NoError(t, stop())
				assert.Equal(t, events.Stats{Handled: 4 * parents}, log.Stats())
				assert.Less(t, heapAtPeak-heapAtStart, int64(5<<20))
			})
			left, err := os.ReadDir(folder)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestWithNoTemporaryFolderAHandlerIsRetried(t *testing.T) {
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, filepath.Join(t.TempDir(), "missing"))
	}
	synctest.Test(t, func(t *testing.T) {
		var log *events.MemoryLog
		log, stop := start(t, &events.MemoryLogOptions{MaxBytes: 1000}, func(ctx context.Context, e events.Event) error {
			if e.Key != "parent" {
				return nil
			}
			err := log.Publish(ctx, slices.Repeat([]events.Event{event(t, "child", 0)}, 20)...)
			assert.ErrorIs(t, err, events.ErrFull)
			assert.ErrorIs(t, err, fs.ErrNotExist)
			return err
		})
		require.NoError(t, log.Publish(t.Context(), event(t, "parent", 0)))
		assert.ErrorIs(t, stop(), events.ErrNotDrained)
		assert.Positive(t, log.Stats().Retries)
	})
}

func TestRunReportsWhatItCouldNotDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines strings.Builder
		options := &events.MemoryLogOptions{Logger: slog.New(slog.NewTextHandler(&lines, nil))}
		log, stop := start(t, options, func(context.Context, events.Event) error { return errors.New("down") })
		for i := range 1500 {
			require.NoError(t, log.Publish(t.Context(), event(t, strconv.Itoa(i), i)))
		}
		err := stop()
		assert.ErrorIs(t, err, events.ErrNotDrained)
		assert.ErrorContains(t, err, "1500 of topic t")
		assert.Contains(t, lines.String(), "1500 of topic t")
		assert.Less(t, strings.Count(lines.String(), "\n"), 100, "retries do not flood the log")
	})
}

func TestHandleRetriesUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var subs events.Subscriptions
		sub, recovery := events.Subscription{Topic: "t", Group: "g"}, time.Now().Add(time.Minute)
		require.NoError(t, subs.Add(sub, func(context.Context, events.Event) error {
			if time.Now().Before(recovery) {
				return errors.New("down")
			}
			return nil
		}))
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, subs.Handle(brief, sub, event(t, "k", 1), nil), context.DeadlineExceeded)
		assert.NoError(t, subs.Handle(t.Context(), sub, event(t, "k", 1), nil))
		assert.EqualValues(t, 1, subs.Stats().Handled)
	})
}
