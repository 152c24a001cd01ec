package tripfsm_test

import (
	"context"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
)

func TestWinnerResendsAcceptAfterCancel(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	f.offered(trip, trisha, rafiq)
	lossy := f.through(func(ctx context.Context, w tripfsm.Write) (tripfsm.Trip, error) {
		f.ok(f.store.Commit(ctx, w))
		return tripfsm.Trip{}, errDown
	})
	require.ErrorIs(t, errOf(lossy.Accept(ctx, trip, rafiq)), errDown)
	require.Equal(t, tripfsm.Accepted, f.ok(f.Accept(ctx, trip, rafiq)).State)
	cancelled := f.ok(f.Cancel(ctx, trip, trisha))
	require.Equal(t, cancelled, f.ok(f.Accept(ctx, trip, rafiq)))
	require.Equal(t, cancelled, f.ok(f.Cancel(ctx, trip, trisha)))
	require.Equal(t, 4, f.store.Stats().Pending)
}

func TestAcceptNeedsALiveOffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
		seen := f.offered(trip, trisha, jamal)
		require.ErrorIs(t, errOf(f.Accept(ctx, trip, rafiq)), tripfsm.ErrNotYours)

		time.Sleep(offerFor - time.Nanosecond)
		require.Equal(t, seen, f.ok(f.Offered(ctx, jamal)))
		f.conflict(errOf(f.Expire(ctx, seen)), tripfsm.ErrOfferOpen, tripfsm.Matching)
		f.conflict(errOf(f.GiveUp(ctx, seen, "")), tripfsm.ErrOfferOpen, tripfsm.Matching)
		f.conflict(errOf(f.Offer(ctx, seen, rafiq, offerFor, "")), tripfsm.ErrOfferOpen, tripfsm.Matching)

		// The deadline comes between the machine's read and its write.
		slow := f.after(func() { time.Sleep(time.Nanosecond) })
		f.conflict(errOf(slow.Accept(ctx, trip, jamal)), tripfsm.ErrNoOffer, tripfsm.Matching)
		require.ErrorIs(t, errOf(f.Offered(ctx, jamal)), tripfsm.ErrNotFound)

		seen = f.ok(f.Expire(ctx, seen))
		f.conflict(errOf(f.Expire(ctx, seen)), tripfsm.ErrNoOffer, tripfsm.Matching)
		f.conflict(errOf(f.Offer(ctx, seen, jamal, offerFor, "")), tripfsm.ErrAlreadyAsked, tripfsm.Matching)
		f.ok(f.Offer(ctx, seen, rafiq, offerFor, ""))
		f.conflict(errOf(f.Accept(ctx, trip, jamal)), tripfsm.ErrNoOffer, tripfsm.Matching)
		seen = f.ok(f.Decline(ctx, trip, rafiq))
		f.conflict(errOf(f.Accept(ctx, trip, rafiq)), tripfsm.ErrNoOffer, tripfsm.Matching)

		ended := f.ok(f.GiveUp(ctx, seen, "nobody within 5 km"))
		require.Equal(t, tripfsm.NoDriver, ended.State)
		require.Equal(t, "nobody within 5 km", ended.Reason)
		require.Equal(t, ended, f.ok(f.GiveUp(ctx, seen, "")))
	})
}

func TestActorsAreChecked(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	f.offered(trip, trisha, rafiq)
	f.conflict(errOf(f.Start(ctx, trip, rafiq)), tripfsm.ErrWrongState, tripfsm.Matching)
	for _, step := range []action{f.Accept, f.Arrive, f.Start, f.Complete} {
		for _, act := range []action{f.Accept, f.Decline, f.Arrive, f.Start, f.Complete, f.Withdraw} {
			require.ErrorIs(t, errOf(act(ctx, trip, jamal)), tripfsm.ErrNotYours)
			require.ErrorIs(t, errOf(act(ctx, trip, trisha)), tripfsm.ErrNotYours)
		}
		require.ErrorIs(t, errOf(f.Cancel(ctx, trip, rafiq)), tripfsm.ErrNotYours)
		f.ok(step(ctx, trip, rafiq))
	}
	f.conflict(errOf(f.Cancel(ctx, trip, trisha)), tripfsm.ErrWrongState, tripfsm.Completed)
}

type action = func(ctx context.Context, tripID, userID int64) (tripfsm.Trip, error)

func TestRequestConflicts(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	f.ok(f.Request(ctx, request(trip, trisha)))
	c := f.conflict(errOf(f.Request(ctx, request(2, trisha))), tripfsm.ErrRiderBusy, tripfsm.Matching)
	require.Equal(t, trip, c.TripID)
	require.ErrorIs(t, errOf(f.Request(ctx, request(trip, jamal))), tripfsm.ErrNotYours)
	dearer := request(trip, trisha)
	dearer.Fare++
	f.conflict(errOf(f.Request(ctx, dearer)), tripfsm.ErrExists, tripfsm.Matching)

	f.ok(f.Cancel(ctx, trip, trisha))
	f.ok(f.Request(ctx, request(2, trisha)))
	require.Equal(t, tripfsm.Cancelled, f.ok(f.Request(ctx, request(trip, trisha))).State)
}

func TestOfferLimit(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	seen := f.ok(f.Request(ctx, request(trip, trisha)))
	for driver := range int64(tripfsm.MaxOffers) {
		f.ok(f.Offer(ctx, seen, driver+1, offerFor, ""))
		seen = f.ok(f.Decline(ctx, trip, driver+1))
	}
	f.conflict(errOf(f.Offer(ctx, seen, rafiq, offerFor, "")), tripfsm.ErrTooManyOffers, tripfsm.Matching)
	require.NoError(t, f.store.Flush(ctx))
	require.Equal(t, f.history(trip), f.published(), "order holds across batches")
}

func TestTimesNeverRunBackward(t *testing.T) {
	f := setup(t, tripfsm.MemoryStoreOptions{})
	old := f.offered(trip, trisha, rafiq)
	_, c, err := tripfsm.Write{Old: old, Action: tripfsm.ActionCancel, UserID: trisha}.Apply(old.UpdatedAt.Add(-time.Hour))
	require.NoError(t, err)
	require.Equal(t, old.UpdatedAt, c.At)
}

func TestBadInput(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	seen := f.ok(f.Request(ctx, request(trip, trisha)))
	with := func(edit func(*tripfsm.Request)) error {
		r := request(2, 2)
		edit(&r)
		return errOf(f.Request(ctx, r))
	}
	for i, err := range []error{
		errOf(tripfsm.New(nil, nil)),
		errOf(tripfsm.NewMemoryStore(&tripfsm.MemoryStoreOptions{MaxTrips: -1})),
		with(func(r *tripfsm.Request) { r.TripID = 0 }),
		with(func(r *tripfsm.Request) { r.RiderID = -1 }),
		with(func(r *tripfsm.Request) { r.Pickup.Lat = math.NaN() }),
		with(func(r *tripfsm.Request) { r.Dropoff.Lat = 91 }),
		with(func(r *tripfsm.Request) { r.Fare = -1 }),
		with(func(r *tripfsm.Request) { r.Fare = tripfsm.MaxFare + 1 }),
		errOf(f.Accept(ctx, trip, 0)),
		errOf(f.Cancel(ctx, 0, trisha)),
		errOf(f.Offer(ctx, seen, 0, offerFor, "")),
		errOf(f.Offer(ctx, seen, rafiq, 0, "")),
		errOf(f.Offer(ctx, seen, rafiq, tripfsm.MaxOfferTime+1, "")),
		errOf(f.GiveUp(ctx, seen, "a\x00")),
		errOf(f.GiveUp(ctx, seen, "\xff")),
		errOf(f.GiveUp(ctx, seen, strings.Repeat("a", tripfsm.MaxReasonBytes+1))),
		errOf(f.Matching(ctx, 0, 0)),
		errOf(f.Busy(ctx, make([]int64, tripfsm.MaxBatch+1))),
		errOf(f.Active(ctx, tripfsm.Dispatcher, 1)),
	} {
		require.ErrorIs(t, err, tripfsm.ErrInvalid, "case %d", i)
	}
	require.ErrorIs(t, errOf(f.Accept(ctx, 2, rafiq)), tripfsm.ErrNotFound)
	require.ErrorIs(t, errOf(f.History(ctx, 2)), tripfsm.ErrNotFound)

	ended, cancel := context.WithCancel(ctx)
	cancel()
	require.ErrorIs(t, errOf(f.Request(ended, request(2, 2))), context.Canceled)
	require.ErrorIs(t, errOf(f.Cancel(ended, trip, trisha)), context.Canceled)
	require.EqualValues(t, 1, f.Stats().Changes)
}
