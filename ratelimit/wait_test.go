package ratelimit_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

func TestWaitServesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, start := must(ratelimit.New(perSecond(4), nil)), time.Now()
		served := make(chan [2]int64)
		for i, cost := range []int{4, 4, 1, 2, 1} {
			go func() {
				assert.NoError(t, l.WaitN(t.Context(), "k", cost))
				served <- [2]int64{int64(i), time.Since(start).Milliseconds()}
			}()
			synctest.Wait()
		}
		require.Equal(t, 4, l.Stats().Waiting)
		for i, ms := range []int64{0, 1000, 1250, 1750, 2000} {
			require.Equal(t, [2]int64{int64(i), ms}, <-served)
		}
		require.Zero(t, l.Stats().Waiting)
	})
}

func TestWaitFailsAtOnceOnlyWhenHopeless(t *testing.T) {
	for _, a := range algorithms {
		for ahead := range 6 {
			synctest.Test(t, func(t *testing.T) {
				l, start := must(ratelimit.New(perSecond(2), &ratelimit.Options{Algorithm: a})), time.Now()
				for range 2 + ahead {
					go func() { assert.NoError(t, l.Wait(t.Context(), "k")) }()
					synctest.Wait()
				}
				turn := time.Duration(ahead/2+1) * time.Second
				if a == ratelimit.TokenBucket {
					turn = time.Duration(ahead+1) * time.Second / 2
				}
				short := turn - time.Millisecond
				if a == ratelimit.SlidingWindow && ahead > 0 && ahead%2 == 0 {
					short -= time.Second // a Decision does not tell when each unit returns
				}
				ctx, cancel := context.WithTimeout(t.Context(), short)
				defer cancel()
				err := l.Wait(ctx, "k")
				require.ErrorIs(t, err, ratelimit.ErrDeadline)
				require.ErrorIs(t, err, context.DeadlineExceeded)
				require.Zero(t, time.Since(start))

				ctx, cancel = context.WithTimeout(t.Context(), turn+1)
				defer cancel()
				require.NoError(t, l.Wait(ctx, "k"))
				require.Equal(t, turn, time.Since(start))
			})
		}
	}
}

func TestCancelledWaitChargesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := must(ratelimit.NewGroup([]ratelimit.Rule{{Limit: perSecond(1)}, {Limit: perSecond(5)}}, nil))
		start := time.Now()
		require.NoError(t, g.Wait(t.Context(), "u", "a"))
		for _, after := range []time.Duration{900, 100} { // the first in line, and one behind it
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(after*time.Millisecond, cancel)
			go func() { assert.ErrorIs(t, g.Wait(ctx, "u", "a"), context.Canceled) }()
			synctest.Wait()
		}
		require.NoError(t, g.Wait(t.Context(), "u", "a"))
		require.Equal(t, time.Second, time.Since(start))
	})
}

func TestWaitFailsAtOnceBehindAStalledQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := must(ratelimit.New(perSecond(100), &ratelimit.Options{Algorithm: ratelimit.SlidingWindow}))
		must(l.AllowN(t.Context(), "k", 100))
		go func() { assert.ErrorIs(t, l.Wait(t.Context(), "k"), context.Canceled) }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second-1)
		defer cancel()
		require.ErrorIs(t, l.Wait(ctx, "k"), ratelimit.ErrDeadline)
	})
}
