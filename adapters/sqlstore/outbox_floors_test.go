package sqlstore_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
)

// A call with this many events always takes a step towards raising the floor.
const floorStep = 128

func TestTheFloorPassesNoEventThatIsStillToCome(t *testing.T) {
	t.Parallel()
	t.Run("Postgres", func(t *testing.T) {
		store, ctx, log := backend{sqlstore.Postgres}.open(t), t.Context(), &eventRecorder{}
		outbox := sure(store.Outbox(ctx))
		runRelay(t, outbox, log, &sqlstore.RelayOptions{Lease: 200 * time.Millisecond})
		floor := func() (seq int) {
			require.NoError(t, store.QueryRowContext(ctx, `SELECT COALESCE(max(seq), 0) FROM gathuni_outbox_floors`).Scan(&seq))
			return seq
		}
		steps := func(n int) {
			for range n {
				publishNumbers(t, outbox, 0, floorStep)
				awaitEmpty(t, outbox)
			}
		}
		steps(2)
		require.Equal(t, floorStep, floor())

		late := sure(store.DB().BeginTx(ctx, nil))
		require.NoError(t, outbox.Add(ctx, late, numbered("t", "late", 1)))
		steps(4)
		require.LessOrEqual(t, floor(), 2*floorStep)
		require.NoError(t, late.Commit())
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error { return outbox.Add(ctx, tx, numbered("t", "late", 2)) }))
		awaitEmpty(t, outbox)
		require.Equal(t, []int{1, 2}, log.numbers("late"))

		// A transaction that writes elsewhere holds nothing back.
		elsewhere := sure(store.DB().BeginTx(ctx, nil))
		sure(elsewhere.Exec(`SELECT pg_current_xact_id()`))
		steps(2)
		require.Greater(t, floor(), 6*floorStep)
		require.NoError(t, elsewhere.Rollback())

		// An operator moves a dead letter back, to below the floor.
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error {
			_, err := tx.Exec(`INSERT INTO gathuni_outbox OVERRIDING SYSTEM VALUE VALUES (5, 't', 'moved', 'id', 'n', 0, '3')`)
			return err
		}))
		awaitEmpty(t, outbox)
		require.Equal(t, []int{3}, log.numbers("moved"))
	})
}

func TestAPublisherFindsNewTopicsAroundThoseWithFloors(t *testing.T) {
	t.Parallel()
	t.Run("Postgres", func(t *testing.T) {
		store, log := backend{sqlstore.Postgres}.open(t), &eventRecorder{}
		outbox := sure(store.Outbox(t.Context()))
		runRelay(t, outbox, log, nil)
		publishNumbers(t, outbox, 0, floorStep)
		awaitEmpty(t, outbox)
		require.Equal(t, 1, rowCount(t, store, "gathuni_outbox_floors"))
		var batch []events.Event
		for n, topic := range []string{"a", "s", "t", "t.dead", "z"} {
			batch = append(batch, numbered(topic, "new", n))
		}
		require.NoError(t, outbox.Publish(t.Context(), batch...))
		awaitEmpty(t, outbox)
		require.Len(t, log.numbers("new"), len(batch))
	})
}
