package scheduler_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/internal/scheduler"
)

var errDown = errors.New("down")

func TestEachKeyRunsInOrderWithinTheWorkers(t *testing.T) {
	type job struct {
		key              string
		number, failures int
		takes            time.Duration
	}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			workers := rapid.IntRange(1, 5).Draw(t, "workers")
			var mu sync.Mutex
			running, got, want := map[string]bool{}, map[string][]int{}, map[string][]int{}
			s := scheduler.New(t.Context(), workers, func(_ context.Context, j *job) error {
				mu.Lock()
				assert.False(t, running[j.key], "two items of one key at once")
				running[j.key] = true
				assert.LessOrEqual(t, len(running), workers)
				mu.Unlock()
				time.Sleep(j.takes)
				mu.Lock()
				defer mu.Unlock()
				delete(running, j.key)
				if j.failures > 0 {
					j.failures--
					return errDown
				}
				got[j.key] = append(got[j.key], j.number)
				return nil
			})
			for number := range rapid.IntRange(0, 60).Draw(t, "jobs") {
				j := &job{
					key:      strconv.Itoa(rapid.IntRange(0, 7).Draw(t, "key")),
					number:   number,
					failures: rapid.IntRange(0, 3).Draw(t, "failures"),
					takes:    time.Duration(rapid.IntRange(0, 20).Draw(t, "ms")) * time.Millisecond,
				}
				want[j.key] = append(want[j.key], number)
				s.Add(j.key, j)
				time.Sleep(j.takes / 2)
			}
			time.Sleep(time.Hour)
			s.Stop()
			assert.Equal(t, want, got)
		})
	})
}

func TestKeysThatFailSlowlyLeaveWorkersFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var handled atomic.Int64
		s := scheduler.New(t.Context(), 16, func(ctx context.Context, healthy bool) error {
			if healthy {
				handled.Add(1)
				return nil
			}
			_ = background.Sleep(ctx, 10*time.Second)
			return errDown
		})
		defer s.Stop()
		for i := range 500 {
			s.Add("failing"+strconv.Itoa(i), false)
		}
		time.Sleep(time.Hour)
		for range 100 {
			s.Add("healthy", true)
		}
		synctest.Wait()
		assert.EqualValues(t, 100, handled.Load(), "with no wait at all")
	})
}

func TestAnOutageIsRetriedGentlyAndEndsQuickly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const keys, seconds = 20_000, 10
		end := time.Now().Add(seconds * time.Second)
		var failed, handled atomic.Int64
		s := scheduler.New(t.Context(), 16, func(context.Context, int) error {
			if time.Now().Before(end) {
				failed.Add(1)
				return errDown
			}
			handled.Add(1)
			return nil
		})
		defer s.Stop()
		for i := range keys {
			s.Add(strconv.Itoa(i), i)
		}
		time.Sleep((seconds + 1) * time.Second)
		assert.LessOrEqual(t, failed.Load(), int64(keys+800*seconds))
		assert.EqualValues(t, keys, handled.Load())
	})
}
