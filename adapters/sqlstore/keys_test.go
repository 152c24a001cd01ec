package sqlstore_test

import (
	"context"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/kgs"
)

// commitMessage matches Postgres's COMMIT on the wire, and not "read committed".
const commitMessage = "commit\x00"

// behindProxy returns a store on an empty Postgres that it reaches through a proxy.
func behindProxy(t *testing.T) (*sqlstore.Store, *faultproxy.Proxy) {
	t.Helper()
	b := backend{sqlstore.Postgres}
	u := sure(url.Parse(b.create(t)))
	proxy, query := faultproxy.New(t, u.Host), u.Query()
	query.Set("sslmode", "disable") // the proxy reads the requests
	u.Host, u.RawQuery = proxy.Addr(), query.Encode()
	return b.connect(t, u.String()), proxy
}

// drawApart has each client draw n values at once, and checks that none repeats.
func drawApart[T comparable](t *testing.T, n int, clients []func(context.Context) (T, error)) {
	t.Helper()
	drawn := make([]T, n*len(clients))
	var g errgroup.Group
	for c, next := range clients {
		g.Go(func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				drawn[c*n+i], err = next(t.Context())
			}
			return err
		})
	}
	require.NoError(t, g.Wait())
	distinct := make(map[T]bool, len(drawn))
	for _, v := range drawn {
		distinct[v] = true
	}
	require.Zero(t, len(drawn)-len(distinct), "repeats")
}

func TestEightProcessesNeverShareAKeyOrID(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, dsn := t.Context(), b.create(t)
		var ranged, pooled []func(context.Context) (string, error)
		var ids []func(context.Context) (int64, error)
		for range 8 {
			s := b.connect(t, dsn)
			ranges := sure(kgs.NewRanges(sure(s.Ranges(ctx, "links")), make([]byte, 16), nil))
			pool := sure(kgs.NewPool(sure(s.KeyPool(ctx, "links")), &kgs.PoolOptions{Target: 4000}))
			require.NoError(t, pool.TopUp(ctx))
			ranged = append(ranged, sure(kgs.New(ranges, &kgs.Options{BundleSize: 50})).Next)
			pooled = append(pooled, sure(kgs.New(pool, &kgs.Options{BundleSize: 50})).Next)
			ids = append(ids, sure(kgs.NewSnowflake(sure(s.Nodes(ctx)), nil)).Next)
		}
		drawApart(t, 400, ranged)
		drawApart(t, 400, pooled)
		drawApart(t, 4097, ids)
	})
}

func TestRestartWithAnotherSecretOrWidthIsRefused(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, dsn := t.Context(), b.create(t)
		run := func(name, secret string, width int) error {
			store := sure(b.connect(t, dsn).Ranges(ctx, name))
			_, err := sure(kgs.NewRanges(store, []byte(strings.Repeat(secret, 16)), &kgs.RangesOptions{Width: width})).Bundle(ctx, 1)
			return err
		}
		require.NoError(t, run("links", "a", 7))
		require.ErrorIs(t, run("links", "b", 7), kgs.ErrConflict)
		require.ErrorIs(t, run("links", "a", 8), kgs.ErrConflict)
		require.NoError(t, run("links", "a", 7))
		require.NoError(t, run("Links", "b", 8))
	})
}

func TestMigrationFindsEveryPoolInUse(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, s := t.Context(), b.open(t)
		firstStep := sure(fs.ReadFile(sqlstore.Migrations(), string(b.dialect)+"/pool/0001_pool.sql"))
		sure(s.DB().ExecContext(ctx, string(firstStep)))
		sure(s.DB().ExecContext(ctx,
			`INSERT INTO gathuni_pool_keys (name, key) VALUES ('a', '1'), ('a', '2'), ('B', '1'), ('c', '1')`))
		for _, name := range []string{"a", "B", "c"} {
			pool := sure(s.KeyPool(ctx, name))
			require.ErrorIs(t, pool.RecordAlphabet(ctx, kgs.Readable), kgs.ErrConflict, name)
			require.NoError(t, pool.RecordAlphabet(ctx, kgs.Base62))
		}
		require.NoError(t, sure(s.KeyPool(ctx, "b")).RecordAlphabet(ctx, kgs.Readable))
	})
}

// A process whose clock ran ahead leaves ids in the future. Its node stays
// out of use until then.
func TestRestartWithTheClockSetBack(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, dsn := t.Context(), b.create(t)
		nodes, ahead := sure(b.connect(t, dsn).Nodes(ctx)), time.Now().Add(time.Hour)
		old := sure(nodes.Lease(ctx, "before", ahead, time.Minute))
		require.NoError(t, nodes.Release(ctx, "before", ahead))
		id := sure(sure(kgs.NewSnowflake(sure(b.connect(t, dsn).Nodes(ctx)), nil)).Next(ctx))
		require.NotEqual(t, old.Node, kgs.IDNode(id))
	})
}

func TestPooledKeysComeInNoOrder(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx := t.Context()
		store := sure(b.open(t).KeyPool(ctx, "links"))
		require.NoError(t, sure(kgs.NewPool(store, &kgs.PoolOptions{Target: 200})).TopUp(ctx))
		first, second := sure(store.Claim(ctx, 100)), sure(store.Claim(ctx, 100))
		require.False(t, slices.IsSorted(first))
		require.Greater(t, slices.Max(first), slices.Min(second))
		for _, bad := range []string{"", "a\x00", "\xff", strings.Repeat("a", sqlstore.MaxNameBytes+1)} {
			_, err := store.Add(ctx, []string{"good", bad})
			require.ErrorIs(t, err, kgs.ErrInvalid)
		}
		require.Zero(t, sure(store.Free(ctx)))
	})
}

func TestLostRepliesOnlyWasteKeys(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		ctx := t.Context()
		s, proxy := behindProxy(t)
		ranges, pool, nodes := sure(s.Ranges(ctx, "links")), sure(s.KeyPool(ctx, "links")), sure(s.Nodes(ctx))

		proxy.LoseReply(commitMessage)
		_, err := ranges.Reserve(ctx, "f", 10)
		require.Error(t, err)
		require.EqualValues(t, 10, sure(ranges.Reserve(ctx, "f", 10)))

		sure(pool.Add(ctx, []string{"a", "b", "c"}))
		proxy.LoseReply(commitMessage)
		keys, err := pool.Claim(ctx, 2)
		require.Error(t, err)
		require.Empty(t, keys)
		require.Len(t, sure(pool.Claim(ctx, 2)), 1)

		proxy.LoseReply(commitMessage)
		_, err = nodes.Lease(ctx, "a", time.Time{}, time.Hour)
		require.Error(t, err)
		require.Equal(t, 1, sure(nodes.Lease(ctx, "b", time.Time{}, time.Hour)).Node)
		require.Equal(t, 0, sure(nodes.Lease(ctx, "a", time.Time{}, time.Hour)).Node)
		require.Equal(t, 3, proxy.Lost())
	})
}

func TestCrashForgetsNothingThatWasIssued(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		ctx, b, server := t.Context(), backend{sqlstore.Postgres}, servers.StartPostgres(t)
		// Commits that do not wait for the log would stay in memory for ten seconds.
		db := b.connect(t, server.URL).DB()
		for _, statement := range []string{`ALTER SYSTEM SET wal_writer_delay = '10s'`, `SELECT pg_reload_conf()`} {
			sure(db.ExecContext(ctx, statement))
		}
		s := b.connect(t, server.URL+"&synchronous_commit=off")
		ranges, pool, nodes := sure(s.Ranges(ctx, "links")), sure(s.KeyPool(ctx, "links")), sure(s.Nodes(ctx))
		sure(pool.Add(ctx, []string{"a", "b"}))
		claimed := sure(pool.Claim(ctx, 1))
		sure(nodes.Lease(ctx, "a", time.Time{}, time.Hour))
		sure(ranges.Reserve(ctx, "f", 10))

		server.Kill()
		_, err := ranges.Reserve(ctx, "f", 10)
		require.Error(t, err)
		require.NoError(t, server.Start(ctx))
		require.Eventually(t, func() bool { return s.DB().PingContext(ctx) == nil }, time.Minute, 10*time.Millisecond)

		require.EqualValues(t, 10, sure(ranges.Reserve(ctx, "f", 10)))
		require.ElementsMatch(t, []string{"a", "b"}, append(claimed, sure(pool.Claim(ctx, 2))...))
		require.Equal(t, 1, sure(nodes.Lease(ctx, "b", time.Time{}, time.Hour)).Node)
	})
}
