package dispatch_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

func TestTheFastestBeatsTheNearest(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(297, 845)
		w.eta = func(m int) time.Duration { return map[int]time.Duration{297: 9 * time.Minute, 845: 3 * time.Minute}[m] }
		w.node(nil).run().ask(1)
		require.EqualValues(t, 2, w.offeredTo(1))
		require.Equal(t, "ETA 3m0s from 845 m away, the fastest of 2 free drivers weighed within 2.0 km; "+
			"a nearer one, 297 m away, would take 9m0s", w.trip(1).Reason)
		require.True(t, w.leased(2))
		require.False(t, w.leased(1))
	})
}

func TestOffersMoveOnWidenAndEnd(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100, 200, 3000, 9000)
		n := w.node(nil).run()
		n.ask(1)
		must(n.Decline(t.Context(), 1, 1))
		require.False(t, w.leased(1))
		pass(moment)
		require.EqualValues(t, 2, w.offeredTo(1))

		pass(time.Until(w.trip(1).Offer.Deadline) - time.Millisecond)
		require.EqualValues(t, 2, w.offeredTo(1))
		pass(moment)
		require.EqualValues(t, 3, w.offeredTo(1))
		require.False(t, w.leased(2))
		require.Contains(t, w.trip(1).Reason, "within 4.0 km; 2 asked before")

		pass(80 * time.Second)
		require.Equal(t, tripfsm.NoDriver, w.trip(1).State)
		require.Equal(t, "no driver took the trip; 3 asked", w.trip(1).Reason)
		require.Equal(t, dispatch.Stats{Offers: 3, Expired: 2, NoDriver: 1}, n.Stats())
	})
}

func TestALateDriverGetsAWholeOffer(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		n := w.node(nil).run()
		n.ask(1)
		pass(85 * time.Second)
		w.park(100)
		pass(14 * time.Second)
		require.Equal(t, tripfsm.Accepted, must(n.Accept(t.Context(), 1, 1)).State)
	})
}

func TestUnusableDriversFillNoPlaces(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		ctx := t.Context()
		var meters []float64
		for i := range 122 {
			meters = append(meters, float64(i+1))
		}
		w.park(meters...)
		w.eta = func(m int) time.Duration {
			if m > 60 && m <= 90 {
				return -1
			}
			return time.Duration(1000-m) * time.Second
		}
		trip := must(w.trips.Request(ctx, request(1)))
		for id := int64(1); id <= 30; id++ {
			must(w.trips.Offer(ctx, trip, id, time.Second, ""))
			trip = must(w.trips.Decline(ctx, 1, id))
			must(w.trips.Offer(ctx, must(w.trips.Request(ctx, request(100+id))), 30+id, time.Second, ""))
			must(w.trips.Accept(ctx, 100+id, 30+id))
			must(w.leases.Acquire(ctx, 90+id, "another trip", time.Minute))
		}
		w.node(&dispatch.Options{Candidates: 2}).run()
		pass(moment)
		require.EqualValues(t, 122, w.offeredTo(1))
		require.Contains(t, w.trip(1).Reason, "fastest of 2")
	})
}

func TestAnyInstanceFreesTheDriverAtOnce(t *testing.T) {
	type action func(*dispatch.Dispatcher, context.Context, int64, int64) (tripfsm.Trip, error)
	accept, cancel := (*dispatch.Dispatcher).Accept, (*dispatch.Dispatcher).Cancel
	for name, actions := range map[string][]action{
		"decline":           {(*dispatch.Dispatcher).Decline},
		"cancel":            {cancel},
		"accept and cancel": {accept, cancel},
		"withdraw":          {accept, (*dispatch.Dispatcher).Withdraw},
	} {
		// The offer is made early or late in the trip's life, and answered early or late in its own.
		for _, waits := range [][2]time.Duration{{0, 0}, {0, 12}, {10, 12}, {47, 3}} {
			t.Run(name, func(t *testing.T) {
				inWorld(t, func(t *testing.T, w *world) {
					maker := w.node(nil).run()
					maker.ask(1)
					pass(waits[0] * time.Second)
					w.park(100)
					pass((1 + waits[1]) * time.Second)
					require.NoError(t, maker.stop())
					other := w.node(nil).run()
					other.ask(2)
					require.Zero(t, w.offeredTo(2))
					for _, act := range actions {
						must(act(other.Dispatcher, t.Context(), 1, 1))
					}
					pass(moment)
					require.EqualValues(t, 1, w.offeredTo(2))

					must(actions[len(actions)-1](other.Dispatcher, t.Context(), 1, 1))
					_, _ = actions[0](other.Dispatcher, t.Context(), 1, 1) // refused after a withdrawal
					require.True(t, w.leased(1), "a resend released the next trip's lease")
				})
			})
		}
	}
}

func TestADriverIsFreeWhenTheTripEnds(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100)
		n := w.node(nil).run()
		n.ask(1)
		must(n.Accept(t.Context(), 1, 1))
		must(w.trips.Arrive(t.Context(), 1, 1))
		must(w.trips.Start(t.Context(), 1, 1))
		must(w.trips.Complete(t.Context(), 1, 1))
		n.ask(2)
		require.EqualValues(t, 1, w.offeredTo(2))
	})
}

func TestAStrangerReleasesNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100)
		n := w.node(nil).run()
		n.ask(1)
		_, err := n.Cancel(t.Context(), 1, 99)
		require.ErrorIs(t, err, tripfsm.ErrNotYours)
		require.True(t, w.leased(1))
	})
}

func TestEveryPageOfTripsIsMatched(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const trips = 1100
		for id := range int64(trips) {
			must(w.trips.Request(t.Context(), request(id+1)))
		}
		n := w.node(&dispatch.Options{Timeout: time.Second, Workers: 2}).run()
		pass(3 * time.Second)
		require.EqualValues(t, trips, n.Stats().NoDriver)
		require.Equal(t, "no free driver was found within 8.0 km in 1s", w.trip(trips).Reason)
	})
}

func TestBadSettings(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		for _, o := range []dispatch.Options{
			{OfferTime: time.Microsecond}, {OfferTime: dispatch.MaxWait + 1}, {Timeout: -1}, {Poll: -1}, {CallTimeout: -1},
			{Candidates: dispatch.MaxCandidates + 1}, {Workers: -1},
			{Radii: []float64{0}}, {Radii: []float64{2, 1}}, {Radii: []float64{math.NaN()}},
		} {
			_, err := dispatch.New(w.trips, w.index.Store(), w.leases, dispatch.StraightLine{}, &o)
			require.ErrorIs(t, err, dispatch.ErrInvalid, "%+v", o)
		}
		_, err := dispatch.New(w.trips, w.index.Store(), w.leases, nil, nil)
		require.ErrorIs(t, err, dispatch.ErrInvalid)
	})
}

func TestStraightLine(t *testing.T) {
	etas, err := dispatch.StraightLine{MetersPerSecond: 10}.ETAs(t.Context(), []time.Duration{1}, []geo.Point{north(500)}, pickup)
	require.NoError(t, err)
	require.InDeltaSlice(t, []time.Duration{1, 50 * time.Second}, etas, 1000)
	_, err = dispatch.StraightLine{MetersPerSecond: -1}.ETAs(t.Context(), nil, nil, pickup)
	require.ErrorIs(t, err, dispatch.ErrInvalid)
	_, err = dispatch.StraightLine{}.ETAs(t.Context(), nil, []geo.Point{{Lat: 91}}, pickup)
	require.ErrorIs(t, err, dispatch.ErrInvalid)
}
