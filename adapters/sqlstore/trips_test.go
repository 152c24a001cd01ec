package sqlstore_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/tripfsm"
)

func TestTripsContract(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		storetest.TripStore(t, func(t *testing.T, to events.Publisher) tripfsm.Store {
			store := b.open(t)
			runRelay(t, sure(store.Outbox(t.Context())), to, nil)
			return sure(store.Trips(t.Context()))
		})
	})
}

func machineOn(t *testing.T, store *sqlstore.Store) *tripfsm.Machine {
	return sure(tripfsm.New(sure(store.Trips(t.Context())), nil))
}

func TestAnAcceptThatWaitsPastItsDeadlineFails(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		m := machineOn(t, store)
		trip := sure(m.Offer(ctx, sure(m.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1})), 7, 200*time.Millisecond, ""))
		accepted := make(chan error, 1)
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error {
			sure(tx.Exec(`UPDATE gathuni_trips SET fare = fare`))
			go func() {
				_, err := m.Accept(ctx, 1, 7)
				accepted <- err
			}()
			eventually(t, func() bool { return !trip.Offer.Live(sure(m.Now(ctx))) })
			return nil
		}))
		require.ErrorIs(t, <-accepted, tripfsm.ErrNoOffer)
	})
}

func TestATripDoesNotChangeWithoutItsEvent(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		m := machineOn(t, store)
		trip := sure(m.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1}))
		sure(store.DB().Exec(`DROP TABLE gathuni_outbox`))
		_, err := m.Cancel(ctx, 1, 1)
		require.ErrorContains(t, err, "gathuni_outbox")
		require.Equal(t, trip, sure(m.Get(ctx, 1)))
		require.Len(t, sure(m.History(ctx, 1)), 1)
	})
}

func TestALostCommitIsResentWithNoSecondEvent(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		store, proxy := behindProxy(t)
		m, ctx := machineOn(t, store), t.Context()
		steps := []func() (tripfsm.Trip, error){
			func() (tripfsm.Trip, error) { return m.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1}) },
			func() (tripfsm.Trip, error) { return m.Offer(ctx, tripfsm.Trip{ID: 1, Version: 1}, 7, time.Hour, "") },
			func() (tripfsm.Trip, error) { return m.Accept(ctx, 1, 7) },
			func() (tripfsm.Trip, error) { return m.Cancel(ctx, 1, 1) },
		}
		for i, step := range steps {
			proxy.LoseReply(commitMessage)
			_, err := step()
			require.Error(t, err)
			require.NotErrorIs(t, err, tripfsm.ErrConflict)
			require.EqualValues(t, i+1, sure(step()).Version)
		}
		require.Equal(t, tripfsm.Stats{Resends: 4}, m.Stats())
		require.Equal(t, map[string]int64{tripfsm.Topic: 4}, sure(sure(store.Outbox(ctx)).Pending(ctx)))
	})
}

func TestUnderwayPagesByDriver(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		m, trips := machineOn(t, store), sure(store.Trips(ctx))
		for id := int64(1); id <= 4; id++ {
			sure(m.Offer(ctx, sure(m.Request(ctx, tripfsm.Request{TripID: id, RiderID: id})), 10-id, time.Minute, ""))
		}
		first, second := sure(m.Accept(ctx, 2, 8)), sure(m.Accept(ctx, 1, 9))
		sure(m.Accept(ctx, 3, 7))
		sure(m.Cancel(ctx, 3, 3))
		require.Equal(t, []tripfsm.Trip{first}, sure(trips.Underway(ctx, 0, 1)))
		require.Equal(t, []tripfsm.Trip{second}, sure(trips.Underway(ctx, 8, 5)))
	})
}
