package drivers

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"

	_ "github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/tripfsm"
)

// A setup is one way to open a SQLite file.
type setup struct {
	driver string
	dsn    func(path string) string
}

// eachSetup leaves out modernc with SQLiteDSN, which sqlstore's own tests use.
func eachSetup(t *testing.T, test func(*testing.T, setup)) {
	t.Run("mattn", func(t *testing.T) { test(t, setup{"sqlite3", sqlstore.SQLiteDSN}) })
	t.Run("mattn plain", func(t *testing.T) { test(t, setup{"sqlite3", filepath.Clean}) })
	t.Run("modernc plain", func(t *testing.T) { test(t, setup{"sqlite", filepath.Clean}) })
}

func (s setup) open(t *testing.T) *sqlstore.Store {
	db := must(sql.Open(s.driver, s.dsn(filepath.Join(t.TempDir(), "test.db"))))
	t.Cleanup(func() { db.Close() })
	return must(sqlstore.New(db, sqlstore.SQLite, nil))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestEverySuitePasses(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		t.Parallel()
		ctx := t.Context()
		t.Run("ranges", func(t *testing.T) {
			storetest.RangeStore(t, func(t *testing.T) kgs.RangeStore { return must(s.open(t).Ranges(ctx, "links")) })
		})
		t.Run("pool", func(t *testing.T) {
			storetest.PoolStore(t, func(t *testing.T) kgs.PoolStore { return must(s.open(t).KeyPool(ctx, "links")) })
		})
		t.Run("nodes", func(t *testing.T) {
			storetest.NodeStore(t, func(t *testing.T) kgs.NodeStore { return must(s.open(t).Nodes(ctx)) })
		})
		t.Run("sink", func(t *testing.T) {
			storetest.CounterSink(t, func(t *testing.T) counter.Sink { return must(s.open(t).Sink(ctx, "views")) })
		})
		t.Run("marks", func(t *testing.T) {
			storetest.MarkStore(t, func(t *testing.T) counter.MarkStore { return must(s.open(t).Marks(ctx, "likes")) })
		})
		t.Run("buckets", func(t *testing.T) {
			storetest.BucketStore(t, func(t *testing.T) counter.BucketStore { return must(s.open(t).Buckets(ctx, "clicks")) })
		})
		t.Run("posts", func(t *testing.T) {
			storetest.TimelinePosts(t, func(t *testing.T) timeline.Posts { return must(s.open(t).Posts(ctx)) })
		})
		t.Run("follows", func(t *testing.T) {
			storetest.TimelineFollows(t, func(t *testing.T) timeline.Follows { return must(s.open(t).Follows(ctx)) })
		})
		t.Run("trips", func(t *testing.T) {
			storetest.TripStore(t, func(t *testing.T, to events.Publisher) tripfsm.Store {
				store := s.open(t)
				runRelay(t, must(store.Outbox(ctx)), to)
				return must(store.Trips(ctx))
			})
		})
	})
}

func runRelay(t *testing.T, outbox *sqlstore.Outbox, to events.Publisher) {
	relay := must(sqlstore.NewRelay(outbox, to, nil))
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- relay.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-done)
	})
}

func TestEveryCommitIsSynced(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		store := s.open(t)
		store.DB().SetMaxIdleConns(0) // so that the transaction gets a new connection
		must(store.Ranges(t.Context(), "links"))
		var settings string
		require.NoError(t, store.Tx(t.Context(), func(tx *sql.Tx) error {
			return tx.QueryRow(`SELECT journal_mode || ' ' || synchronous FROM pragma_journal_mode, pragma_synchronous`).Scan(&settings)
		}))
		require.Equal(t, "wal 2", settings, "2 is FULL")
		for range 2 { // unprepared, and then prepared
			require.NoError(t, store.Write(t.Context(), func(tx *sqlstore.WriteTx) error {
				return tx.QueryRowContext(t.Context(), `SELECT synchronous FROM pragma_synchronous`).Scan(&settings)
			}))
			require.Equal(t, "2", settings)
		}
	})
}

func TestAScriptRunsWholeEveryTime(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		store, ctx := s.open(t), t.Context()
		must(store.ExecContext(ctx, `CREATE TABLE steps (n INTEGER)`))
		for range 3 {
			must(store.ExecContext(ctx, `INSERT INTO steps VALUES (1); INSERT INTO steps VALUES (10);`))
		}
		var sum int
		require.NoError(t, store.QueryRowContext(ctx, `SELECT sum(n) FROM steps`).Scan(&sum))
		require.Equal(t, 33, sum)
	})
}

func TestSQLiteDSNSetsUpMattn(t *testing.T) {
	var settings string
	require.NoError(t, setup{"sqlite3", sqlstore.SQLiteDSN}.open(t).DB().QueryRow(`
		SELECT concat_ws(' ', journal_mode, synchronous, timeout, foreign_keys)
		FROM pragma_journal_mode, pragma_synchronous, pragma_busy_timeout, pragma_foreign_keys`).Scan(&settings))
	require.Equal(t, "wal 2 5000 1", settings)
}
