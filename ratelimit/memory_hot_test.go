package ratelimit_test

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

// Long runs on one key take it off the lock, and everything between the runs puts it back.
func TestHotKeyMatchesTwin(t *testing.T) {
	for seed, limit := range []ratelimit.Limit{
		{Count: 100, Per: time.Second},
		{Count: 7, Per: time.Second, Burst: 300},               // a token's time has a fraction
		{Count: 999_999_937, Per: year, Burst: 400},            // whose bits leave room for a few seconds
		{Count: 999_999_937, Per: time.Second, Burst: 100_000}, // full again at nearly every call
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, rng, start := t.Context(), rand.New(rand.NewPCG(uint64(seed), 0)), time.Now()
			l := must(ratelimit.New(limit, nil))
			rules := []ratelimit.Rule{{Limit: limit}}
			twins := []twin{newTwin(rules[0])}
			for round := range 6 {
				for call := range 200 {
					time.Sleep(time.Duration(rng.Int64N(1e5)))
					cost, now := 1+rng.IntN(3), time.Since(start)
					got := must(l.AllowN(ctx, "hot", cost))
					if call%40 == 39 { // the twin searches for its times, which is slow
						require.Equal(t, slowAllow(rules, twins, now, cost), got)
						continue
					}
					require.Equal(t, twins[0].available(now) >= cost, got.Allowed)
					if got.Allowed {
						twins[0].spend(now, cost)
					}
					require.Equal(t, twins[0].available(now), got.Remaining)
				}
				switch round % 3 {
				case 0:
					require.Equal(t, twins[0].available(time.Since(start)), must(l.Peek(ctx, "hot", 1)).Remaining)
				case 1:
					for i := range 3000 { // enough to move every slot
						must(l.Allow(ctx, strconv.Itoa(round*3000+i)))
					}
				default:
					time.Sleep(time.Duration(rng.Int64N(5e9)))
				}
			}
		})
	}
}

func TestHotKeySeesRefundsAndOtherLimits(t *testing.T) {
	ctx := t.Context()
	l := must(ratelimit.New(perYear(200), nil))
	admitted := func() (n int) {
		for range 500 {
			if must(l.Allow(ctx, "hot")).Allowed {
				n++
			}
		}
		return n
	}
	require.Equal(t, 200, admitted())
	require.NoError(t, l.Refund(ctx, "hot", 150))
	require.Equal(t, 150, admitted())
	require.NoError(t, l.Reset(ctx, "hot"))
	require.Equal(t, 200, admitted())
	require.Equal(t, 99, must(must(l.With(perYear(300))).Allow(ctx, "hot")).Remaining)
	require.Zero(t, admitted())
}

func TestRacingCallersShareAHotKey(t *testing.T) {
	const callers, budget = 4, 30_000
	scarce := must(ratelimit.New(ratelimit.Limit{Count: 7, Per: year, Burst: 7}, nil))
	shared := must(ratelimit.New(perYear(budget), nil))
	// Each caller's token is back before it asks again, so a denial could come only from
	// judging a later state by an earlier reading of the clock.
	ample := must(ratelimit.New(ratelimit.Limit{Count: 1e9, Per: time.Second, Burst: callers}, nil))
	var fromScarce, fromShared atomic.Int64
	var wg sync.WaitGroup
	for caller := range callers {
		wg.Go(func() {
			ctx := t.Context()
			for i := range budget / 2 {
				if must(scarce.Allow(ctx, "hot")).Allowed {
					fromScarce.Add(1)
				}
				if must(shared.Allow(ctx, "hot")).Allowed {
					fromShared.Add(1)
				}
				assert.True(t, must(ample.Allow(ctx, "hot")).Allowed)
				for asked := time.Now(); time.Since(asked) <= callers; {
					continue
				}
				if caller == 0 && i%300 == 0 {
					must(shared.Peek(ctx, "hot", 1))
					must(ample.Peek(ctx, "hot", 1))
				} else if caller == 1 {
					must(shared.Allow(ctx, strconv.Itoa(i)))
				}
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 7, fromScarce.Load())
	require.EqualValues(t, budget, fromShared.Load())
}
