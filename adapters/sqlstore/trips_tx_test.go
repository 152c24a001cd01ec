package sqlstore_test

import (
	"context"
	"database/sql"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/tripfsm"
)

// deliver takes a trip from its request to a final fare of 450.
func deliver(ctx context.Context, m *tripfsm.Machine, id, driver int64) tripfsm.Trip {
	sure(m.Request(ctx, tripfsm.Request{TripID: id, RiderID: id, Fare: 300, Data: "ভাত"}))
	sure(m.Offer(ctx, tripfsm.Trip{ID: id, Version: 1}, driver, time.Hour, ""))
	sure(m.Accept(ctx, id, driver))
	sure(m.Arrive(ctx, id, driver))
	sure(m.Start(ctx, id, driver))
	return sure(m.Settle(ctx, id, driver, 450))
}

func TestATripCommitsOrRollsBackWithTheCaller(t *testing.T) {
	eachTx(t, func(t *testing.T, store *sqlstore.Store, begin beginFunc) {
		ctx := t.Context()
		trips, outside := sure(store.Trips(ctx)), machineOn(t, store)

		tx, _ := begin()
		deliver(ctx, trips.In(tx), 1, 7)
		_, err := outside.Get(ctx, 1)
		require.ErrorIs(t, err, tripfsm.ErrNotFound)
		require.NoError(t, tx.Rollback())
		require.Zero(t, rowCount(t, store, "gathuni_trips")+rowCount(t, store, "gathuni_outbox"))

		tx, commit := begin()
		inside := trips.In(tx)
		trip := deliver(ctx, inside, 1, 7)
		history := sure(inside.History(ctx, 1))
		require.NoError(t, commit())
		require.Equal(t, trip, sure(outside.Get(ctx, 1)))
		require.Equal(t, history, sure(outside.History(ctx, 1)))

		tx, commit = begin()
		resent := trips.In(tx)
		require.Equal(t, trip, deliver(ctx, resent, 1, 7))
		require.Equal(t, tripfsm.Stats{Resends: 6}, resent.Stats())
		require.NoError(t, commit())
		require.Equal(t, 6, rowCount(t, store, "gathuni_outbox"))

		_, err = trips.In(nil).Get(ctx, 1)
		require.ErrorIs(t, err, sqlstore.ErrInvalid)
		_, err = trips.In(nil).Request(ctx, tripfsm.Request{TripID: 2, RiderID: 2})
		require.ErrorIs(t, err, sqlstore.ErrInvalid)
	})
}

func TestAConflictLeavesTheCallersTransactionUsable(t *testing.T) {
	eachTx(t, func(t *testing.T, store *sqlstore.Store, begin beginFunc) {
		ctx := t.Context()
		trips, outside := sure(store.Trips(ctx)), machineOn(t, store)
		sure(store.DB().Exec(`CREATE TABLE notes (n INTEGER)`))
		for id := int64(1); id <= 2; id++ {
			sure(outside.Offer(ctx, sure(outside.Request(ctx, tripfsm.Request{TripID: id, RiderID: id})), 7, time.Hour, ""))
		}

		tx, commit := begin()
		m := trips.In(tx)
		sure(tx.ExecContext(ctx, `INSERT INTO notes VALUES (1)`))
		sure(m.Accept(ctx, 1, 7))
		require.Equal(t, []bool{true, false}, sure(m.Busy(ctx, []int64{7, 8})))
		_, err := m.Accept(ctx, 2, 7)
		require.ErrorIs(t, err, tripfsm.ErrDriverBusy)
		_, err = m.Request(ctx, tripfsm.Request{TripID: 3, RiderID: 1})
		require.ErrorIs(t, err, tripfsm.ErrRiderBusy)
		_, err = m.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1, Data: "other"})
		require.ErrorIs(t, err, tripfsm.ErrExists)
		_, err = m.Expire(ctx, sure(m.Offered(ctx, 7)))
		require.ErrorIs(t, err, tripfsm.ErrOfferOpen)
		sure(tx.ExecContext(ctx, `INSERT INTO notes VALUES (2)`))
		require.NoError(t, commit())

		require.Equal(t, 2, rowCount(t, store, "notes"))
		require.Equal(t, tripfsm.Accepted, sure(outside.Get(ctx, 1)).State)
		require.Len(t, sure(outside.History(ctx, 2)), 2)
		require.Equal(t, 5, rowCount(t, store, "gathuni_outbox"))
	})
}

func TestAFailedChangeLeavesNothingInTheCallersTransaction(t *testing.T) {
	eachTx(t, func(t *testing.T, store *sqlstore.Store, begin beginFunc) {
		trips := sure(store.Trips(t.Context()))
		sure(store.DB().Exec(`ALTER TABLE gathuni_outbox RENAME TO elsewhere`))
		tx, commit := begin()
		_, err := trips.In(tx).Request(t.Context(), tripfsm.Request{TripID: 1, RiderID: 1})
		require.ErrorContains(t, err, "gathuni_outbox")
		require.NoError(t, commit())
		require.Zero(t, rowCount(t, store, "gathuni_trips"))
	})
}

// A brokenTx loses its connection just before it would undo a refused change.
type brokenTx struct{ *sql.Tx }

func (tx brokenTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if strings.HasPrefix(query, "ROLLBACK TO") {
		return nil, sql.ErrConnDone
	}
	return tx.Tx.ExecContext(ctx, query, args...)
}

func TestABrokenTransactionIsNotReportedAsAConflict(t *testing.T) {
	store, ctx := backend{sqlstore.SQLite}.open(t), t.Context()
	trips := sure(store.Trips(ctx))
	err := store.Tx(ctx, func(tx *sql.Tx) error {
		m := trips.In(brokenTx{tx})
		sure(m.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1}))
		_, err := m.Request(ctx, tripfsm.Request{TripID: 2, RiderID: 1})
		return err
	})
	require.ErrorIs(t, err, sql.ErrConnDone)
	require.NotErrorIs(t, err, tripfsm.ErrRiderBusy)
}

func TestRacingTransactionsEachCommitAndOneGetsTheDriver(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		const racers = 6
		store, ctx := b.open(t), t.Context()
		trips, outside := sure(store.Trips(ctx)), machineOn(t, store)
		sure(store.DB().Exec(`CREATE TABLE notes (n INTEGER)`))
		for id := int64(1); id <= racers; id++ {
			sure(outside.Offer(ctx, sure(outside.Request(ctx, tripfsm.Request{TripID: id, RiderID: id})), 7, time.Hour, ""))
		}
		var changes atomic.Int64
		var wg sync.WaitGroup
		for i := range int64(2 * racers) { // each accept is sent twice
			wg.Go(func() {
				assert.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error {
					m := trips.In(tx)
					if _, err := m.Accept(ctx, 1+i/2, 7); err != nil {
						assert.ErrorIs(t, err, tripfsm.ErrDriverBusy)
					}
					changes.Add(m.Stats().Changes)
					_, err := tx.ExecContext(ctx, `INSERT INTO notes VALUES (1)`)
					return err
				}))
			})
		}
		wg.Wait()
		require.EqualValues(t, 1, changes.Load())
		require.Equal(t, 2*racers, rowCount(t, store, "notes"))
	})
}
