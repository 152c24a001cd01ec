package trips_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// books is a payment consumer. Its table has no constraint to hide a repeat.
type books struct{ db *sql.DB }

func newBooks(t *testing.T, store *sqlstore.Store) books {
	must(store.DB().ExecContext(t.Context(), `CREATE TABLE books (n SERIAL, trip BIGINT, version BIGINT, charge BIGINT)`))
	return books{store.DB()}
}

func (books) enter(ctx context.Context, tx *sql.Tx, e events.Event) error {
	c, err := tripfsm.ParseEvent(e)
	if err == nil {
		charge := sql.NullInt64{Int64: c.Fare, Valid: c.To == tripfsm.Completed}
		_, err = tx.ExecContext(ctx, `INSERT INTO books (trip, version, charge) VALUES ($1, $2, $3)`, c.TripID, c.Version, charge)
	}
	return err
}

func (b books) read(t *testing.T) (charges, applied map[int64][]int64) {
	charges, applied = map[int64][]int64{}, map[int64][]int64{}
	rows, err := b.db.QueryContext(t.Context(), `SELECT trip, version, charge FROM books ORDER BY n`)
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var trip, version int64
		var charge sql.NullInt64
		require.NoError(t, rows.Scan(&trip, &version, &charge))
		applied[trip] = append(applied[trip], version)
		if charge.Valid {
			charges[trip] = append(charges[trip], charge.Int64)
		}
	}
	require.NoError(t, rows.Err())
	return charges, applied
}

// handlerLog publishes an event by handling it.
type handlerLog events.Handler

func (h handlerLog) Publish(ctx context.Context, list ...events.Event) error {
	for _, e := range list {
		if err := h(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func relayTo(t *testing.T, store *sqlstore.Store, h events.Handler) {
	relay := must(sqlstore.NewRelay(must(store.Outbox(t.Context())), handlerLog(h), &sqlstore.RelayOptions{Lease: time.Second}))
	background(t, relay.Run)
}

func drained(ctx context.Context, store *sqlstore.Store) error {
	var n int
	if err := store.DB().QueryRowContext(ctx, `SELECT count(*) FROM gathuni_outbox`).Scan(&n); err != nil || n == 0 {
		return err
	}
	return fmt.Errorf("%d events wait in the outbox", n)
}

func histories(ctx context.Context, store *sqlstore.Store, trips tripfsm.Store) (check.Histories, error) {
	rows, err := store.DB().QueryContext(ctx, `SELECT id FROM gathuni_trips`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := check.Histories{}
	for rows.Next() {
		var id int64
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		if all[id], err = trips.History(ctx, id); err != nil {
			return nil, err
		}
	}
	return all, rows.Err()
}

// newDispatcher knows no driver, and so soon gives each trip up.
func newDispatcher(m *tripfsm.Machine) *dispatch.Dispatcher {
	return must(dispatch.New(m, must(geo.NewIndex[int64](nil)).Store(), must(dispatch.NewMemoryLeases(nil)), dispatch.StraightLine{},
		&dispatch.Options{Timeout: 50 * time.Millisecond, Poll: 20 * time.Millisecond}))
}
