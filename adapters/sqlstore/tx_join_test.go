package sqlstore_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/timeline"
)

// A beginFunc begins a transaction of the caller's own, and returns it with its commit.
type beginFunc func() (tx sqlstore.Tx, commit func() error)

// eachTx runs test on an empty database for each kind of transaction that a part can join.
func eachTx(t *testing.T, test func(t *testing.T, store *sqlstore.Store, begin beginFunc)) {
	eachBackend(t, func(t *testing.T, b backend) {
		store := b.open(t)
		test(t, store, func() (sqlstore.Tx, func() error) {
			tx := sure(store.DB().BeginTx(t.Context(), nil))
			return tx, tx.Commit
		})
	})
	t.Run("pgx", func(t *testing.T) {
		b := backend{sqlstore.Postgres}
		dsn := b.create(t)
		test(t, b.connect(t, dsn), func() (sqlstore.Tx, func() error) {
			conn := sure(pgx.Connect(t.Context(), dsn))
			t.Cleanup(func() { conn.Close(t.Context()) })
			tx := sure(conn.Begin(t.Context()))
			return sqlstore.Pgx(tx), func() error { return tx.Commit(t.Context()) }
		})
	})
}

func TestPartsJoinTheCallersTransaction(t *testing.T) {
	eachTx(t, func(t *testing.T, store *sqlstore.Store, begin beginFunc) {
		ctx := t.Context()
		outbox, handled, posts := sure(store.Outbox(ctx)), sure(store.Handled(ctx)), sure(store.Posts(ctx))
		event := sure(events.New("orders", "7", "order.placed", "tea"))
		event.Time = event.Time.Add(-24 * time.Hour) // old enough that Record must query its age
		write := func(tx sqlstore.Tx) {
			require.True(t, sure(handled.Record(ctx, tx, "billing", event)))
			require.False(t, sure(handled.Record(ctx, tx, "billing", event)))
			sure(posts.AddTx(ctx, tx, timeline.Post{ID: 1, Author: 2}))
			_, err := posts.AddTx(ctx, tx, timeline.Post{ID: 1, Author: 3})
			require.ErrorIs(t, err, timeline.ErrConflict)
			require.NoError(t, outbox.Add(ctx, tx, event))
		}
		requireRows := func(want int) {
			for _, table := range []string{"gathuni_handled", "gathuni_posts", "gathuni_outbox"} {
				require.Equal(t, want, rowCount(t, store, table), table)
			}
		}

		tx, _ := begin()
		write(tx)
		require.NoError(t, tx.Rollback())
		requireRows(0)

		tx, commit := begin()
		write(tx)
		require.NoError(t, commit())
		requireRows(1)

		for _, none := range []sqlstore.Tx{nil, (*sql.Tx)(nil), sqlstore.Pgx(pgx.Tx(nil))} {
			require.ErrorIs(t, outbox.Add(ctx, none, event), sqlstore.ErrInvalid)
		}
	})
}
