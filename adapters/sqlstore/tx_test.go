package sqlstore_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
)

func TestSQLiteDSNOpensTheNamedFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	names := []string{"plain.db", "a b#%41&=+;.db", "ঢাকা.db", filepath.Join(dir, "absolute.db")}
	if runtime.GOOS != "windows" {
		names = append(names, ":memory:", "what?mode=memory", "file:x", `back\slash`)
	}
	for _, name := range names {
		db := backend{sqlstore.SQLite}.connect(t, sqlstore.SQLiteDSN(name)).DB()
		var settings string
		require.NoError(t, db.QueryRow(`SELECT concat_ws(' ', journal_mode, synchronous, timeout, foreign_keys)
			FROM pragma_journal_mode, pragma_synchronous, pragma_busy_timeout, pragma_foreign_keys`).Scan(&settings))
		require.Equal(t, "wal 2 5000 1", settings)
		require.FileExists(t, name)
	}
	require.Error(t, backend{sqlstore.SQLite}.connect(t, sqlstore.SQLiteDSN("")).DB().Ping())
}

func TestSQLiteTransactionsReadThenWriteSafely(t *testing.T) {
	for name, dsnOf := range map[string]func(string) string{"SQLiteDSN": sqlstore.SQLiteDSN, "plain": filepath.Clean} {
		t.Run(name, func(t *testing.T) {
			b, dsn, ctx := backend{sqlstore.SQLite}, dsnOf(filepath.Join(t.TempDir(), "test.db")), t.Context()
			stores := []*sqlstore.Store{b.connect(t, dsn), b.connect(t, dsn)}
			sure(stores[0].Outbox(ctx))
			sure(stores[0].DB().Exec(`CREATE TABLE steps (n INTEGER PRIMARY KEY)`))
			var wg sync.WaitGroup
			for i := range 8 {
				wg.Go(func() {
					for range 20 {
						assert.NoError(t, stores[i%2].Tx(ctx, func(tx *sql.Tx) error {
							var n int
							if err := tx.QueryRow(`SELECT count(*) FROM steps`).Scan(&n); err != nil {
								return err
							}
							_, err := tx.Exec(`INSERT INTO steps VALUES ($1)`, n)
							return err
						}))
					}
				})
			}
			wg.Wait()
			require.Equal(t, 160, rowCount(t, stores[0], "steps"))
		})
	}
}

// An endingContext has ended, and has yet to tell the contexts that were derived from it.
// Every context passes through that state.
type endingContext struct {
	context.Context
	ended atomic.Bool
}

func (c *endingContext) Err() error {
	if c.ended.Load() {
		return context.Canceled
	}
	return nil
}

func TestAFunctionThatSawItsContextEndCommitsNothing(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store := b.open(t)
		sure(store.DB().Exec(`CREATE TABLE steps (n INTEGER)`))
		ctx := &endingContext{Context: t.Context()}
		insert := func(exec func(context.Context, string, ...any) (sql.Result, error)) error {
			_, err := exec(ctx, `INSERT INTO steps VALUES (1)`)
			ctx.ended.Store(true)
			return err
		}
		require.ErrorIs(t, store.Tx(ctx, func(tx *sql.Tx) error { return insert(tx.ExecContext) }), context.Canceled)
		ctx.ended.Store(false)
		require.ErrorIs(t, store.Write(ctx, func(tx *sqlstore.WriteTx) error { return insert(tx.ExecContext) }), context.Canceled)

		var rows int
		require.NoError(t, store.DB().QueryRow(`SELECT count(*) FROM steps`).Scan(&rows))
		require.Zero(t, rows)
	})
}

func TestAbandonedTransactionsKeepNothingAndBlockNobody(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store := b.open(t)
		sure(store.DB().Exec(`CREATE TABLE steps (n INTEGER PRIMARY KEY)`))
		insert := func(tx *sql.Tx) error {
			_, err := tx.Exec(`INSERT INTO steps VALUES (1)`)
			return err
		}
		require.Panics(t, func() { _ = store.Tx(t.Context(), func(tx *sql.Tx) error { panic(insert(tx)) }) })
		for i := range 40 { // the deadline falls before, in and after BEGIN
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i*i)*time.Microsecond)
			require.Error(t, store.Tx(ctx, func(tx *sql.Tx) error {
				_ = insert(tx)
				<-ctx.Done()
				return nil
			}))
			cancel()
		}
		require.NoError(t, store.Tx(t.Context(), insert))
	})
}
