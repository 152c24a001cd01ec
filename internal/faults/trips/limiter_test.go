package trips_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
)

func openLimiter(store *redisstore.Store, limit ratelimit.Limit, algorithm ratelimit.Algorithm) *ratelimit.Limiter {
	return must(ratelimit.New(limit, &ratelimit.Options{Name: "api", Algorithm: algorithm, Store: must(store.Limits(nil)), Timeout: 5 * time.Second}))
}

// A door records the calls that a limiter lets through.
type door struct {
	mu       sync.Mutex
	admitted []check.Admission
}

func (d *door) try(allow func() bool) {
	sent := time.Now()
	if allow() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.admitted = append(d.admitted, check.Admission{Sent: sent, Answered: time.Now()})
	}
}

func TestLimiterKeepsItsBudgetUnderFaults(t *testing.T) {
	const clients = 8
	seed, calls := faultrun.Seed(t), faultrun.Length(150, 600)
	n := &nemesis{proxy: faultproxy.New(t, servers.StartRedis(t).Addr), write: "evalsha"}
	cases := []struct {
		algorithm ratelimit.Algorithm
		limit     ratelimit.Limit
	}{
		{ratelimit.TokenBucket, ratelimit.Limit{Count: 40, Per: time.Second, Burst: 10}},
		{ratelimit.TokenBucket, ratelimit.Limit{Count: 100, Per: 1000 * time.Hour}},
		{ratelimit.SlidingWindow, ratelimit.Limit{Count: 100, Per: 1000 * time.Hour}},
	}
	for i, c := range cases {
		var d door
		var wg sync.WaitGroup
		for k := range clients {
			_, store := openRedis(t, &redis.Options{Addr: n.proxy.Addr()})
			limiter, rng := openLimiter(store, c.limit, c.algorithm), rand.New(rand.NewPCG(seed, uint64(clients*i+k)))
			wg.Go(func() {
				for range calls {
					done := n.strike(rng)
					d.try(func() bool {
						decision, err := limiter.Allow(t.Context(), "k")
						if err != nil {
							assert.ErrorIs(t, err, ratelimit.ErrUnavailable)
						}
						return decision.Allowed
					})
					done()
				}
			})
		}
		wg.Wait()
		require.NotEmpty(t, d.admitted)
		require.NoError(t, check.Budget(c.limit, d.admitted))
	}
	n.report(t)
	faultrun.Count(t, "op: limiter calls", len(cases)*clients*calls)
}

// usualBucket refills by the time since the last call, as the callers tell it.
var usualBucket = redis.NewScript(`
local now, rate, burst = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local state = redis.call('HMGET', KEYS[1], 'tokens', 'at')
local tokens = math.min(burst, (state[1] or burst) + math.max(0, now - (state[2] or now)) * rate)
local allowed = tokens >= 1 and 1 or 0
redis.call('HSET', KEYS[1], 'tokens', tokens - allowed, 'at', ARGV[1])
return allowed`)

func TestRecipeLimiterOnClientClocksMintsTokens(t *testing.T) {
	client, _ := openRedis(t, &redis.Options{Addr: servers.StartRedis(t).Addr})
	allow := func(ctx context.Context, now time.Time) bool {
		return must(usualBucket.Run(ctx, client, []string{"k"}, float64(now.UnixMilli())/1000, 1, 5).Bool())
	}
	var d door
	for i := range 200 { // two clients, whose clocks are 2 s apart
		d.try(func() bool { return allow(t.Context(), time.Now().Add(time.Duration(i%2)*2*time.Second)) })
	}
	require.ErrorContains(t, check.Budget(ratelimit.Limit{Count: 1, Per: time.Second, Burst: 5}, d.admitted), "over budget")
}
