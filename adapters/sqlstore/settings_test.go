package sqlstore_test

import (
	"database/sql"
	"net/url"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// These tests run on a Postgres whose settings are not the usual ones.

var postgres = backend{sqlstore.Postgres}

// withSetting returns dsn with one more setting for its connections.
func withSetting(dsn, name, value string) string {
	u := sure(url.Parse(dsn))
	query := u.Query()
	query.Set(name, value)
	u.RawQuery = query.Encode()
	return u.String()
}

func reserve(t *testing.T, store *sqlstore.Store) int64 {
	t.Helper()
	return sure(sure(store.Ranges(t.Context(), "links")).Reserve(t.Context(), "f", 10))
}

func TestAChangedSearchPathNeverStartsOnEmptyTables(t *testing.T) {
	ctx, dsn := t.Context(), servers.StartPostgres(t).URL
	running := postgres.connect(t, dsn)
	running.DB().SetMaxIdleConns(0) // each statement gets the settings of that moment
	change := func(statement string) { sure(running.DB().Exec(statement)) }
	refused := func(dsn, reason string) {
		t.Helper()
		_, err := postgres.connect(t, dsn).Ranges(ctx, "links")
		require.ErrorIs(t, err, sqlstore.ErrSchema)
		require.ErrorContains(t, err, reason)
	}
	require.EqualValues(t, 0, reserve(t, running))

	change(`CREATE SCHEMA AUTHORIZATION CURRENT_USER`)
	restarted := postgres.connect(t, dsn)
	require.EqualValues(t, 10, reserve(t, restarted))
	sure(restarted.Posts(ctx))
	notes := fstest.MapFS{"notes/0001_notes.sql": {Data: []byte(`CREATE TABLE notes (n INTEGER)`)}}
	require.NoError(t, restarted.Migrate(ctx, notes, "notes"))
	require.Zero(t, rowCount(t, running, `pg_tables WHERE schemaname = 'gathuni'`), "new parts join the old ones")
	refused(withSetting(dsn, "search_path", "gathuni,public"), `the tables are in "public"`)

	change(`ALTER ROLE CURRENT_USER SET search_path = gathuni`)
	refused(dsn, "not on the search_path")
	require.EqualValues(t, 20, reserve(t, running))

	// A second set of tables, made on purpose, comes first on the path.
	require.EqualValues(t, 0, reserve(t, postgres.connect(t, withSetting(dsn, "search_path", "gathuni"))))
	change(`ALTER ROLE CURRENT_USER RESET search_path`)
	require.EqualValues(t, 30, reserve(t, running))
	refused(dsn, "hide those in")
	named := sure(sqlstore.New(running.DB(), sqlstore.Postgres, &sqlstore.Options{Schema: "public"}))
	require.EqualValues(t, 40, reserve(t, named))

	change(`CREATE SCHEMA "Odd ""name"", $1"`)
	odd := sure(sqlstore.New(running.DB(), sqlstore.Postgres, &sqlstore.Options{Schema: `Odd "name", $1`}))
	require.EqualValues(t, 0, reserve(t, odd))
	_, err := sure(sqlstore.New(running.DB(), sqlstore.Postgres, &sqlstore.Options{Schema: "absent"})).Posts(ctx)
	require.ErrorContains(t, err, "absent")
}

func TestAStricterDefaultIsolationFailsNothing(t *testing.T) {
	for _, level := range []string{`repeatable read`, `serializable`} {
		t.Run(level, func(t *testing.T) {
			ctx := t.Context()
			store := postgres.connect(t, postgres.create(t)+"&default_transaction_isolation="+url.PathEscape(level))
			marks, pool := sure(store.Marks(ctx, "likes")), sure(store.KeyPool(ctx, "links"))
			var taps errgroup.Group
			for range 8 {
				taps.Go(func() error {
					for user := int64(1); user <= 40; user++ {
						if _, err := marks.Set(ctx, "post", user, true); err != nil {
							return err
						}
						if _, err := marks.Set(ctx, "other", user, user%2 == 0); err != nil {
							return err
						}
						if _, err := marks.Counts(ctx, []string{"post", "other"}); err != nil {
							return err
						}
						if _, err := pool.Add(ctx, []string{string(rune('A' + user))}); err != nil {
							return err
						}
					}
					return nil
				})
			}
			require.NoError(t, taps.Wait())
			require.Equal(t, []int64{40, 20}, sure(marks.Counts(ctx, []string{"post", "other"})))
		})
	}
}

func timeouts(t *testing.T, store *sqlstore.Store) (settings string) {
	require.NoError(t, store.Tx(t.Context(), func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT current_setting('idle_in_transaction_session_timeout') || ' ' ||
			current_setting('lock_timeout')`).Scan(&settings)
	}))
	return settings
}

func TestTransactionsHaveTimeoutsAndKeepShorterOnes(t *testing.T) {
	dsn := postgres.create(t)
	require.Equal(t, "10s 15s", timeouts(t, postgres.connect(t, dsn)))
	require.Equal(t, "10s 2s", timeouts(t, postgres.connect(t, dsn+"&lock_timeout=2s&idle_in_transaction_session_timeout=1h")))

	db := postgres.connect(t, dsn).DB()
	for _, bad := range []sqlstore.Options{{IdleTimeout: -1}, {LockTimeout: time.Microsecond}, {IdleTimeout: 25 * time.Hour}, {Schema: "\x00"}} {
		_, err := sqlstore.New(db, sqlstore.Postgres, &bad)
		require.ErrorIs(t, err, sqlstore.ErrInvalid)
	}
}

func TestAnIdleTransactionLosesItsLocks(t *testing.T) {
	ctx, healthy := t.Context(), postgres.open(t)
	stalled := sure(sqlstore.New(healthy.DB(), sqlstore.Postgres, &sqlstore.Options{IdleTimeout: time.Second}))
	reserve(t, healthy)
	require.Error(t, stalled.Tx(ctx, func(tx *sql.Tx) error {
		sure(tx.Exec(`UPDATE gathuni_ranges SET next = 999`))
		require.EqualValues(t, 10, reserve(t, healthy))
		return nil
	}))
}

func TestLockWaitsAreBounded(t *testing.T) {
	ctx, store := t.Context(), postgres.open(t)
	sure(store.Follows(ctx))
	sure(store.Marks(ctx, "likes"))
	impatient := sure(sqlstore.New(store.DB(), sqlstore.Postgres, &sqlstore.Options{LockTimeout: 100 * time.Millisecond}))
	follows, marks := sure(impatient.Follows(ctx)), sure(impatient.Marks(ctx, "likes"))

	foreign := sure(store.DB().Begin())
	defer func() { _ = foreign.Rollback() }()
	sure(foreign.Exec(`LOCK TABLE gathuni_follows, gathuni_marks`))
	require.ErrorIs(t, follows.Follow(ctx, 1, 2), sqlstore.ErrBusy, "in a transaction")
	_, err := marks.Set(ctx, "post", 1, true)
	require.ErrorIs(t, err, sqlstore.ErrBusy, "one statement")
}
