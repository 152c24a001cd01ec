package sqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

const addStep = `INSERT INTO steps VALUES ($1)`

func openSteps(t *testing.T, b backend) *sqlstore.Store {
	store := b.open(t)
	sure(store.ExecContext(t.Context(), `CREATE TABLE steps (n INTEGER PRIMARY KEY)`))
	return store
}

func steps(t *testing.T, q sqlrows.Querier) []int {
	return sure(sqlrows.QueryAll(t.Context(), q, sqlrows.ScanOne[int], `SELECT n FROM steps ORDER BY n`))
}

// adding returns a write that adds step n, and then does whatever then does.
func adding(n int, then func(*sqlstore.WriteTx) error) func(*sqlstore.WriteTx) error {
	return func(tx *sqlstore.WriteTx) error {
		if _, err := tx.ExecContext(context.Background(), addStep, n); err != nil || then == nil {
			return err
		}
		return then(tx)
	}
}

var errPanicked = errors.New("it panicked")

// writeTogether queues the calls in order behind a transaction, so that they share a
// commit if they can, and returns their errors. It needs a synctest bubble.
func writeTogether(t *testing.T, store *sqlstore.Store, calls ...func() error) []error {
	errs := make([]error, len(calls))
	var wg sync.WaitGroup
	require.NoError(t, store.Tx(t.Context(), func(*sql.Tx) error {
		for i, call := range calls {
			wg.Go(func() {
				defer func() { _ = recover() }()
				errs[i] = errPanicked
				errs[i] = call()
			})
			synctest.Wait()
		}
		return nil
	}))
	wg.Wait()
	return errs
}

func TestOneFailedWriteFailsNoOtherOfItsCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, ctx, refused := openSteps(t, backend{sqlstore.SQLite}), t.Context(), errors.New("refused")
		write := func(n int, then func(*sqlstore.WriteTx) error) func() error {
			return func() error {
				err := store.Write(ctx, adding(n, then))
				assert.Contains(t, steps(t, store), 1, "a write returned before the commit")
				return err
			}
		}
		first, cancelFirst := context.WithCancel(ctx)
		ending, cancel := context.WithCancel(ctx)
		var leaked *sqlstore.WriteTx
		errs := writeTogether(t, store,
			func() error { return store.Write(first, adding(1, nil)) },
			write(2, func(*sqlstore.WriteTx) error { cancelFirst(); return refused }),
			write(3, func(*sqlstore.WriteTx) error { panic("a bug") }),
			write(4, func(*sqlstore.WriteTx) error { runtime.Goexit(); return nil }),
			write(5, adding(1, nil)),
			func() error {
				return store.Write(ending, adding(6, func(*sqlstore.WriteTx) error { cancel(); return nil }))
			},
			write(7, func(tx *sqlstore.WriteTx) error { return tx.Rollback() }),
			write(8, func(tx *sqlstore.WriteTx) error {
				_, err := tx.ExecContext(ctx, `INSERT OR ROLLBACK INTO steps VALUES (1)`)
				return err
			}),
			write(9, func(tx *sqlstore.WriteTx) error {
				leaked = tx
				return tx.QueryRowContext(ctx, addStep+` RETURNING n`, 10).Err() // and never scans it
			}),
			write(11, func(tx *sqlstore.WriteTx) error {
				assert.ErrorIs(t, leaked.QueryRowContext(ctx, addStep, 12).Scan(), sql.ErrTxDone)
				assert.Empty(t, steps(t, store), "the writes share one commit")
				return nil
			}))
		require.ErrorContains(t, errs[4], "UNIQUE")
		for i, want := range []error{nil, refused, errPanicked, errPanicked, errs[4], context.Canceled, sql.ErrTxDone, sqlstore.ErrInvalid, nil, nil} {
			require.ErrorIs(t, errs[i], want, "call %d", i)
		}
		require.Equal(t, []int{1, 9, 10, 11}, steps(t, store))
	})
}

func TestWritesCommitApartWhereOneCouldFailThemAll(t *testing.T) {
	for _, schema := range []string{
		`CREATE TABLE notes (n REFERENCES steps DEFERRABLE INITIALLY DEFERRED)`,
		`CREATE TABLE notes (n NOT NULL ON CONFLICT ROLLBACK AS (NULLIF(m, 7)), m)`,
		`CREATE TABLE notes (n); CREATE TRIGGER refuse BEFORE INSERT ON notes BEGIN SELECT raise(rollback, 'no'); END`,
	} {
		synctest.Test(t, func(t *testing.T) {
			store, ctx := openSteps(t, backend{sqlstore.SQLite}), t.Context()
			sure(store.ExecContext(ctx, addStep, 0))
			sure(store.DB().Exec(schema))
			errs := writeTogether(t, store,
				func() error { return store.Write(ctx, adding(1, nil)) },
				func() error {
					return store.Write(ctx, func(tx *sqlstore.WriteTx) error {
						_, _ = tx.ExecContext(ctx, `INSERT INTO notes VALUES (7)`)
						return adding(2, nil)(tx)
					})
				},
				func() error { return store.Write(ctx, adding(3, nil)) })
			require.Error(t, errs[1], schema)
			require.NoError(t, errors.Join(errs[0], errs[2]), schema)
			require.Equal(t, []int{0, 1, 3}, steps(t, store), schema)
		})
	}
}

func TestAFullDiskAcknowledgesOnlyWhatItKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, ctx := openSteps(t, backend{sqlstore.SQLite}), t.Context()
		store.DB().SetMaxOpenConns(1)
		sure(store.DB().Exec(`CREATE TABLE blobs (b); PRAGMA max_page_count = 20`))
		errs := writeTogether(t, store,
			func() error { return store.Write(ctx, adding(0, nil)) },
			func() error {
				return store.Write(ctx, adding(1, func(tx *sqlstore.WriteTx) error {
					_, err := tx.ExecContext(ctx, `INSERT INTO blobs VALUES (zeroblob(1000000))`)
					return errors.Join(err, adding(100, nil)(tx))
				}))
			},
			func() error { return store.Write(ctx, adding(2, nil)) })
		require.ErrorContains(t, errs[1], "full")
		var acknowledged []int
		for n, err := range errs {
			if err == nil {
				acknowledged = append(acknowledged, n)
			}
		}
		require.Contains(t, acknowledged, 2)
		require.Equal(t, acknowledged, steps(t, store))
	})
}

func TestWritesDoNotWaitForAPoolThatReadsFill(t *testing.T) {
	fill := func(t *testing.T, db *sql.DB, n int) {
		for range n {
			conn := sure(db.Conn(t.Context()))
			t.Cleanup(func() { conn.Close() })
		}
	}
	t.Run("with a pool for writes", func(t *testing.T) {
		eachBackend(t, func(t *testing.T, b backend) {
			ctx, dsn := t.Context(), b.create(t)
			db := b.connect(t, dsn).DB()
			store := sure(sqlstore.New(db, b.dialect, &sqlstore.Options{Writer: b.connect(t, dsn).DB()}))
			marks := sure(store.Marks(ctx, "likes"))
			fill(t, db, 8)
			sure(store.ExecContext(ctx, `CREATE TABLE steps (n INTEGER PRIMARY KEY)`))
			require.NoError(t, store.Write(ctx, adding(1, nil)))
			require.True(t, sure(marks.Set(ctx, "post", 1, true)))
		})
	})
	t.Run("SQLite keeps its connection", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			store, ctx := openSteps(t, backend{sqlstore.SQLite}), t.Context()
			sure(store.ExecContext(ctx, addStep, 0))
			fill(t, store.DB(), 7)
			sure(store.ExecContext(ctx, addStep, 1))
			read := make(chan []int)
			go func() { read <- steps(t, store) }()
			synctest.Wait()
			sure(store.ExecContext(ctx, addStep, 2))
			require.Equal(t, []int{0, 1, 2}, <-read, "the read gets it once the writer is idle")
		})
	})
}

func TestOwnStatementsMeanTheSamePreparedOrNot(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := openSteps(t, b), t.Context()
		store.DB().SetMaxOpenConns(1)
		for round := range 3 {
			sure(store.ExecContext(ctx, `DELETE FROM steps; INSERT INTO steps VALUES (1); INSERT INTO steps VALUES (2);`))
			require.Equal(t, []int{1, 2}, steps(t, store), round)
			require.ErrorIs(t, store.QueryRowContext(ctx, `SELECT n FROM steps WHERE n = $1`, 3).Scan(new(int)), sql.ErrNoRows)
			require.ErrorContains(t, store.QueryRowContext(ctx, `SELECT n FROM nowhere`).Scan(new(int)), "nowhere")
			if b.dialect == sqlstore.Postgres { // which has one result open at a time
				continue
			}
			require.NoError(t, store.Write(ctx, func(tx *sqlstore.WriteTx) error {
				outer, err := sqlrows.QueryAll(ctx, tx, func(row sqlrows.Row) (int, error) {
					require.Equal(t, []int{1, 2}, steps(t, tx))
					return sqlrows.ScanOne[int](row)
				}, `SELECT n FROM steps ORDER BY n`)
				require.Equal(t, []int{1, 2}, outer)
				return err
			}))
		}
		for want := range 600 { // more than stay prepared
			var got int
			require.NoError(t, store.QueryRowContext(ctx, fmt.Sprint("SELECT ", want)).Scan(&got))
			require.Equal(t, want, got)
		}
	})
}
