package redisstore_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
)

var tenAYear = ratelimit.Limit{Count: 10, Per: limitYear}

func TestLimitIsChargedOnceWhenItsReplyIsLost(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		f := b.faulty(t)
		limiter := openLimiter(t, openLimits(t, f.store), tenAYear, ratelimit.Options{})
		spendLimit(t, limiter, "k", 1)
		f.loseReply("evalsha")
		_, err := limiter.Allow(t.Context(), "k")
		require.ErrorIs(t, err, ratelimit.ErrUnavailable)
		require.Equal(t, 1, f.lost())
		require.Equal(t, 7, spendLimit(t, limiter, "k", 1).Remaining)
	})
}

func TestLimitIsRefundedOnceWhenItsReplyIsLost(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		f := b.faulty(t)
		limiter := openLimiter(t, openLimits(t, f.store), tenAYear, ratelimit.Options{})
		spendLimit(t, limiter, "k", 5)
		f.loseReply("evalsha")
		require.ErrorIs(t, limiter.Refund(t.Context(), "k", 2), ratelimit.ErrUnavailable)
		require.Equal(t, 1, f.lost())
		require.Equal(t, 6, spendLimit(t, limiter, "k", 1).Remaining)
	})
}

// pipelineCounter is a go-redis hook that counts the pipelines which run scripts.
type pipelineCounter struct{ atomic.Int64 }

func (*pipelineCounter) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*pipelineCounter) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (c *pipelineCounter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if cmds[0].Name() == "evalsha" {
			c.Add(1)
		}
		return next(ctx, cmds)
	}
}

func TestLimitCallersShareRoundTrips(t *testing.T) {
	const callers, keys = 1000, 50
	eachBackend(t, func(t *testing.T, b backend) {
		f, trips := b.faulty(t), new(pipelineCounter)
		f.client.AddHook(trips)
		var also []ratelimit.Rule
		for i := range ratelimit.MaxRules - 1 {
			also = append(also, ratelimit.Rule{Limit: tenAYear, Algorithm: limitAlgorithms[i%3]})
		}
		limiter := openLimiter(t, openLimits(t, f.store), tenAYear, ratelimit.Options{Also: also})
		spendLimit(t, limiter, "warm", 1)
		f.each(func(p *faultproxy.Proxy) { p.Delay(20 * time.Millisecond) })

		var admitted [keys]atomic.Int64
		var wg sync.WaitGroup
		for i := range callers {
			wg.Go(func() {
				key := i % keys
				d, err := limiter.AllowN(t.Context(), strconv.Itoa(key), 1+key%10)
				if assert.NoError(t, err) && d.Allowed {
					admitted[key].Add(1)
				}
			})
		}
		wg.Wait()
		for key := range admitted {
			require.EqualValues(t, 10/(1+key%10), admitted[key].Load())
		}
		require.Less(t, trips.Load(), int64(callers/4))
	})
}

func TestLimitCallsEndWhileRedisHangs(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		f := b.faulty(t)
		limiter := openLimiter(t, openLimits(t, f.store), tenAYear, ratelimit.Options{})
		spendLimit(t, limiter, "k", 1)
		before := goleak.IgnoreCurrent()

		f.each((*faultproxy.Proxy).Hang)
		var wg sync.WaitGroup
		for range 300 {
			wg.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
				defer cancel()
				_, err := limiter.Allow(ctx, "hung")
				assert.ErrorIs(t, err, context.DeadlineExceeded)
			})
		}
		wg.Wait()
		f.each((*faultproxy.Proxy).Heal)
		require.Equal(t, 8, spendLimit(t, limiter, "k", 1).Remaining)

		f.each((*faultproxy.Proxy).Refuse)
		require.NoError(t, f.client.Close())
		goleak.VerifyNone(t, before)
	})
}

func TestLimitsOnOtherNodesOutlastAHungOne(t *testing.T) {
	b := clusterBackend(t, servers.RedisCluster(t))
	f := b.faulty(t)
	limiter := openLimiter(t, openLimits(t, f.store), tenAYear, ratelimit.Options{})
	const keys = 60
	for i := range keys {
		spendLimit(t, limiter, strconv.Itoa(i), 1)
	}
	found, err := b.keys("*")
	require.NoError(t, err)
	healthy := keys
	for addr, held := range found {
		f.proxies[addr].Hang()
		healthy -= len(held)
		break
	}

	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	errs := make(chan error, keys)
	for i := range keys {
		wg.Go(func() {
			_, err := limiter.Allow(ctx, strconv.Itoa(i))
			errs <- err
		})
	}
	for range healthy {
		require.NoError(t, <-errs)
	}
}

func TestLimitOutagesOnAKilledRedis(t *testing.T) {
	t.Parallel()
	server := servers.StartRedis(t)
	limits := openLimits(t, nodeBackend(t, server.URL).store)
	wants := map[ratelimit.Outage]int{ratelimit.FailClosed: 0, ratelimit.FailOpen: 3, ratelimit.FailLocal: 2}
	limiters := map[ratelimit.Outage]*ratelimit.Limiter{}
	for outage := range wants {
		limiters[outage] = openLimiter(t, limits, ratelimit.Limit{Count: 2, Per: limitYear},
			ratelimit.Options{Outage: outage, Timeout: 200 * time.Millisecond})
	}
	recovered := func(limiter *ratelimit.Limiter) func() bool {
		return func() bool {
			outages := limiter.Stats().Outages
			_, err := limiter.AllowN(t.Context(), "k", 0)
			return err == nil && limiter.Stats().Outages == outages
		}
	}
	require.Eventually(t, recovered(limiters[ratelimit.FailClosed]), time.Minute, time.Millisecond)

	server.Kill()
	for outage, want := range wants {
		admitted := 0
		for range 3 {
			d, err := limiters[outage].Allow(t.Context(), "k")
			require.Equal(t, outage == ratelimit.FailClosed, errors.Is(err, ratelimit.ErrUnavailable))
			if d.Allowed {
				admitted++
			}
		}
		require.Equal(t, want, admitted)
	}

	require.NoError(t, server.Start(t.Context())) // with no keys and no script
	for _, limiter := range limiters {
		require.Eventually(t, recovered(limiter), time.Minute, 10*time.Millisecond)
	}
	patient := openLimiter(t, limits, ratelimit.Limit{Count: 2, Per: limitYear}, ratelimit.Options{})
	require.Equal(t, 1, spendLimit(t, patient, "after", 1).Remaining)
}

func TestLimitsFollowAFailover(t *testing.T) {
	t.Parallel()
	cluster := servers.StartRedisCluster(t, 1)
	limiter := openLimiter(t, openLimits(t, clusterBackend(t, cluster.Addrs()).store), tenAYear, ratelimit.Options{})
	allAnswer := func() bool {
		for i := range 30 {
			if _, err := limiter.AllowN(t.Context(), strconv.Itoa(i), 0); err != nil {
				return false
			}
		}
		return true
	}
	require.True(t, allAnswer())
	cluster[0].Kill()
	require.Eventually(t, allAnswer, time.Minute, 50*time.Millisecond)
}

func TestLimitsChargeNothingWhenRedisIsFull(t *testing.T) {
	b := nodeBackend(t, servers.StartRedis(t).URL)
	limiter := openLimiter(t, openLimits(t, b.store), tenAYear, ratelimit.Options{Also: []ratelimit.Rule{{Limit: tenAYear}}})
	spendLimit(t, limiter, "k", 1)
	require.NoError(t, b.client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	_, err := limiter.Allow(t.Context(), "k")
	require.ErrorIs(t, err, ratelimit.ErrUnavailable)
	require.NoError(t, b.client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	require.Equal(t, 8, spendLimit(t, limiter, "k", 1).Remaining)
}
