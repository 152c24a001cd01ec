package storetest

import (
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
)

// These cases cover a trip's own data, its final fare, and its end by an operator.

func (s tripSuite) carriesData() {
	for i, data := range []string{"", "007", "1e3", "a\r\n\t'\"\\", strings.Repeat("<", tripfsm.MaxDataBytes)} {
		r := tripRequest(tripBase+int64(i), tripBase+int64(i))
		r.Data = data
		trip := s.ok(s.m.Request(s.ctx, r))
		require.Equal(s.t, data, trip.Data)
		call(s.store.Matching(s.ctx, r.TripID-1, 1)).is(s.t, []tripfsm.Trip{trip})
		call(s.m.Request(s.ctx, r)).is(s.t, trip)

		r.Data = "other"
		call(s.m.Request(s.ctx, r)).fails(s.t, tripfsm.ErrExists)
		require.Equal(s.t, data, s.ok(s.m.Cancel(s.ctx, r.TripID, r.RiderID)).Data)
		for _, change := range s.history(r.TripID) {
			require.Equal(s.t, data, change.Data)
		}
	}
}

// onTrip makes a trip whose rider has the trip's id, and starts it.
func (s tripSuite) onTrip(id, driverID int64) {
	s.offered(id, driverID)
	s.ok(s.m.Accept(s.ctx, id, driverID))
	s.ok(s.m.Arrive(s.ctx, id, driverID))
	s.ok(s.m.Start(s.ctx, id, driverID))
}

func (s tripSuite) settlesOnce() {
	driver := tripBase + 9
	for i, fare := range []int64{0, 450, tripfsm.MaxFare} {
		id := tripBase + int64(i)
		s.onTrip(id, driver)
		call(s.m.Settle(s.ctx, id, driver, -1)).fails(s.t, tripfsm.ErrInvalid)
		call(s.m.Settle(s.ctx, id, driver, tripfsm.MaxFare+1)).fails(s.t, tripfsm.ErrInvalid)
		call(s.m.Settle(s.ctx, id, driver+1, fare)).fails(s.t, tripfsm.ErrNotYours)

		trip := s.ok(s.m.Settle(s.ctx, id, driver, fare))
		require.Equal(s.t, tripfsm.Completed, trip.State)
		require.Equal(s.t, fare, trip.Fare)
		call(s.store.Get(s.ctx, id)).is(s.t, trip)
		call(s.m.Settle(s.ctx, id, driver, fare)).is(s.t, trip)
		call(s.m.Complete(s.ctx, id, driver)).is(s.t, trip)
		call(s.m.Settle(s.ctx, id, driver, 451)).fails(s.t, tripfsm.ErrWrongState)

		// A late request is still judged by the fare that it asked for.
		r := tripRequest(id, id)
		call(s.m.Request(s.ctx, r)).is(s.t, trip)
		var fares []int64
		for _, change := range s.history(id) {
			fares = append(fares, change.Fare)
		}
		require.Equal(s.t, []int64{r.Fare, r.Fare, r.Fare, r.Fare, r.Fare, fare}, fares)
		r.Fare = 450
		call(s.m.Request(s.ctx, r)).fails(s.t, tripfsm.ErrExists)
	}
}

func (s tripSuite) racingFares() {
	id, driver := tripBase+1, tripBase+9
	s.onTrip(id, driver)
	errs := make([]error, 6)
	fareOf := func(racer int) int64 { return int64(racer % 3) } // each fare is sent twice
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { _, errs[i] = s.m.Settle(s.ctx, id, driver, fareOf(i)) })
	}
	wg.Wait()
	settled := s.ok(s.store.Get(s.ctx, id)).Fare
	for i, err := range errs {
		if fareOf(i) == settled {
			require.NoError(s.t, err)
		} else {
			require.ErrorIs(s.t, err, tripfsm.ErrWrongState)
		}
	}
	require.Len(s.t, s.history(id), 6)
}

func (s tripSuite) abortEndsAnyActiveTrip() {
	// Every trip has the same rider and driver, so each abort must free both.
	rider, driver := tripBase+8, tripBase+9
	var trip tripfsm.Trip
	steps := []func() (tripfsm.Trip, error){
		func() (tripfsm.Trip, error) { return s.m.Offer(s.ctx, trip, driver, time.Hour, "") },
		func() (tripfsm.Trip, error) { return s.m.Accept(s.ctx, trip.ID, driver) },
		func() (tripfsm.Trip, error) { return s.m.Arrive(s.ctx, trip.ID, driver) },
		func() (tripfsm.Trip, error) { return s.m.Start(s.ctx, trip.ID, driver) },
	}
	for taken := range len(steps) + 1 {
		trip = s.ok(s.m.Request(s.ctx, tripRequest(tripBase+int64(taken), rider)))
		for _, step := range steps[:taken] {
			trip = s.ok(step())
		}
		aborted := s.ok(s.m.Abort(s.ctx, trip.ID, "no signal"))
		require.Equal(s.t, tripfsm.Cancelled, aborted.State)
		require.Equal(s.t, "no signal", aborted.Reason)
		call(s.store.Get(s.ctx, trip.ID)).is(s.t, aborted)
		call(s.m.Abort(s.ctx, trip.ID, "another operator")).is(s.t, aborted)
		call(s.store.Active(s.ctx, tripfsm.Rider, rider)).fails(s.t, tripfsm.ErrNotFound)
		call(s.store.Offered(s.ctx, driver)).fails(s.t, tripfsm.ErrNotFound)
		call(s.store.Busy(s.ctx, []int64{driver})).is(s.t, []bool{false})

		history := s.history(trip.ID)
		require.Len(s.t, history, taken+2)
		require.Equal(s.t, tripfsm.ActionAbort, history[taken+1].Action)
		require.Equal(s.t, "no signal", history[taken+1].Reason)
	}
	call(s.m.Settle(s.ctx, trip.ID, driver, 1)).fails(s.t, tripfsm.ErrWrongState)

	done := tripBase + 7
	s.onTrip(done, driver)
	s.ok(s.m.Complete(s.ctx, done, driver))
	call(s.m.Abort(s.ctx, done, "too late")).fails(s.t, tripfsm.ErrWrongState)
	call(s.m.Abort(s.ctx, tripBase+99, "no such trip")).fails(s.t, tripfsm.ErrNotFound)
}
