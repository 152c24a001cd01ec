package tripfsm_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
)

func TestAbandonTakesTheDriversStep(t *testing.T) {
	for _, c := range []struct {
		steps        int
		fare, billed int64
		action       tripfsm.Action
		state        tripfsm.State
	}{
		{0, 100, 57600, tripfsm.ActionDecline, tripfsm.Matching},
		{1, 100, 57600, tripfsm.ActionWithdraw, tripfsm.Matching},
		{2, 100, 57600, tripfsm.ActionWithdraw, tripfsm.Matching},
		{3, 100, 100, tripfsm.ActionComplete, tripfsm.Completed},
		{3, 0, 57600, tripfsm.ActionAbort, tripfsm.Cancelled},
	} {
		f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
		seen := f.offered(trip, trisha, rafiq)
		for _, step := range []action{f.Accept, f.Arrive, f.Start}[:c.steps] {
			seen = f.ok(step(ctx, trip, rafiq))
		}
		require.ErrorIs(t, errOf(f.Abandon(ctx, seen, c.fare, " ")), tripfsm.ErrInvalid)

		after := f.ok(f.Abandon(ctx, seen, c.fare, "gone"))
		require.Equal(t, after, f.ok(f.Abandon(ctx, seen, c.fare, "gone")), "a resend")
		require.Equal(t, c.state, after.State)
		require.Equal(t, c.billed, after.Fare)
		require.Equal(t, c.state.Final(), after.Reason == "gone")
		history := f.history(trip)
		require.Len(t, history, int(seen.Version)+1)
		last := history[len(history)-1]
		require.Equal(t, []any{c.action, rafiq, "gone"}, []any{last.Action, last.DriverID, last.Reason})
	}
}

func TestAbandonLosesToTheDriver(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	seen := f.offered(trip, trisha, rafiq)
	for _, step := range []action{f.Accept, f.Arrive, f.Start, f.Complete} {
		next := f.ok(step(ctx, trip, rafiq))
		f.conflict(errOf(f.Abandon(ctx, seen, 100, "gone")), tripfsm.ErrStale, next.State)
		seen = next
	}
	f.conflict(errOf(f.Abandon(ctx, seen, 100, "gone")), tripfsm.ErrWrongState, tripfsm.Completed)
	waiting := f.ok(f.Request(ctx, request(trip+1, trisha)))
	f.conflict(errOf(f.Abandon(ctx, waiting, 0, "gone")), tripfsm.ErrNoOffer, tripfsm.Matching)
}
