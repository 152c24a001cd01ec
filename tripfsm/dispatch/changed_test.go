package dispatch_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

func TestAbortFreesRiderDriverAndLease(t *testing.T) {
	for taken := range 4 {
		inWorld(t, func(t *testing.T, w *world) {
			w.park(100)
			n := w.node(&dispatch.Options{Poll: time.Minute}).run()
			n.ask(1)
			// These bypass the dispatcher, so the lease is still held in every state.
			steps := []func(context.Context, int64, int64) (tripfsm.Trip, error){w.trips.Accept, w.trips.Arrive, w.trips.Start}
			for _, step := range steps[:taken] {
				must(step(t.Context(), 1, 1))
			}
			n.ask(2)
			require.Zero(t, w.offeredTo(2))

			must(n.Abort(t.Context(), 1, "no signal"))
			pass(moment)
			require.EqualValues(t, 1, w.offeredTo(2))
			must(n.Abort(t.Context(), 1, "no signal"))
			require.True(t, w.leased(1), "a resend leaves the next trip's lease alone")

			again := request(3)
			again.RiderID = 1
			must(n.Request(t.Context(), again))
		})
	}
}

func TestChangedFollowsActionsThatBypassTheDispatcher(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		ctx := t.Context()
		w.park(100)
		n := w.node(&dispatch.Options{Poll: time.Minute}).run()
		pass(moment)
		n.Changed(ctx, tripfsm.Trip{}) // the result of a refusal
		n.Changed(ctx, must(w.trips.Request(ctx, request(1))))
		pass(moment)
		require.EqualValues(t, 1, w.offeredTo(1))
		n.Changed(ctx, w.trip(1))
		require.True(t, w.leased(1), "the offer is still open")

		pass(time.Millisecond)
		n.Changed(ctx, must(w.trips.Accept(ctx, 1, 1)))
		require.False(t, w.leased(1))

		n.ask(2)
		must(w.trips.Arrive(ctx, 1, 1))
		must(w.trips.Start(ctx, 1, 1))
		n.Changed(ctx, must(w.trips.Settle(ctx, 1, 1, 450)))
		pass(moment)
		require.EqualValues(t, 1, w.offeredTo(2))
	})
}
