package trips_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// A contest is one driver's history of leases.
type contest struct {
	history[leaseCall, bool]
	driver int64
}

// call reports whether the outcome is known.
func (c *contest) call(ctx context.Context, leases dispatch.Leases, in leaseCall, ttl time.Duration) (held, known bool) {
	end, token := c.begin(in), strconv.Itoa(in.token)
	var err error
	if in.release {
		err = leases.Release(ctx, c.driver, token)
	} else {
		held, err = leases.Acquire(ctx, c.driver, token, ttl)
	}
	if err != nil {
		end(nil)
		return false, false
	}
	end(&held)
	return held, true
}

// client uses n tokens from first on. It repeats calls, and tries spent tokens.
func (c *contest) client(ctx context.Context, leases dispatch.Leases, first, n int, rng *rand.Rand, faults *nemesis) {
	open := 0
	do := func(in leaseCall) bool {
		defer faults.strike(rng)()
		_, known := c.call(ctx, leases, in, time.Hour)
		if !known {
			open++
		}
		return known
	}
	for token := first; token < first+n && open < 2; token++ {
		for range rng.IntN(3) {
			do(leaseCall{token: token})
		}
		if do(leaseCall{token: token, release: true}) {
			do(leaseCall{token: token, release: rng.IntN(2) == 0})
		}
	}
}

func TestLeasesAreLinearizableUnderFaults(t *testing.T) {
	seed := faultrun.Seed(t)
	n := &nemesis{proxy: faultproxy.New(t, servers.StartRedis(t).Addr), write: "evalsha"}
	var leases []dispatch.Leases
	for _, retries := range []int{0, 0, -1, -1} { // two clients resend, and two leave the outcome unknown
		_, store := openRedis(t, &redis.Options{Addr: n.proxy.Addr(), MaxRetries: retries})
		leases = append(leases, must(store.Leases("drivers")))
	}
	tokens := dispatch.MaxTokens / len(leases)
	var calls, open int
	for i := range faultrun.Length(20, 100) {
		c := &contest{driver: int64(i + 1)}
		var wg sync.WaitGroup
		for k, l := range leases {
			wg.Go(func() { c.client(t.Context(), l, 1+k*tokens, tokens, rand.New(rand.NewPCG(seed, uint64(4*i+k))), n) })
		}
		wg.Wait()
		require.NoError(t, linearizable(&c.history, leaseModel), "driver %d", c.driver)
		calls, open = calls+len(c.ops), open+int(c.unknown.Load())
	}
	require.Less(t, open, calls/4)
	n.report(t)
	faultrun.Count(t, "op: lease calls checked by Porcupine", calls)
	faultrun.Count(t, "op: lease calls with an unknown outcome", open)
}

// usualLock is SET NX, and a DEL that does not ask whose lock it is.
type usualLock struct{ client *redis.Client }

func (l usualLock) Acquire(ctx context.Context, driver int64, token string, ttl time.Duration) (bool, error) {
	return l.client.SetNX(ctx, strconv.FormatInt(driver, 10), token, ttl).Result()
}

func (l usualLock) Release(ctx context.Context, driver int64, _ string) error {
	return l.client.Del(ctx, strconv.FormatInt(driver, 10)).Err()
}

// releaseLate has a holder release after its lease has ended and passed to another.
func releaseLate(t *testing.T, leases dispatch.Leases, ttl time.Duration, meanwhile func()) error {
	c, ctx := &contest{driver: 7}, t.Context()
	held, _ := c.call(ctx, leases, leaseCall{token: 1}, ttl)
	require.True(t, held)
	meanwhile()
	c.begin(leaseCall{token: 1, release: true})(nil)
	settle(t, func() error {
		if held, _ := c.call(ctx, leases, leaseCall{token: 2}, time.Hour); !held {
			return errors.New("the first lease has not ended")
		}
		return nil
	})
	c.call(ctx, leases, leaseCall{token: 1, release: true}, 0)
	c.call(ctx, leases, leaseCall{token: 3}, time.Hour)
	return linearizable(&c.history, leaseModel)
}

func TestRecipeLockWithoutATokenFreesAnother(t *testing.T) {
	client, store := openRedis(t, &redis.Options{Addr: servers.StartRedis(t).Addr})
	const ttl = 10 * time.Millisecond
	wait := func() { time.Sleep(2 * ttl) }
	require.NoError(t, releaseLate(t, must(store.Leases("drivers")), ttl, wait))
	require.ErrorContains(t, releaseLate(t, usualLock{client}, ttl, wait), "Illegal")
}
