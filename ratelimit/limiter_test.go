package ratelimit_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

func perSecond(n int) ratelimit.Limit { return ratelimit.Limit{Count: n, Per: time.Second} }

func TestBadSettingsAreRefused(t *testing.T) {
	for _, limit := range []ratelimit.Limit{
		{Per: time.Second}, {Per: time.Second, Burst: 5}, {Count: -1, Per: 1}, {Count: 1}, {Count: 1, Per: -1},
		{Count: 1, Per: 1, Burst: -1}, {Count: 1, Per: ratelimit.MaxPer + 1}, {Count: 1, Per: year, Burst: ratelimit.MaxCount},
	} {
		_, err := ratelimit.New(limit, nil)
		require.ErrorIs(t, err, ratelimit.ErrInvalid, limit)
	}
	for _, o := range []ratelimit.Options{
		{Algorithm: 5}, {Algorithm: ratelimit.CalendarDay}, {Zone: time.UTC},
		{MaxKeys: ratelimit.MaxKeys + 1}, {Algorithm: ratelimit.FixedWindow}, {Name: `a"b`}, {MaxKeys: -1}, {Timeout: -1}, {Outage: 3},
		{Store: must(ratelimit.NewMemoryStore(nil))}, {Also: make([]ratelimit.Rule, ratelimit.MaxRules)},
		{Also: []ratelimit.Rule{{Name: "default", Limit: perSecond(1)}}},
	} {
		_, err := ratelimit.New(ratelimit.Limit{Count: 1, Per: 1, Burst: 2}, &o)
		require.ErrorIs(t, err, ratelimit.ErrInvalid, o)
	}
	_, err := ratelimit.NewGroup(nil, nil)
	require.ErrorIs(t, err, ratelimit.ErrInvalid)
}

func TestBadRequestsChargeNothing(t *testing.T) {
	ctx := t.Context()
	l := must(ratelimit.New(ratelimit.Limit{Count: 2, Per: year}, nil))
	long := strings.Repeat("k", ratelimit.MaxKeyBytes)
	for key, cost := range map[string]int{"a": -1, "b": 3, long + "k": 1} {
		_, err := l.AllowN(ctx, key, cost)
		require.ErrorIs(t, err, ratelimit.ErrInvalid)
		require.ErrorIs(t, l.WaitN(ctx, key, cost), ratelimit.ErrInvalid)
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err := l.Allow(cancelled, "a")
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, 2, must(l.AllowN(ctx, "a", 0)).Remaining)
	require.Zero(t, l.Stats().Keys)

	for _, key := range []string{"", "\x00", "ঢাকা", long} {
		require.True(t, must(l.AllowN(ctx, key, 2)).Allowed)
		require.False(t, must(l.Allow(ctx, key)).Allowed)
	}
}

// The twins never forget a key, so this also shows that sweeps forgive nothing.
func TestLimiterAndGroupMatchTwins(t *testing.T) {
	all := []ratelimit.Rule{
		{Limit: ratelimit.Limit{Count: 3, Per: time.Second, Burst: 4}},
		{Limit: ratelimit.Limit{Count: 5, Per: 3 * time.Second}, Algorithm: ratelimit.SlidingWindow},
		{Limit: ratelimit.Limit{Count: 4, Per: 2 * time.Second}, Algorithm: ratelimit.FixedWindow},
	}
	for seed, rules := range [][]ratelimit.Rule{all[:1], all[1:2], all[2:], all, all} {
		synctest.Test(t, func(t *testing.T) {
			rng, start, grouped := rand.New(rand.NewPCG(uint64(seed), 0)), time.Now(), seed == 4
			l := must(ratelimit.New(rules[0].Limit, &ratelimit.Options{Algorithm: rules[0].Algorithm, Also: rules[1:]}))
			g := must(ratelimit.NewGroup(rules, nil))
			known := map[[2]int]twin{}
			for range 400 {
				time.Sleep(time.Duration(rng.Int64N(1e8)))
				cost, key := rng.IntN(4), rng.IntN(12)
				var keys []string
				var twins []twin
				for i, r := range rules {
					if grouped {
						key = rng.IntN(12)
					}
					if known[[2]int{i, key}] == nil {
						known[[2]int{i, key}] = newTwin(r)
					}
					keys, twins = append(keys, strconv.Itoa(key)), append(twins, known[[2]int{i, key}])
				}
				want := slowAllow(rules, twins, time.Since(start), cost)
				if grouped {
					require.Equal(t, want, must(g.AllowN(t.Context(), cost, keys...)))
				} else {
					require.Equal(t, want, must(l.AllowN(t.Context(), keys[0], cost)))
				}
			}
		})
	}
}

func TestRacingCallersShareOneBudget(t *testing.T) {
	for _, a := range algorithms {
		rule := ratelimit.Rule{Limit: ratelimit.Limit{Count: 2, Per: year}, Algorithm: a}
		l := must(ratelimit.New(rule.Limit, &ratelimit.Options{Algorithm: a}))
		g := must(ratelimit.NewGroup([]ratelimit.Rule{rule, {Limit: ratelimit.Limit{Count: 999, Per: year}}}, nil))
		var single, grouped atomic.Int64
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for i := range 4000 {
					if must(l.Allow(t.Context(), strconv.Itoa(i))).Allowed {
						single.Add(1)
					}
					if must(g.Allow(t.Context(), strconv.Itoa(i), "all")).Allowed {
						grouped.Add(1)
					}
				}
			})
		}
		wg.Wait()
		require.EqualValues(t, 8000, single.Load())
		require.EqualValues(t, 999, grouped.Load())
	}
}

func TestFullLimiterKeepsLiveKeys(t *testing.T) {
	for _, also := range [][]ratelimit.Rule{nil, {{Limit: perSecond(5)}}} {
		synctest.Test(t, func(t *testing.T) {
			l := must(ratelimit.New(perSecond(1), &ratelimit.Options{MaxKeys: 500, Also: also}))
			for round := range 3 {
				for i := range 500 {
					require.True(t, must(l.Allow(t.Context(), strconv.Itoa(round*500+i))).Allowed)
				}
				time.Sleep(time.Second - 1)
				d, err := l.Allow(t.Context(), "new")
				require.ErrorIs(t, err, ratelimit.ErrFull)
				require.False(t, d.Allowed)
				for i := range 500 {
					require.EqualValues(t, 1, must(l.Allow(t.Context(), strconv.Itoa(round*500+i))).RetryAfter)
				}
				time.Sleep(time.Nanosecond)
			}
			require.EqualValues(t, 3, l.Stats().Full)
		})
	}
}

func TestNewKeysPushOutOnlyIdleOnes(t *testing.T) {
	for _, a := range algorithms {
		synctest.Test(t, func(t *testing.T) {
			const live = 2000 // one new key each microsecond
			l := must(ratelimit.New(ratelimit.Limit{Count: 1, Per: live * time.Microsecond}, &ratelimit.Options{Algorithm: a}))
			for i := range 10 * live {
				require.True(t, must(l.Allow(t.Context(), strconv.Itoa(i))).Allowed)
				if i >= live {
					require.Equal(t, time.Microsecond, must(l.Allow(t.Context(), strconv.Itoa(i-live+1))).RetryAfter)
				}
				time.Sleep(time.Microsecond)
			}
			require.Less(t, l.Stats().Keys, 3*live)
		})
	}
}

func heapBytes() int64 {
	runtime.GC()
	runtime.GC() // the second empties every sync.Pool
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestMemoryIsSmallAndComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const keys, keyLen = 100_000, 12
		l := must(ratelimit.New(perSecond(1), nil))
		before := heapBytes()
		for i := range keys {
			request := strconv.Itoa(1e8+i) + strings.Repeat(" ", 200)
			must(l.Allow(t.Context(), request[:keyLen]))
		}
		require.Less(t, heapBytes()-before, int64(keys*(64+keyLen)))
		for range 200 {
			time.Sleep(100 * time.Millisecond)
			must(l.Allow(t.Context(), "regular"))
		}
		require.Less(t, heapBytes()-before, int64(keys*2))
		require.Equal(t, 1, l.Stats().Keys)
	})
}

func TestKnownKeysDoNotAllocate(t *testing.T) {
	for _, a := range algorithms {
		synctest.Test(t, func(t *testing.T) {
			ctx := t.Context()
			l := must(ratelimit.New(perSecond(50), &ratelimit.Options{Algorithm: a}))
			g := must(ratelimit.NewGroup([]ratelimit.Rule{{Limit: perSecond(50), Algorithm: a}, {Limit: perSecond(60)}}, nil))
			require.Zero(t, testing.AllocsPerRun(100, func() {
				must(l.Allow(ctx, "k"))
				must(g.Allow(ctx, "k", "j"))
			}))
		})
	}
}

// Short keys and long ones are stored differently, and both move when a table grows.
func TestKeysOfEveryLengthKeepTheirOwnBudgets(t *testing.T) {
	l := must(ratelimit.New(ratelimit.Limit{Count: 2, Per: 24 * time.Hour}, nil))
	for _, want := range []bool{true, true, false} {
		for i := range 500 {
			for padding := range 24 {
				key := strconv.Itoa(i) + strings.Repeat("\x00", padding)
				require.Equal(t, want, must(l.Allow(t.Context(), key)).Allowed, "%q", key)
			}
		}
	}
	require.Equal(t, 500*24, l.Stats().Keys)
}
