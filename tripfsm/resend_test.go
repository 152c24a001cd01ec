package tripfsm_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
)

// After each step of a trip that goes through four drivers, every step so far is resent.
func TestEveryResendTellsTheTruthHoweverLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
		type send = func() (tripfsm.Trip, error)
		at := func(version int64) tripfsm.Trip { return tripfsm.Trip{ID: trip, Version: version} }
		by := func(driver int64, act action) send {
			return func() (tripfsm.Trip, error) { return act(ctx, trip, driver) }
		}
		offer := func(version, driver int64, d time.Duration) send {
			return func() (tripfsm.Trip, error) {
				return f.Offer(ctx, at(version), driver, d, "সবচেয়ে কাছে")
			}
		}
		steps := []struct {
			send     send
			leaves   bool  // the driver leaves the trip, and sees no later version
			undoneAt int64 // the version from which a resend is refused
			cause    error
		}{
			{send: func() (tripfsm.Trip, error) { return f.Request(ctx, request(trip, trisha)) }},
			{send: offer(1, 1, offerFor), undoneAt: 3, cause: tripfsm.ErrStale},
			{send: by(1, f.Decline), leaves: true},
			{send: offer(3, 2, time.Millisecond), undoneAt: 5, cause: tripfsm.ErrStale},
			{send: func() (tripfsm.Trip, error) { return f.Expire(ctx, at(4)) }},
			{send: offer(5, jamal, offerFor), undoneAt: 9, cause: tripfsm.ErrStale},
			{send: by(jamal, f.Accept), undoneAt: 9, cause: tripfsm.ErrWithdrawn},
			{send: by(jamal, f.Arrive), undoneAt: 9, cause: tripfsm.ErrWithdrawn},
			{send: by(jamal, f.Withdraw), leaves: true},
			{send: offer(9, rafiq, offerFor)},
			{send: by(rafiq, f.Accept)},
			{send: by(rafiq, f.Arrive)},
			{send: by(rafiq, f.Start)},
			{send: by(rafiq, f.Complete)},
		}
		var versions []tripfsm.Trip
		var last tripfsm.Trip
		var want tripfsm.Stats
		for i, step := range steps {
			time.Sleep(time.Second + time.Nanosecond)
			last = f.ok(step.send())
			require.EqualValues(t, i+1, last.Version)
			versions = append(versions, last)
			want.Changes++
			for j, resent := range steps[:i+1] {
				switch {
				case resent.cause != nil && last.Version >= resent.undoneAt:
					f.conflict(errOf(resent.send()), resent.cause, last.State)
					want.Conflicts++
				case resent.leaves:
					require.Equal(t, versions[j], f.ok(resent.send()))
					want.Resends++
				default:
					require.Equal(t, last, f.ok(resent.send()))
					want.Resends++
				}
			}
		}
		history := f.history(trip)
		require.Equal(t, tripfsm.Completed, last.State)
		require.Equal(t, []int64{1, 2, jamal, rafiq}, last.Asked)
		require.Equal(t, history[8].At, last.MatchingSince, "the withdrawal restarts matching")
		require.Equal(t, want, f.Stats())
		require.NoError(t, f.store.Flush(ctx))
		require.Equal(t, history, f.published())
	})
}

// unsynced is a store whose changes never become durable.
type unsynced struct{ tripfsm.Store }

func (unsynced) Sync(context.Context) error { return errDown }

func TestNoResendSucceedsBeforeItIsDurable(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	f.offered(trip, trisha, rafiq)
	f.ok(f.Accept(ctx, trip, rafiq))
	m, err := tripfsm.New(unsynced{f.store}, nil)
	require.NoError(t, err)
	require.ErrorIs(t, errOf(m.Request(ctx, request(trip, trisha))), errDown)
	require.ErrorIs(t, errOf(m.Accept(ctx, trip, rafiq)), errDown)
}

func TestOfferResentAfterCancel(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	seen := f.ok(f.Request(ctx, request(trip, trisha)))
	f.ok(f.Offer(ctx, seen, rafiq, offerFor, ""))
	f.ok(f.Cancel(ctx, trip, trisha))
	f.conflict(errOf(f.Offer(ctx, seen, rafiq, offerFor, "")), tripfsm.ErrStale, tripfsm.Cancelled)
}
