package peers

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// sqlOpen returns a store on a new database that syncs each commit.
func sqlOpen(b *testing.B, dialect sqlstore.Dialect) *sqlstore.Store {
	driver, source := "sqlite", sqlstore.SQLiteDSN(filepath.Join(b.TempDir(), "bench.db"))
	if dialect == sqlstore.Postgres {
		driver, source = "pgx", servers.StartPostgres(b, "fsync=on").URL
	}
	db, err := sql.Open(driver, source)
	require.NoError(b, err)
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	b.Cleanup(func() { db.Close() })
	store, err := sqlstore.New(db, dialect, nil)
	require.NoError(b, err)
	return store
}

// sqlCalls shares n calls, which are numbered from 1, among some callers.
func sqlCalls(b *testing.B, callers, n int, call func(i int64) error) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() {
			for i := next.Add(1); i <= int64(n); i = next.Add(1) {
				if err := call(i); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
}

// BenchmarkSQLiteInsert compares a commit for each insert with a shared one.
func BenchmarkSQLiteInsert(b *testing.B) {
	const insert = `INSERT INTO links VALUES ($1, 'https://example.com/a/page/with/a/usual/length')`
	for _, callers := range []int{1, costCallers} {
		for _, method := range []string{"Tx", "Write"} {
			b.Run(fmt.Sprintf("callers=%d/method=%s", callers, method), func(b *testing.B) {
				store, ctx := sqlOpen(b, sqlstore.SQLite), b.Context()
				_, err := store.ExecContext(ctx, `CREATE TABLE links (id INTEGER PRIMARY KEY, url TEXT)`)
				require.NoError(b, err)
				b.ResetTimer()
				sqlCalls(b, callers, b.N, func(i int64) error {
					if method == "Write" {
						_, err := store.ExecContext(ctx, insert, i)
						return err
					}
					return store.Tx(ctx, func(tx *sql.Tx) error {
						_, err := tx.ExecContext(ctx, insert, i)
						return err
					})
				})
			})
		}
	}
}

// BenchmarkSQLiteInsertBesideReads offers 350 inserts a second while 64 readers keep a
// pool of 16 full, and reports how long an insert takes.
func BenchmarkSQLiteInsertBesideReads(b *testing.B) {
	const heavyRead = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) SELECT sum(i) FROM n`
	store, ctx := sqlOpen(b, sqlstore.SQLite), b.Context()
	_, err := store.ExecContext(ctx, `CREATE TABLE links (id INTEGER PRIMARY KEY)`)
	require.NoError(b, err)
	var readers, writers sync.WaitGroup
	b.Cleanup(readers.Wait)
	for range 64 {
		readers.Go(func() {
			for store.QueryRowContext(ctx, heavyRead).Scan(new(int)) == nil {
			}
			assert.Error(b, ctx.Err(), "a read failed")
		})
	}
	waits, start := make([]time.Duration, httpScaled(700)), time.Now()
	for i := range waits {
		due := start.Add(time.Duration(i) * time.Second / 350)
		time.Sleep(time.Until(due))
		writers.Go(func() {
			_, err := store.ExecContext(ctx, `INSERT INTO links VALUES ($1)`, i)
			assert.NoError(b, err)
			waits[i] = time.Since(due)
		})
	}
	writers.Wait()
	slices.Sort(waits)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkSQLHotMark has each caller like the same post as a new user.
func BenchmarkSQLHotMark(b *testing.B) {
	for _, dialect := range []sqlstore.Dialect{sqlstore.SQLite, sqlstore.Postgres} {
		b.Run("db="+string(dialect), func(b *testing.B) {
			likes, err := sqlOpen(b, dialect).Marks(b.Context(), "likes")
			require.NoError(b, err)
			b.Run(fmt.Sprint("callers=", costCallers), func(b *testing.B) {
				key := fmt.Sprint("post ", time.Now().UnixNano())
				sqlCalls(b, costCallers, b.N, func(user int64) error {
					_, err := likes.Set(b.Context(), key, user, true)
					return err
				})
				counts, err := likes.Counts(b.Context(), []string{key})
				require.NoError(b, err)
				require.EqualValues(b, b.N, counts[0])
			})
		})
	}
}

// BenchmarkSQLOldSnapshot sends events one at a time through an outbox and its relay, when
// a snapshot is new and again when 100,000 events have passed it. It reports the processor
// time that Postgres spends on each, and how many times more the later ones cost.
func BenchmarkSQLOldSnapshot(b *testing.B) {
	store, ctx := sqlOpen(b, sqlstore.Postgres), b.Context()
	outbox, err := store.Outbox(ctx)
	require.NoError(b, err)
	require.NoError(b, outbox.AddGroup(ctx, sqlstore.PublisherGroup, sqlstore.PublisherGroup))
	relay, err := sqlstore.NewRelay(outbox, sqlDiscard{}, nil)
	require.NoError(b, err)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(b, relay.Run(ctx)) })
	b.Cleanup(running.Wait)

	var sent int64
	send := func(n, perCall int) {
		batch := make([]events.Event, perCall)
		for range n / perCall {
			for i := range batch {
				sent++
				batch[i], err = events.New("orders", strconv.Itoa(i), "placed", sent)
				require.NoError(b, err)
			}
			require.NoError(b, store.Write(ctx, func(tx *sqlstore.WriteTx) error { return outbox.Add(ctx, tx, batch...) }))
			for relay.Stats().Published <= sent-int64(max(1, 10*(perCall-1))) {
				time.Sleep(100 * time.Microsecond)
			}
		}
		require.Eventually(b, func() bool { return relay.Stats().Published == sent }, time.Minute, time.Millisecond)
	}
	each := func() float64 {
		n, before := httpScaled(200), costOfChildren(b)
		send(n, 1)
		return float64((costOfChildren(b) - before).Microseconds()) / float64(n)
	}

	var early, late float64
	for b.Loop() {
		backup, err := store.DB().BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
		require.NoError(b, err)
		_, err = backup.ExecContext(ctx, `SELECT count(*) FROM gathuni_outbox`)
		require.NoError(b, err)
		send(20, 1) // prepares the statements
		early = each()
		send(httpScaled(100_000), 50)
		late = each()
		require.NoError(b, backup.Rollback())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(early, "early-cpu-µs")
	b.ReportMetric(late, "late-cpu-µs")
	b.ReportMetric(late/max(early, 1), "late/early")
}

type sqlDiscard struct{}

func (sqlDiscard) Publish(context.Context, ...events.Event) error { return nil }
