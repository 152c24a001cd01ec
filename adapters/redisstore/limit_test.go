package redisstore_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
)

const limitYear = 365 * 24 * time.Hour

var limitAlgorithms = []ratelimit.Algorithm{ratelimit.TokenBucket, ratelimit.SlidingWindow, ratelimit.FixedWindow}

func openLimits(tb testing.TB, store *redisstore.Store) *redisstore.Limits {
	tb.Helper()
	limits, err := store.Limits(nil)
	require.NoError(tb, err)
	return limits
}

func openLimiter(tb testing.TB, limits *redisstore.Limits, limit ratelimit.Limit, o ratelimit.Options) *ratelimit.Limiter {
	tb.Helper()
	o.Name, o.Store = "api", limits
	if o.Timeout == 0 {
		o.Timeout = time.Minute
	}
	limiter, err := ratelimit.New(limit, &o)
	require.NoError(tb, err)
	return limiter
}

func spendLimit(t *testing.T, limiter *ratelimit.Limiter, key string, cost int) ratelimit.Decision {
	t.Helper()
	d, err := limiter.AllowN(t.Context(), key, cost)
	require.NoError(t, err)
	return d
}

// A scriptSwap is a go-redis hook that runs its own script in place of a pipeline's,
// and puts a time in front of the script's argument.
type scriptSwap struct {
	pipelineCounter // for the other methods of a hook
	sha             string
	micros          atomic.Int64
}

func (s *scriptSwap) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		for _, cmd := range cmds {
			if cmd.Name() == "evalsha" || cmd.Name() == "eval" {
				args, micros := cmd.Args(), s.micros.Load()
				args[0] = "evalsha"
				args[1] = s.sha
				args[len(args)-1] = fmt.Sprintf("%010d%06d%s", micros/1e6, micros%1e6, args[len(args)-1])
			}
		}
		return next(ctx, cmds)
	}
}

// limitsWithClock returns a store whose time is set by hand, and a time to start
// from. That is ahead of Redis's own, so that no key expires.
func limitsWithClock(t *testing.T, b backend) (*redisstore.Limits, func(time.Time), time.Time) {
	client := b.connect(nil)
	t.Cleanup(func() { _ = client.Close() })
	var source string
	for _, file := range []string{"limit_read.lua", "limit_former.lua", "limit_fast.lua", "limit_change.lua", "limit.lua"} {
		source += string(noError(os.ReadFile(file))(t))
	}
	source = strings.NewReplacer(
		"redis.call('TIME')", "{ ARGV[1]:sub(1, 10), ARGV[1]:sub(11, 16) }",
		"KEYS, ARGV[1]", "KEYS, ARGV[1]:sub(17)",
	).Replace(source)
	swap := &scriptSwap{sha: noError(client.ScriptLoad(t.Context(), source).Result())(t)}
	client.AddHook(swap)
	setClock := func(now time.Time) { swap.micros.Store(now.UnixMicro()) }
	return openLimits(t, b.storeOn(t, client)), setClock, time.Now().Add(time.Hour).Truncate(time.Second)
}

func TestLimits(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		storetest.LimitStore(t, func(t *testing.T) ratelimit.Store { return openLimits(t, b.fresh(t).store) })
	})
}

func TestLimitsOnClock(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, setClock, start := limitsWithClock(t, b)
		storetest.LimitStoreOnClock(t, store, start, setClock)
	})
}

func TestLimitsAgreeWithMeter(t *testing.T) {
	b := nodeBackend(t, servers.Redis(t))
	store, setClock, start := limitsWithClock(t, b)
	rng := rand.New(rand.NewPCG(3, 7))
	limits := []ratelimit.Limit{
		{Count: 1, Per: 1}, {Count: 3, Per: time.Second}, {Count: 7, Per: 10_001}, {Count: 64, Per: time.Minute},
		{Count: 65, Per: time.Millisecond}, {Count: 100, Per: 100_001}, {Count: 1000, Per: 100 * time.Millisecond},
		{Count: 999_999_937, Per: 30 * 24 * time.Hour}, {Count: 2_000_000_011, Per: time.Second + 1},
		{Count: ratelimit.MaxCount - 1, Per: ratelimit.MaxPer - time.Millisecond},
		{Count: 3, Per: time.Second, Burst: 1}, {Count: 7, Per: time.Hour + 1, Burst: 100_000},
	}
	for _, limit := range limits {
		for _, algorithm := range limitAlgorithms {
			if limit.Burst != 0 && algorithm != ratelimit.TokenBucket {
				continue
			}
			limiter := openLimiter(t, store, limit, ratelimit.Options{Algorithm: algorithm})
			meter, err := ratelimit.NewMeter(limit, algorithm)
			require.NoError(t, err)
			d, err := meter.AllowN(time.Unix(0, 0), 0) // Redis counts slices from here
			require.NoError(t, err)

			now, burst := start, d.Remaining
			for step := range 200 {
				per := min(limit.Per, limitYear/10)
				wait := []time.Duration{0, 0, per / 200, per / 64, per / 7, d.RetryAfter, d.RetryAfter, d.ResetAfter}[rng.IntN(8)]
				wait = min(wait, per).Truncate(time.Microsecond) + time.Duration(rng.IntN(3)-1)*time.Microsecond
				now = now.Add(max(wait, 0))
				cost := min(burst, []int{0, 1, 1, rng.IntN(burst/8 + 1), rng.IntN(burst), d.Remaining, d.Remaining + 1}[rng.IntN(7)])
				setClock(now)
				d, err = meter.AllowN(now, cost)
				require.NoError(t, err)
				require.Equal(t, d, spendLimit(t, limiter, fmt.Sprint(limit), cost), "%v %+v, step %d, cost %d", algorithm, limit, step, cost)
			}
		}
	}
}

func TestLimitClockSteppingBackMintsNothing(t *testing.T) {
	store, setClock, start := limitsWithClock(t, nodeBackend(t, servers.Redis(t)))
	for _, algorithm := range limitAlgorithms {
		limiter := openLimiter(t, store, ratelimit.Limit{Count: 1, Per: time.Second}, ratelimit.Options{Algorithm: algorithm})
		for i, second := range []time.Duration{10, 9, 10} {
			setClock(start.Add(second * time.Second))
			want := ratelimit.Decision{Allowed: i == 0, RetryAfter: time.Duration(min(i, 1)) * time.Second, ResetAfter: time.Second}
			require.Equal(t, want, spendLimit(t, limiter, "k", 1))
		}
	}
}

// The callers' own clock stays far from the store's, and moves on while that stands still.
func TestLimitsUseOnlyRedisTime(t *testing.T) {
	store, setClock, start := limitsWithClock(t, nodeBackend(t, servers.Redis(t)))
	setClock(start)
	admitted := 0
	for range 50 {
		if spendLimit(t, openLimiter(t, store, ratelimit.Limit{Count: 24, Per: time.Microsecond}, ratelimit.Options{}), "k", 1).Allowed {
			admitted++
		}
	}
	require.Equal(t, 24, admitted)
}

func TestLimitKeysExpireWithTheirDebt(t *testing.T) {
	for _, algorithm := range limitAlgorithms {
		b := nodeBackend(t, servers.Redis(t))
		store, setClock, now := limitsWithClock(t, b)
		limiter := openLimiter(t, store, ratelimit.Limit{Count: 7, Per: time.Minute}, ratelimit.Options{Algorithm: algorithm})
		for range 10 {
			now = now.Add(1234567 * time.Microsecond)
			setClock(now)
			spendLimit(t, limiter, "only read", 0)
			whole := now.Add(spendLimit(t, limiter, "k", 1).ResetAfter)

			keys := b.client.Keys(t.Context(), b.prefix+":v1:*").Val()
			require.Len(t, keys, 1)
			expiry := time.Unix(0, 0).Add(b.client.PExpireTime(t.Context(), keys[0]).Val())
			require.WithinRange(t, expiry, whole, whole.Add(2*time.Millisecond))
		}
	}
}

func TestLimitKeysSpreadOverTheCluster(t *testing.T) {
	b := clusterBackend(t, servers.RedisCluster(t))
	limiter := openLimiter(t, openLimits(t, b.store), ratelimit.Limit{Count: 1, Per: limitYear}, ratelimit.Options{})
	for i := range 60 {
		spendLimit(t, limiter, "{same}"+strconv.Itoa(i), 1)
	}
	found, err := b.keys("*")
	require.NoError(t, err)
	require.Greater(t, len(found), 1)
}

func TestLimitsRefuse(t *testing.T) {
	b := nodeBackend(t, servers.Redis(t))
	for _, trips := range []int{-1, redisstore.MaxLimitsRoundTrips + 1} {
		_, err := b.store.Limits(&redisstore.LimitsOptions{RoundTrips: trips})
		require.ErrorIs(t, err, redisstore.ErrInvalid)
	}
	_, err := ratelimit.New(ratelimit.Limit{Count: 100, Per: limitYear + 1},
		&ratelimit.Options{Name: "api", Store: openLimits(t, b.store), Algorithm: ratelimit.SlidingWindow})
	require.ErrorIs(t, err, ratelimit.ErrInvalid)
}

// The script has only doubles, so this holds it to the exact arithmetic at the largest sizes.
func TestLimitChangesAgreeWithRecord(t *testing.T) {
	store, setClock, now := limitsWithClock(t, nodeBackend(t, servers.Redis(t)))
	rng := rand.New(rand.NewPCG(5, 8))
	limits := []ratelimit.Limit{
		{Count: 3, Per: time.Second}, {Count: 999_999_937, Per: 30 * 24 * time.Hour}, {Count: 2_000_000_011, Per: time.Second},
		{Count: ratelimit.MaxCount - 1, Per: ratelimit.MaxPer - time.Millisecond}, {Count: ratelimit.MaxCount, Per: time.Millisecond},
		{Count: 7, Per: ratelimit.MaxPer}, {Count: ratelimit.MaxCount / 3, Per: time.Hour},
	}
	for _, algorithm := range limitAlgorithms {
		opened := openLimiter(t, store, limits[0], ratelimit.Options{Algorithm: algorithm})
		var record ratelimit.Record
		for step := range 600 {
			now = now.Add(time.Duration(rng.Int64N(1<<rng.IntN(30))) * time.Microsecond)
			setClock(now)
			limit := limits[rng.IntN(len(limits))]
			cost := rng.IntN(limit.Count>>rng.IntN(48) + 1)
			if rng.IntN(3) == 0 {
				require.NoError(t, record.Refund(now, cost))
				require.NoError(t, opened.Refund(t.Context(), "k", cost))
				continue
			}
			want := noError(record.Take(ratelimit.Rule{Limit: limit, Algorithm: algorithm}, now, cost))(t)
			got := spendLimit(t, noError(opened.With(limit))(t), "k", cost)
			require.Equal(t, want, got, "%v %+v, step %d, cost %d", algorithm, limit, step, cost)
		}
	}
}

// Calls of different limits and operations travel together, and each gets its own answer.
func TestLimitsOfManyCustomersShareABatch(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		opened := openLimiter(t, openLimits(t, b.store), tenAYear, ratelimit.Options{})
		var calls errgroup.Group
		for i := range 200 {
			calls.Go(func() error {
				key, count := strconv.Itoa(i), 20+i%3
				if _, err := opened.AllowN(t.Context(), key, i%10); err != nil {
					return err
				}
				plan, err := opened.With(ratelimit.Limit{Count: count, Per: limitYear})
				if err != nil {
					return err
				}
				peeked, peekErr := plan.Peek(t.Context(), key, 1)
				assert.Equal(t, count-i%10, peeked.Remaining)
				charged, chargeErr := plan.AllowN(t.Context(), key, 2)
				assert.Equal(t, count-i%10-2, charged.Remaining)
				return errors.Join(peekErr, chargeErr, plan.Reset(t.Context(), key))
			})
		}
		require.NoError(t, calls.Wait())
		for _, keys := range noError(b.keys("*"))(t) {
			require.Empty(t, keys, "a reset deletes the key")
		}
	})
}
