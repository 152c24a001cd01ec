package storetest

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
)

// These cases hold a trip store's errors equal to those of every other.

func (s tripSuite) badArguments() {
	id, driver := tripBase+1, tripBase+9
	trip := s.ok(s.m.Request(s.ctx, tripRequest(id, id)))
	request := func(spoil func(*tripfsm.Trip)) tripfsm.Write {
		draft := tripfsm.Trip{ID: id + 1, RiderID: id + 1}
		spoil(&draft)
		return tripfsm.Write{Old: draft, Action: tripfsm.ActionRequest, UserID: draft.RiderID}
	}
	offer := func(driverID int64, d time.Duration, reason string) tripfsm.Write {
		return tripfsm.Write{Old: trip, Action: tripfsm.ActionOffer, UserID: driverID, OfferFor: d, Reason: reason}
	}
	for _, w := range []tripfsm.Write{
		request(func(t *tripfsm.Trip) { t.ID = 0 }),
		request(func(t *tripfsm.Trip) { t.RiderID = -1 }),
		request(func(t *tripfsm.Trip) { t.Pickup.Lat = math.NaN() }),
		request(func(t *tripfsm.Trip) { t.Fare = -1 }),
		request(func(t *tripfsm.Trip) { t.Data = "a\x00" }),
		request(func(t *tripfsm.Trip) { t.Data = "\xff" }),
		request(func(t *tripfsm.Trip) { t.Data = strings.Repeat("a", tripfsm.MaxDataBytes+1) }),
		{Old: trip, Action: tripfsm.ActionAbort, Reason: " "},
		{Old: trip, Action: tripfsm.ActionCancel, UserID: id, FinalFare: new(int64(1))},
		offer(0, time.Hour, ""),
		offer(driver, 0, ""),
		offer(driver, tripfsm.MaxOfferTime+1, ""),
		offer(driver, time.Hour, "a\x00"),
		offer(driver, time.Hour, "\xff"),
		offer(driver, time.Hour, strings.Repeat("a", tripfsm.MaxReasonBytes+1)),
	} {
		call(s.store.Commit(s.ctx, w)).fails(s.t, tripfsm.ErrInvalid)
	}
	call(s.store.Active(s.ctx, tripfsm.Dispatcher, id)).fails(s.t, tripfsm.ErrInvalid)

	// An id that no trip or user can have finds nothing.
	for _, bad := range []int64{0, -1, math.MinInt64} {
		call(s.store.Get(s.ctx, bad)).fails(s.t, tripfsm.ErrNotFound)
		call(s.store.History(s.ctx, bad)).fails(s.t, tripfsm.ErrNotFound)
		call(s.store.Active(s.ctx, tripfsm.Rider, bad)).fails(s.t, tripfsm.ErrNotFound)
		call(s.store.Active(s.ctx, tripfsm.Driver, bad)).fails(s.t, tripfsm.ErrNotFound)
		call(s.store.Offered(s.ctx, bad)).fails(s.t, tripfsm.ErrNotFound)
		call(s.store.Busy(s.ctx, []int64{bad})).is(s.t, []bool{false})
	}
	for _, limit := range []int{0, -1} {
		require.Empty(s.t, call(s.store.Matching(s.ctx, 0, limit)).ok(s.t))
	}
	call(s.store.Matching(s.ctx, math.MinInt64, 10)).is(s.t, []tripfsm.Trip{trip})
	require.Len(s.t, s.history(id), 1)
}

func (s tripSuite) endedContext() {
	id := tripBase + 1
	trip := s.offered(id, id)
	for _, ctx := range []context.Context{endedContext(s.t), expiredContext(s.t)} {
		want := ctx.Err()
		call(s.store.Commit(ctx, tripfsm.Write{Old: trip, Action: tripfsm.ActionAccept, UserID: id})).fails(s.t, want)
		call(s.store.Get(ctx, id)).fails(s.t, want)
		call(s.store.History(ctx, id)).fails(s.t, want)
		call(s.store.Matching(ctx, 0, 1)).fails(s.t, want)
		call(s.store.Active(ctx, tripfsm.Rider, id)).fails(s.t, want)
		call(s.store.Offered(ctx, id)).fails(s.t, want)
		call(s.store.Busy(ctx, nil)).fails(s.t, want)
		call(s.store.Now(ctx)).fails(s.t, want)
		require.ErrorIs(s.t, s.store.Sync(ctx), want)
	}
	call(s.store.Get(s.ctx, id)).is(s.t, trip)
}

func (s tripSuite) resendsAfterAWithdrawal() {
	id, first, second := tripBase+1, tripBase+8, tripBase+9
	s.offered(id, first)
	s.ok(s.m.Accept(s.ctx, id, first))
	withdrawn := s.ok(s.m.Withdraw(s.ctx, id, first))
	s.ok(s.m.Offer(s.ctx, withdrawn, second, time.Hour, ""))
	s.ok(s.m.Accept(s.ctx, id, second))

	call(s.m.Accept(s.ctx, id, first)).fails(s.t, tripfsm.ErrWithdrawn)
	call(s.m.Withdraw(s.ctx, id, first)).is(s.t, withdrawn)
}

// expiredContext returns a context whose deadline has passed.
func expiredContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	t.Cleanup(cancel)
	return ctx
}
