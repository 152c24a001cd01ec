package storetest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
)

// TripStore tests a [tripfsm.Store]. Open returns an empty store that publishes
// its events to the given publisher, and keeps any relay running until t ends.
func TripStore(t *testing.T, open func(t *testing.T, to events.Publisher) tripfsm.Store) {
	for _, c := range []struct {
		name string
		test func(tripSuite)
	}{
		{"KeepsWhatApplyMakes", tripSuite.keepsWhatApplyMakes},
		{"RefusalsChangeNothing", tripSuite.refusalsChangeNothing},
		{"BadArguments", tripSuite.badArguments},
		{"EndedContext", tripSuite.endedContext},
		{"ResendsAfterAWithdrawal", tripSuite.resendsAfterAWithdrawal},
		{"CarriesData", tripSuite.carriesData},
		{"SettlesOnce", tripSuite.settlesOnce},
		{"RacingFares", tripSuite.racingFares},
		{"AbortEndsAnyActiveTrip", tripSuite.abortEndsAnyActiveTrip},
		{"Lookups", tripSuite.lookups},
		{"OfferEndsAtItsDeadline", tripSuite.offerEndsAtItsDeadline},
		{"OneDriverAcceptsTwoTrips", tripSuite.oneDriverAcceptsTwoTrips},
		{"OneRiderRequestsManyTrips", tripSuite.oneRiderRequestsManyTrips},
		{"RacingResendsMakeOneEvent", tripSuite.racingResendsMakeOneEvent},
	} {
		t.Run(c.name, func(t *testing.T) {
			log := &tripLog{}
			store := open(t, log)
			m, err := tripfsm.New(store, nil)
			require.NoError(t, err)
			c.test(tripSuite{t, t.Context(), store, m, log})
		})
	}
}

// tripBase is added to small numbers to make ids that a float cannot tell apart.
const tripBase int64 = 1 << 60

type tripSuite struct {
	t     *testing.T
	ctx   context.Context
	store tripfsm.Store
	m     *tripfsm.Machine
	log   *tripLog
}

// A tripLog keeps the published changes of each trip.
type tripLog struct {
	mu      sync.Mutex
	changes []tripfsm.Change
}

func (l *tripLog) Publish(_ context.Context, batch ...events.Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range batch {
		c, err := tripfsm.ParseEvent(e)
		if err != nil {
			return err
		}
		l.changes = append(l.changes, c)
	}
	return nil
}

func (l *tripLog) of(tripID int64) []tripfsm.Change {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.changes), func(c tripfsm.Change) bool { return c.TripID != tripID })
}

func tripRequest(tripID, riderID int64) tripfsm.Request {
	return tripfsm.Request{
		TripID: tripID, RiderID: riderID, Fare: tripfsm.MaxFare, Data: ` {"খাবার": "\u0000 <b> $1"} `,
		Pickup: geo.Point{Lat: 23.793712345678901, Lng: 90.4043}, Dropoff: geo.Point{Lat: -90, Lng: 1e-300},
	}
}

func (s tripSuite) ok(trip tripfsm.Trip, err error) tripfsm.Trip {
	s.t.Helper()
	require.NoError(s.t, err)
	return trip
}

func (tripSuite) err(_ tripfsm.Trip, err error) error { return err }

// offered makes a trip whose rider has the trip's id, and offers it for an hour.
func (s tripSuite) offered(id, driverID int64) tripfsm.Trip {
	s.t.Helper()
	return s.ok(s.m.Offer(s.ctx, s.ok(s.m.Request(s.ctx, tripRequest(id, id))), driverID, time.Hour, ""))
}

// history returns a trip's changes, after checking that its events are the same.
func (s tripSuite) history(id int64) []tripfsm.Change {
	s.t.Helper()
	history, err := s.store.History(s.ctx, id)
	require.NoError(s.t, err)
	require.Eventually(s.t, func() bool { return len(s.log.of(id)) >= len(history) }, time.Minute, time.Millisecond)
	require.Equal(s.t, history, s.log.of(id))
	return history
}

func (s tripSuite) keepsWhatApplyMakes() {
	r := tripRequest(tripBase+1, tripBase+2)
	trip := tripfsm.Trip{ID: r.TripID, RiderID: r.RiderID, Pickup: r.Pickup, Dropoff: r.Dropoff, Fare: r.Fare, Data: r.Data}
	first, second, third := tripBase+5, tripBase+4, tripBase+3
	var changes []tripfsm.Change
	for _, w := range []tripfsm.Write{
		{Action: tripfsm.ActionRequest, UserID: r.RiderID},
		{Action: tripfsm.ActionOffer, UserID: first, OfferFor: time.Hour, Reason: `কাছে '"\ $1 <b>`},
		{Action: tripfsm.ActionDecline, UserID: first},
		{Action: tripfsm.ActionOffer, UserID: second, OfferFor: time.Hour},
		{Action: tripfsm.ActionAccept, UserID: second},
		{Action: tripfsm.ActionWithdraw, UserID: second},
		{Action: tripfsm.ActionOffer, UserID: third, OfferFor: time.Hour, Reason: "007"},
		{Action: tripfsm.ActionAccept, UserID: third},
		{Action: tripfsm.ActionArrive, UserID: third},
		{Action: tripfsm.ActionStart, UserID: third},
		{Action: tripfsm.ActionComplete, UserID: third, FinalFare: new(int64(450))},
	} {
		w.Old = trip
		before, err := s.store.Now(s.ctx)
		require.NoError(s.t, err)
		trip = s.ok(s.store.Commit(s.ctx, w))
		require.WithinRange(s.t, trip.UpdatedAt, before.Truncate(time.Microsecond), before.Add(time.Minute))

		want, change, err := w.Apply(trip.UpdatedAt)
		require.NoError(s.t, err)
		changes = append(changes, change)
		require.Equal(s.t, want, trip)
		require.ErrorIs(s.t, s.err(s.store.Commit(s.ctx, w)), tripfsm.ErrStale, "a second run")
		require.Equal(s.t, want, s.ok(s.store.Get(s.ctx, trip.ID)))
	}
	trip.Asked[0] = 0
	require.Equal(s.t, []int64{first, second, third}, s.ok(s.store.Get(s.ctx, trip.ID)).Asked, "the store shares no slice")
	require.Equal(s.t, changes, s.history(trip.ID))
}

func (s tripSuite) refusalsChangeNothing() {
	id, driver := tripBase+1, tripBase+9
	trip := s.offered(id, driver)
	absent := trip
	absent.ID++
	require.ErrorIs(s.t, s.err(s.store.Commit(s.ctx, tripfsm.Write{Old: absent, Action: tripfsm.ActionAccept, UserID: driver})), tripfsm.ErrStale)
	require.ErrorIs(s.t, s.err(s.store.Commit(s.ctx, tripfsm.Write{Old: trip, Action: tripfsm.ActionAccept, UserID: driver + 1})), tripfsm.ErrNotYours)
	require.ErrorIs(s.t, s.err(s.m.Request(s.ctx, tripRequest(absent.ID, id))), tripfsm.ErrRiderBusy)
	cancelled, cancel := context.WithCancel(s.ctx)
	cancel()
	require.ErrorIs(s.t, s.err(s.store.Commit(cancelled, tripfsm.Write{Old: trip, Action: tripfsm.ActionAccept, UserID: driver})), context.Canceled)

	require.Equal(s.t, trip, s.ok(s.store.Get(s.ctx, id)))
	require.Len(s.t, s.history(id), 2)
	require.ErrorIs(s.t, s.err(s.store.Get(s.ctx, absent.ID)), tripfsm.ErrNotFound)
	_, err := s.store.History(s.ctx, absent.ID)
	require.ErrorIs(s.t, err, tripfsm.ErrNotFound)
	require.Empty(s.t, s.log.of(absent.ID))
}

func (s tripSuite) lookups() {
	driver := tripBase + 9
	c, a, b := s.offered(tripBase+3, driver), s.offered(tripBase+1, driver), s.offered(tripBase+2, driver)
	matching := func(after int64, limit int) []tripfsm.Trip {
		trips, err := s.store.Matching(s.ctx, after, limit)
		require.NoError(s.t, err)
		return trips
	}
	busy := func(ids ...int64) []bool {
		busy, err := s.store.Busy(s.ctx, ids)
		require.NoError(s.t, err)
		return busy
	}
	require.Equal(s.t, []tripfsm.Trip{a, b}, matching(0, 2))
	require.Equal(s.t, []tripfsm.Trip{c}, matching(b.ID, 2))
	require.Equal(s.t, a, s.ok(s.store.Offered(s.ctx, driver)))
	require.Equal(s.t, b, s.ok(s.store.Active(s.ctx, tripfsm.Rider, b.RiderID)))
	require.ErrorIs(s.t, s.err(s.store.Active(s.ctx, tripfsm.Driver, driver)), tripfsm.ErrNotFound, "an offer is not a trip")
	require.Empty(s.t, busy())

	a = s.ok(s.m.Accept(s.ctx, a.ID, driver))
	require.Equal(s.t, []tripfsm.Trip{b, c}, matching(0, 10))
	require.Equal(s.t, a, s.ok(s.store.Active(s.ctx, tripfsm.Driver, driver)))
	call(s.store.Underway(s.ctx, driver-1, 10)).is(s.t, []tripfsm.Trip{a})
	require.Empty(s.t, call(s.store.Underway(s.ctx, driver, 10)).ok(s.t))
	require.Equal(s.t, []bool{false, true, false, true}, busy(driver+1, driver, a.RiderID, driver))
	require.Equal(s.t, slices.Repeat([]bool{true}, tripfsm.MaxBatch), busy(slices.Repeat([]int64{driver}, tripfsm.MaxBatch)...))

	// The end of a trip frees both.
	s.ok(s.m.Cancel(s.ctx, a.ID, a.RiderID))
	require.Equal(s.t, []bool{false}, busy(driver))
	require.ErrorIs(s.t, s.err(s.store.Active(s.ctx, tripfsm.Rider, a.RiderID)), tripfsm.ErrNotFound)
	s.ok(s.m.Accept(s.ctx, b.ID, driver))
	s.ok(s.m.Request(s.ctx, tripRequest(tripBase+4, a.RiderID)))
}

func (s tripSuite) offerEndsAtItsDeadline() {
	id, driver := tripBase+1, tripBase+9
	trip := s.ok(s.m.Offer(s.ctx, s.ok(s.m.Request(s.ctx, tripRequest(id, id))), driver, time.Millisecond, ""))
	require.Eventually(s.t, func() bool {
		now, err := s.store.Now(s.ctx)
		return err == nil && !trip.Offer.Live(now)
	}, time.Minute, time.Millisecond)
	require.ErrorIs(s.t, s.err(s.store.Offered(s.ctx, driver)), tripfsm.ErrNotFound)
	require.ErrorIs(s.t, s.err(s.m.Accept(s.ctx, id, driver)), tripfsm.ErrNoOffer)
	trip = s.ok(s.m.Expire(s.ctx, trip))
	require.ErrorIs(s.t, s.err(s.m.Accept(s.ctx, id, driver)), tripfsm.ErrNoOffer)
	require.Equal(s.t, tripfsm.NoDriver, s.ok(s.m.GiveUp(s.ctx, trip, "nobody")).State)
	require.Len(s.t, s.history(id), 4)
}

func (s tripSuite) oneDriverAcceptsTwoTrips() {
	for round := range int64(25) {
		driver := tripBase + round
		trips := [2]tripfsm.Trip{s.offered(tripBase+2*round, driver), s.offered(tripBase+2*round+1, driver)}
		var errs [2]error
		var wg sync.WaitGroup
		for i, trip := range trips {
			wg.Go(func() { _, errs[i] = s.m.Accept(s.ctx, trip.ID, driver) })
		}
		wg.Wait()
		require.Contains(s.t, errs, nil)
		require.ErrorIs(s.t, cmp.Or(errs[:]...), tripfsm.ErrDriverBusy)
		require.Equal(s.t, 5, len(s.history(trips[0].ID))+len(s.history(trips[1].ID)))
	}
}

func (s tripSuite) oneRiderRequestsManyTrips() {
	for round := range int64(10) {
		errs := make([]error, 6)
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() { _, errs[i] = s.m.Request(s.ctx, tripRequest(tripBase+10*round+int64(i), tripBase+round)) })
		}
		wg.Wait()
		require.Equal(s.t, []error{nil}, slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, tripfsm.ErrRiderBusy) }))
	}
}

func (s tripSuite) racingResendsMakeOneEvent() {
	for id := tripBase; id < tripBase+5; id++ {
		var wg sync.WaitGroup
		for range 6 {
			wg.Go(func() {
				assert.NoError(s.t, s.err(s.m.Request(s.ctx, tripRequest(id, id))))
				assert.NoError(s.t, s.err(s.m.Offer(s.ctx, tripfsm.Trip{ID: id, Version: 1}, id, time.Hour, "")))
				assert.NoError(s.t, s.err(s.m.Accept(s.ctx, id, id)))
				assert.NoError(s.t, s.err(s.m.Arrive(s.ctx, id, id)))
			})
		}
		wg.Wait()
		require.Len(s.t, s.history(id), 4)
	}
}
