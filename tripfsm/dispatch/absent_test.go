package dispatch_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

const silence = 20 * time.Second

// hold gives trip 1 to driver 1, who takes that many steps. Driver 2 is farther away.
func hold(w *world, steps int) *node {
	w.park(100, 500)
	n := w.node(&dispatch.Options{Silence: silence, OfferTime: time.Hour}).run()
	n.ask(1)
	for _, step := range []func(context.Context, int64, int64) (tripfsm.Trip, error){n.Accept, w.trips.Arrive, w.trips.Start}[:steps] {
		must(step(w.t.Context(), 1, 1))
	}
	return n
}

// leavings are the two ways for driver 1 to go. Each takes the silence that is allowed.
var leavings = map[string]func(n *node, allowed time.Duration){
	"offline": func(n *node, _ time.Duration) {
		for range 2 {
			require.NoError(n.w.t, n.Offline(n.w.t.Context(), 1))
		}
		_, indexed := n.w.index.Get(1)
		require.False(n.w.t, indexed)
		pass(moment)
	},
	"silent": func(n *node, allowed time.Duration) {
		before := n.w.trip(1)
		pass(allowed)
		require.Equal(n.w.t, before, n.w.trip(1), "too soon")
		pass(silence/4 + moment)
	},
}

func TestATripIsMatchedAgainWhenItsDriverIsGone(t *testing.T) {
	for name, leave := range leavings {
		for steps := range 3 {
			t.Run(name, func(t *testing.T) {
				inWorld(t, func(t *testing.T, w *world) {
					n := hold(w, steps)
					leave(n, silence)
					require.EqualValues(t, 2, w.offeredTo(1))
					require.False(t, w.leased(1))
					require.EqualValues(t, 1, n.Stats().Abandoned)
				})
			})
		}
	}
}

func TestATripUnderWayEndsAtTheFareSoFar(t *testing.T) {
	for name, leave := range leavings {
		for _, c := range []struct {
			meters float64 // of 3,000
			down   string
			state  tripfsm.State
			fare   int64
		}{
			{100, "", tripfsm.Cancelled, 32000},
			{-900, "", tripfsm.Cancelled, 32000},
			{1500, "", tripfsm.Completed, 25600}, // the second half is quicker
			{1500, "eta", tripfsm.Completed, 16000},
			{2990, "", tripfsm.Completed, 32000},
		} {
			t.Run(name, func(t *testing.T) {
				inWorld(t, func(t *testing.T, w *world) {
					n := hold(w, 3).set(failing(c.down))
					w.eta = func(meters int) time.Duration {
						return map[int]time.Duration{0: 400, 100: 390, 900: 500, 1500: 80}[meters] * time.Second
					}
					require.NoError(t, w.index.Set(1, north(c.meters), time.Now()))
					leave(n, dispatch.OnTripSilences*silence)
					trip := w.trip(1)
					require.Equal(t, []any{c.state, c.fare, dispatch.DriverGone}, []any{trip.State, trip.Fare, trip.Reason})
				})
			})
		}
	}
}

func TestADriverWhoReportsOrCannotKeepsTheTrip(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		n := hold(w, 1)
		for range 10 {
			pass(silence - time.Second)
			require.NoError(t, w.index.Set(1, north(100), time.Now()))
		}
		pass(silence - time.Second)
		must(w.trips.Arrive(t.Context(), 1, 1))
		pass(silence - time.Second)

		n.set(failing("position"))
		require.ErrorIs(t, n.Offline(t.Context(), 1), errDown)
		pass(10 * silence)
		n.set(failing("nothing"))
		pass(silence / 2)

		require.NoError(t, n.stop())
		w.node(nil).run() // with no Silence
		pass(10 * silence)
		w.node(&dispatch.Options{Silence: silence}).run()
		pass(silence)
		require.Equal(t, tripfsm.Arrived, w.trip(1).State)
	})
}
