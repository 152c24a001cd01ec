package trips_test

import (
	"context"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// sqlWithClock shadows clock_timestamp() in a schema of the test's own.
func sqlWithClock(t *testing.T) (m *tripfsm.Machine, jump func(time.Duration)) {
	dsn, _ := servers.Postgres(t)
	u := must(url.Parse(dsn))
	query := u.Query()
	query.Set("search_path", query.Get("search_path")+",pg_catalog")
	u.RawQuery = query.Encode()
	store := openSQL(t, u.String())
	must(store.DB().ExecContext(t.Context(), `CREATE TABLE skew AS SELECT 0::bigint AS seconds;
		CREATE FUNCTION clock_timestamp() RETURNS timestamptz LANGUAGE sql
		AS $$ SELECT pg_catalog.clock_timestamp() + seconds * interval '1 second' FROM skew $$`))
	return must(tripfsm.New(must(store.Trips(t.Context())), nil)), func(d time.Duration) {
		must(store.DB().ExecContext(t.Context(), `UPDATE skew SET seconds = seconds + $1`, int64(d/time.Second)))
		faultrun.Count(t, "fault: clock jumped", 1)
	}
}

func TestOffersWhenTheStoresClockJumps(t *testing.T) {
	m, jump := sqlWithClock(t)
	ctx := t.Context()
	first := must(m.Offer(ctx, must(m.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1})), 7, time.Hour, ""))

	jump(2 * time.Hour)
	_, err := m.Accept(ctx, 1, 7)
	require.ErrorIs(t, err, tripfsm.ErrNoOffer)
	must(m.Offer(ctx, must(m.Expire(ctx, first)), 8, time.Hour, ""))

	jump(-3 * time.Hour) // to before the first offer's deadline
	_, err = m.Accept(ctx, 1, 7)
	require.ErrorIs(t, err, tripfsm.ErrNoOffer, "an expired offer came back")
	must(m.Accept(ctx, 1, 8))
	history := must(m.History(ctx, 1))
	for i, c := range history[1:] {
		require.False(t, c.At.Before(history[i].At), "version %d is dated before the last", c.Version)
	}

	must(m.Request(ctx, tripfsm.Request{TripID: 2, RiderID: 2}))
	background(t, newDispatcher(m).Run)
	jump(time.Hour)
	settle(t, func() error { return check.Matched(check.Histories{2: must(m.History(ctx, 2))}) })
}

// A scriptSwap is a go-redis hook that runs its own script in place of any other.
type scriptSwap string

func (sha scriptSwap) swap(cmds ...redis.Cmder) {
	for _, cmd := range cmds {
		if cmd.Name() == "evalsha" {
			cmd.Args()[1] = string(sha)
		}
	}
}

func (scriptSwap) DialHook(next redis.DialHook) redis.DialHook { return next }

func (sha scriptSwap) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { sha.swap(cmd); return next(ctx, cmd) }
}

func (sha scriptSwap) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error { sha.swap(cmds...); return next(ctx, cmds) }
}

// redisWithClock runs one of the adapter's scripts with seconds added to TIME. They
// start at a year, so that no expiry set by the script is in Redis's own past.
func redisWithClock(t *testing.T, files ...string) (client *redis.Client, store *redisstore.Store, jump func(time.Duration)) {
	client, store = openRedis(t, &redis.Options{Addr: servers.StartRedis(t).Addr})
	const clock = "redis.call('TIME')"
	var source string
	for _, file := range files {
		source += string(must(os.ReadFile("../../../adapters/redisstore/" + file)))
	}
	require.Equal(t, 1, strings.Count(source, clock))
	source = strings.Replace(source, clock, clock+"; time[1] = time[1] + redis.call('GET', 'skew')", 1)
	client.AddHook(scriptSwap(must(client.ScriptLoad(t.Context(), source).Result())))
	require.NoError(t, client.Set(t.Context(), "skew", 365*24*3600, 0).Err())
	return client, store, func(d time.Duration) {
		require.NoError(t, client.IncrBy(t.Context(), "skew", int64(d/time.Second)).Err())
		faultrun.Count(t, "fault: clock jumped", 1)
	}
}

func TestLeasesWhenTheStoresClockJumps(t *testing.T) {
	client, store, jump := redisWithClock(t, "lease.lua")
	leases, ctx := must(store.Leases("drivers")), t.Context()
	require.NoError(t, releaseLate(t, leases, time.Hour, func() {
		jump(time.Hour + dispatch.TokenMemory/10)
		// Redis expires the holder's key by its own clock, which the script's does not move.
		require.EqualValues(t, 1, client.Del(ctx, "gathuni:v1:{lease:7}:drivers").Val())
		require.False(t, must(leases.Acquire(ctx, 7, "1", time.Hour)), "a lapsed token took the driver again")
	}))

	jump(-24 * time.Hour)
	require.False(t, must(leases.Acquire(ctx, 7, "4", time.Hour)), "the driver has two holders")
	require.NoError(t, leases.Release(ctx, 7, "2"))
	for _, spent := range []string{"1", "2"} {
		require.False(t, must(leases.Acquire(ctx, 7, spent, time.Hour)), "a spent token took the driver again")
	}
	require.True(t, must(leases.Acquire(ctx, 7, "4", time.Hour)))
}

func TestLimiterWhenTheStoresClockJumps(t *testing.T) {
	_, store, jump := redisWithClock(t, "limit_read.lua", "limit_former.lua", "limit_fast.lua", "limit_change.lua", "limit.lua")
	const day = 24 * time.Hour
	for _, algorithm := range []ratelimit.Algorithm{ratelimit.TokenBucket, ratelimit.FixedWindow, ratelimit.SlidingWindow} {
		limiter := openLimiter(store, ratelimit.Limit{Count: 5, Per: day}, algorithm)
		// A jump ahead refills one budget however far it goes. Going back and forth refills nothing.
		for i, step := range []struct {
			jump time.Duration
			want int
		}{{0, 5}, {-10 * day, 0}, {10 * day, 0}, {10 * day, 5}, {-10 * day, 0}, {10 * day, 0}} {
			if step.jump != 0 {
				jump(step.jump)
			}
			admitted := 0
			for range 20 {
				if must(limiter.Allow(t.Context(), "k")).Allowed {
					admitted++
				}
			}
			require.Equal(t, step.want, admitted, "%v, step %d", algorithm, i)
		}
	}
}
