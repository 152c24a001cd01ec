package trips_test

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/tripfsm"
)

// usualTrips guards each change only by the state of the trip's own row.
type usualTrips struct {
	tripfsm.Store
	db *sql.DB
}

func (l usualTrips) Commit(ctx context.Context, w tripfsm.Write) (tripfsm.Trip, error) {
	trip, _, err := w.Apply(time.Now())
	if err == nil {
		err = l.db.QueryRowContext(ctx, `UPDATE lesson SET status = $1, driver = $2 WHERE id = $3 AND status = $4 RETURNING id`,
			trip.State.String(), trip.DriverID, trip.ID, w.Old.State.String()).Scan(&trip.ID)
	}
	return trip, err
}

// acceptBoth has one driver accept two trips at once.
func acceptBoth(t *testing.T, store tripfsm.Store) (bookings, porcupine error) {
	r, ctx := &round{store: store}, t.Context()
	var trips [2]tripfsm.Trip
	for i := range trips {
		id := int64(i + 1)
		trip, _ := r.commit(ctx, tripfsm.Write{Old: tripfsm.Trip{ID: id, RiderID: id}, Action: tripfsm.ActionRequest, UserID: id})
		trips[i], _ = r.commit(ctx, tripfsm.Write{Old: trip, Action: tripfsm.ActionOffer, UserID: 7, OfferFor: time.Hour})
	}
	var wg sync.WaitGroup
	for i := range trips {
		wg.Go(func() {
			trips[i], _ = r.commit(ctx, tripfsm.Write{Old: trips[i], Action: tripfsm.ActionAccept, UserID: 7})
		})
	}
	wg.Wait()
	require.Zero(t, r.unknown.Load())
	told := check.Histories{}
	for _, trip := range trips {
		told[trip.ID] = []tripfsm.Change{{To: trip.State, DriverID: trip.DriverID}}
	}
	return check.Bookings(told), linearizable(&r.history, tripModel)
}

func TestRecipeConditionalUpdateDoubleBooks(t *testing.T) {
	store := sharedSQL(t)
	require.NoError(t, errors.Join(acceptBoth(t, must(store.Trips(t.Context())))))

	must(store.DB().ExecContext(t.Context(), `CREATE TABLE lesson AS SELECT id, 'NONE' AS status, 0 AS driver FROM generate_series(1, 2) id`))
	bookings, porcupine := acceptBoth(t, usualTrips{db: store.DB()})
	require.ErrorContains(t, bookings, "driver 7 had trips 1 and 2")
	require.ErrorContains(t, porcupine, "Illegal")
}

// A memoryMatcher knows only of the trips that were requested through it.
type memoryMatcher struct {
	*tripfsm.Machine
	queue []tripfsm.Trip
}

func (m *memoryMatcher) request(ctx context.Context, id int64) {
	m.queue = append(m.queue, must(m.Request(ctx, tripfsm.Request{TripID: id, RiderID: id})))
}

func (m *memoryMatcher) drain(ctx context.Context) {
	for _, trip := range m.queue {
		must(m.GiveUp(ctx, trip, "no driver"))
	}
}

func TestRecipeMatcherInMemoryStrandsATrip(t *testing.T) {
	store, ctx := sharedSQL(t), t.Context()
	trips := must(store.Trips(ctx))
	m := must(tripfsm.New(trips, nil))
	matched := func() error { return check.Matched(must(histories(ctx, store, trips))) }

	crashed, restarted := &memoryMatcher{Machine: m}, &memoryMatcher{Machine: m}
	crashed.request(ctx, 1)
	restarted.request(ctx, 2)
	restarted.drain(ctx)
	require.ErrorContains(t, matched(), "1 left in MATCHING: trip 1")

	background(t, newDispatcher(m).Run)
	settle(t, matched)
}

// completedTrip leaves the events of one whole trip in a new outbox.
func completedTrip(t *testing.T) (*sqlstore.Store, books, check.Histories) {
	store, ctx := sharedSQL(t), t.Context()
	trips := must(store.Trips(ctx))
	m := must(tripfsm.New(trips, nil))
	must(m.Offer(ctx, must(m.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1, Fare: 32000})), 7, time.Hour, ""))
	for _, step := range []func(context.Context, int64, int64) (tripfsm.Trip, error){m.Accept, m.Arrive, m.Start, m.Complete} {
		must(step(ctx, 1, 7))
	}
	return store, newBooks(t, store), must(histories(ctx, store, trips))
}

func TestRecipePlainConsumerChargesTwice(t *testing.T) {
	redeliver := func(handler func(*sqlstore.Store, books) events.Handler) error {
		store, book, all := completedTrip(t)
		h := handler(store, book)
		var lost atomic.Bool
		relayTo(t, store, func(ctx context.Context, e events.Event) error {
			err := h(ctx, e)
			if err == nil && e.Type == "trip.completed" && !lost.Swap(true) {
				return errors.New("the acknowledgement was lost")
			}
			return err
		})
		settle(t, func() error { return drained(t.Context(), store) })
		charges, _ := book.read(t)
		return check.ChargedOnce(all, charges)
	}
	require.NoError(t, redeliver(func(store *sqlstore.Store, book books) events.Handler {
		return must(store.Handled(t.Context())).Handler("books", book.enter)
	}))
	require.ErrorContains(t, redeliver(func(store *sqlstore.Store, book books) events.Handler {
		return func(ctx context.Context, e events.Event) error {
			return store.Tx(ctx, func(tx *sql.Tx) error { return book.enter(ctx, tx, e) })
		}
	}), "charged [32000 32000")
}

func TestRecipeTwoRelaysReorderATrip(t *testing.T) {
	store, book, all := completedTrip(t)
	ctx := t.Context()
	handle := must(store.Handled(ctx)).Handler("books", book.enter)
	// relay takes the oldest row that no other relay has, stalls, and publishes it.
	relay := func(stall func()) {
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error {
			e := events.Event{Topic: tripfsm.Topic, Key: "1", Time: time.Now()}
			require.NoError(t, tx.QueryRowContext(ctx, `DELETE FROM gathuni_outbox
				WHERE seq = (SELECT seq FROM gathuni_outbox ORDER BY seq LIMIT 1 FOR UPDATE SKIP LOCKED)
				RETURNING event_id, event_type, data`).Scan(&e.ID, &e.Type, (*[]byte)(&e.Data)))
			stall()
			return handle(ctx, e)
		}))
	}
	for range len(all[1]) / 2 {
		relay(func() { relay(func() {}) })
	}
	_, applied := book.read(t)
	require.ErrorContains(t, check.InOrder(all, applied), "took [2 1 4 3 6 5]")
}
