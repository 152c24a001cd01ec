package sqlstore_test

import (
	"context"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/ratelimit"
)

var tenAYear = ratelimit.Limit{Count: 10, Per: 365 * 24 * time.Hour}

func openLimiter(t *testing.T, store *sqlstore.Store, limit ratelimit.Limit) *ratelimit.Limiter {
	t.Helper()
	return sure(ratelimit.New(limit, &ratelimit.Options{Name: "api", Store: sure(store.Limits(t.Context())), Timeout: time.Minute}))
}

// eachBackendOnClock runs test on a store whose time is set by hand.
func eachBackendOnClock(t *testing.T, test func(t *testing.T, store *sqlstore.Store, setClock func(time.Time))) {
	t.Run("SQLite", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			test(t, backend{sqlstore.SQLite}.open(t), func(now time.Time) { time.Sleep(time.Until(now)) })
		})
	})
	t.Run("Postgres", func(t *testing.T) {
		b := backend{sqlstore.Postgres}
		u := sure(url.Parse(b.create(t)))
		query := u.Query()
		query.Set("search_path", query.Get("search_path")+",pg_catalog") // so that ours hides Postgres's function
		u.RawQuery = query.Encode()
		store := b.connect(t, u.String())
		sure(store.DB().Exec(`CREATE UNLOGGED TABLE clock AS SELECT now() AS pinned;
			CREATE FUNCTION clock_timestamp() RETURNS timestamptz LANGUAGE sql AS 'SELECT pinned FROM clock'`))
		test(t, store, func(now time.Time) { sure(store.DB().Exec(`UPDATE clock SET pinned = $1`, now)) })
	})
}

func TestLimits(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		store := b.open(t)
		storetest.LimitStore(t, func(t *testing.T) ratelimit.Store {
			limits := sure(store.Limits(t.Context()))
			sure(store.DB().Exec(`DELETE FROM gathuni_limits`))
			return limits
		})
	})
}

func TestLimitsOnClock(t *testing.T) {
	t.Parallel()
	eachBackendOnClock(t, func(t *testing.T, store *sqlstore.Store, setClock func(time.Time)) {
		storetest.LimitStoreOnClock(t, sure(store.Limits(t.Context())), time.Now(), setClock)
	})
}

func TestLimitsPruneOnlyFullBudgets(t *testing.T) {
	eachBackendOnClock(t, func(t *testing.T, store *sqlstore.Store, setClock func(time.Time)) {
		ctx, now := t.Context(), time.Now()
		yearly := openLimiter(t, store, tenAYear)
		brief := sure(yearly.With(ratelimit.Limit{Count: 1, Per: time.Second}))
		sure(yearly.AllowN(ctx, "kept", 4))
		const keys = 600
		for round := range 3 {
			now = now.Add(2 * time.Minute)
			setClock(now)
			var wg sync.WaitGroup
			for i := range keys {
				wg.Go(func() {
					_, err := brief.Allow(ctx, strconv.Itoa(round*keys+i))
					assert.NoError(t, err)
				})
			}
			wg.Wait()
			var rows int
			require.NoError(t, store.DB().QueryRow(`SELECT count(*) FROM gathuni_limits`).Scan(&rows))
			require.Equal(t, keys+1, rows)
		}
		require.Equal(t, 6, sure(yearly.Peek(ctx, "kept", 1)).Remaining)
	})
}

// Each process has its own pool and batches, and the groups name the same rows in both orders.
func TestLimitsAreSharedBetweenProcesses(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		dsn := b.create(t)
		rules := []ratelimit.Rule{{Name: "user", Limit: tenAYear}, {Name: "address", Limit: tenAYear}}
		var admitted atomic.Int64
		var wg sync.WaitGroup
		for range 3 {
			options := &ratelimit.GroupOptions{Name: "api", Store: sure(b.connect(t, dsn).Limits(t.Context())), Timeout: time.Minute}
			group := sure(ratelimit.NewGroup(rules, options))
			rules[0], rules[1] = rules[1], rules[0]
			for worker := range 4 {
				wg.Go(func() {
					for i := range 20 {
						key := strconv.Itoa((worker + i) % 5)
						d, err := group.Allow(t.Context(), key, key)
						if assert.NoError(t, err) && d.Allowed {
							admitted.Add(1)
						}
					}
				})
			}
		}
		wg.Wait()
		require.EqualValues(t, 5*tenAYear.Count, admitted.Load())
	})
}

func TestLimitChangesOnceWhenItsReplyIsLost(t *testing.T) {
	store, proxy := behindProxy(t)
	limiter, ctx := openLimiter(t, store, tenAYear), t.Context()
	proxy.LoseReply(commitMessage)
	_, err := limiter.AllowN(ctx, "k", 5)
	require.ErrorIs(t, err, ratelimit.ErrUnavailable)
	require.Equal(t, 5, sure(limiter.Peek(ctx, "k", 1)).Remaining)

	proxy.LoseReply(commitMessage)
	require.ErrorIs(t, limiter.Refund(ctx, "k", 2), ratelimit.ErrUnavailable)
	require.Equal(t, 7, sure(limiter.Peek(ctx, "k", 1)).Remaining)
	require.Equal(t, 2, proxy.Lost())
}

func TestLimitDenialsAndPeeksWaitForNoLock(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store := b.open(t)
		limiter, ctx := openLimiter(t, store, tenAYear), t.Context()
		sure(limiter.AllowN(ctx, "k", 9))
		other := sure(store.DB().Begin())
		sure(other.Exec(`UPDATE gathuni_limits SET record = record`))
		require.False(t, sure(limiter.AllowN(ctx, "k", 2)).Allowed)
		require.True(t, sure(limiter.Peek(ctx, "k", 1)).Allowed)

		brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		_, err := limiter.Allow(brief, "k")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NoError(t, other.Rollback())
	})
}

func TestLimitRowThatCannotBeReadFailsOnlyItsKey(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store := b.open(t)
		limiter, ctx := openLimiter(t, store, tenAYear), t.Context()
		sure(limiter.Allow(ctx, "damaged"))
		sure(store.DB().Exec(`UPDATE gathuni_limits SET record = '{"v":2}'`))
		_, err := limiter.Allow(ctx, "damaged")
		require.ErrorIs(t, err, ratelimit.ErrUnavailable)
		require.ErrorIs(t, limiter.Refund(ctx, "damaged", 1), ratelimit.ErrUnavailable)
		require.True(t, sure(limiter.Allow(ctx, "sound")).Allowed)
		require.NoError(t, limiter.Reset(ctx, "damaged"))
		require.Equal(t, 9, sure(limiter.Allow(ctx, "damaged")).Remaining)
	})
}
