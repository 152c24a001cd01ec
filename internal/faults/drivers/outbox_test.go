package drivers

import (
	"context"
	"database/sql"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
)

func TestEventsGoFromTheOutboxToEveryGroupInOrder(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		ctx, store := t.Context(), s.open(t)
		outbox, handled := must(store.Outbox(ctx)), must(store.Handled(ctx))
		must(store.DB().Exec(`CREATE TABLE seen (consumer TEXT, data TEXT)`))
		log := must(events.NewMemoryLog(nil))
		for _, group := range []string{"pay", "mail"} {
			record := func(ctx context.Context, tx *sql.Tx, e events.Event) error {
				_, err := tx.ExecContext(ctx, `INSERT INTO seen VALUES (?, ?)`, group, string(e.Data))
				return err
			}
			require.NoError(t, log.Subscribe("t", group, handled.Handler(group, record)))
		}
		running, stop := context.WithCancel(context.Background())
		var workers sync.WaitGroup
		workers.Go(func() { _ = log.Run(running) })
		t.Cleanup(func() { stop(); workers.Wait() })
		runRelay(t, outbox, log)

		numbered := func(n int) events.Event { return must(events.New("t", "k", "n", n)) }
		first := numbered(1)
		require.NoError(t, outbox.Publish(ctx, first, numbered(2)))
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error { return outbox.Add(ctx, tx, first, numbered(3)) }))
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error {
			return sqlstore.AddWith(ctx, outbox, tx.ExecContext, numbered(4))
		}))
		require.Eventually(t, func() bool { return len(must(outbox.Pending(ctx))) == 0 }, time.Minute, 5*time.Millisecond)

		for _, group := range []string{"pay", "mail"} {
			var seen string
			require.NoError(t, store.DB().QueryRow(
				`SELECT group_concat(data, '' ORDER BY rowid) FROM seen WHERE consumer = ?`, group).Scan(&seen))
			require.Equal(t, "1234", seen, group)
		}
	})
}
