package batch_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/batch"
)

func TestCallsThatWaitLeaveTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var sent [][]int
		b := batch.Batcher[int]{MaxSize: 3, MaxInFlight: 1, Timeout: 2500 * time.Millisecond}
		b.Send = func(_ context.Context, items []int) error {
			mu.Lock()
			sent = append(sent, items)
			mu.Unlock()
			time.Sleep(time.Second)
			return nil
		}
		var wg sync.WaitGroup
		do := func(ctx context.Context, destination string, item int, want error) {
			wg.Go(func() { assert.ErrorIs(t, b.Do(ctx, destination, item), want) })
			synctest.Wait()
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		for item := 1; item <= 7; item++ {
			if item == 3 {
				do(impatient, "a", item, context.DeadlineExceeded)
			} else {
				do(t.Context(), "a", item, nil)
			}
		}
		do(t.Context(), "a", 8, context.DeadlineExceeded) // its batch is fourth in line
		do(t.Context(), "b", 9, nil)
		wg.Wait()
		require.Equal(t, [][]int{{1}, {9}, {2, 4}, {5, 6, 7}}, sent)
	})
}

func TestAnEndedCallJoinsNoBatch(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var sends atomic.Int64
	synctest.Test(t, func(t *testing.T) { // which waits for any batch's goroutine
		b := batch.Batcher[int]{MaxSize: 1, MaxInFlight: 1000, Timeout: time.Second}
		b.Send = func(context.Context, []int) error {
			sends.Add(1)
			return nil
		}
		for item := range 1000 {
			require.ErrorIs(t, b.Do(ended, "", item), context.Canceled)
		}
		synctest.Wait()
	})
	assert.Zero(t, sends.Load())
}

func TestGroup(t *testing.T) {
	groups := batch.Group([]int{1, 2, 3, 4, 5, 7}, 3, func(n int) int { return n % 2 })
	require.Equal(t, [][]int{{1, 3, 5}, {2, 4}, {7}}, groups)
}
