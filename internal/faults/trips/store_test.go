package trips_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/tripfsm"
)

const riders, drivers = 3, 2

// A round is one small history on a trip store. Its ids are base plus a number
// below 256, so rounds share nothing and an id's last byte is the model's number.
type round struct {
	history[tripCall, tripAnswer]
	store tripfsm.Store
	base  int64
	made  atomic.Int64
}

func rowOf(t tripfsm.Trip) row {
	return row{t.State, uint8(t.ID), uint8(t.Version), uint8(t.RiderID), uint8(t.DriverID), uint8(t.Offer.DriverID)}
}

// active returns a zero trip if the user has none.
func (r *round) active(ctx context.Context, role tripfsm.Role, user int64) (tripfsm.Trip, error) {
	end := r.begin(tripCall{role: role, user: uint8(user)})
	trip, err := r.store.Active(ctx, role, user)
	if err != nil && !errors.Is(err, tripfsm.ErrNotFound) {
		return trip, err
	}
	end(&tripAnswer{row: rowOf(trip)})
	return trip, nil
}

// commit reports whether the outcome is known.
func (r *round) commit(ctx context.Context, w tripfsm.Write) (tripfsm.Trip, bool) {
	end := r.begin(tripCall{trip: uint8(w.Old.ID), version: uint8(w.Old.Version), user: uint8(w.UserID), action: w.Action})
	trip, err := r.store.Commit(ctx, w)
	// A ConflictError is no fault of the network, so the model must explain it too.
	for _, refusal := range []error{nil, tripfsm.ErrStale, tripfsm.ErrRiderBusy, tripfsm.ErrDriverBusy, tripfsm.ErrConflict, tripfsm.ErrNotYours} {
		if errors.Is(err, refusal) {
			end(&tripAnswer{rowOf(trip), refusal})
			return trip, true
		}
	}
	end(nil)
	return trip, false
}

// choose picks an action that is legal on the rider's trip as it was seen.
func (r *round) choose(rng *rand.Rand, rider int64, seen tripfsm.Trip) tripfsm.Write {
	w := tripfsm.Write{Old: seen, UserID: seen.DriverID}
	driver, rare := r.base+1+rng.Int64N(drivers), rng.IntN(8) == 0
	switch {
	case seen.State == tripfsm.None:
		id := r.base + min(r.made.Add(1), maxTrips)
		w.Old, w.Action, w.UserID = tripfsm.Trip{ID: id, RiderID: rider, Fare: 100 + id}, tripfsm.ActionRequest, rider
	case rng.IntN(16) == 0:
		w.Action, w.UserID, w.Reason = tripfsm.ActionAbort, 0, "stuck"
	case seen.Offer.DriverID != 0 && rare:
		w.Action, w.UserID = tripfsm.ActionDecline, seen.Offer.DriverID
	case seen.Offer.DriverID != 0:
		w.Action, w.UserID = tripfsm.ActionAccept, seen.Offer.DriverID
	case seen.State == tripfsm.Matching && slices.Contains(seen.Asked, driver):
		w.Action, w.UserID = tripfsm.ActionCancel, rider
	case seen.State == tripfsm.Matching:
		w.Action, w.UserID, w.OfferFor = tripfsm.ActionOffer, driver, time.Hour
	case seen.State == tripfsm.OnTrip:
		w.Action = tripfsm.ActionComplete
	case rare:
		w.Action = tripfsm.ActionWithdraw
	case seen.State == tripfsm.Accepted:
		w.Action = tripfsm.ActionArrive
	default:
		w.Action = tripfsm.ActionStart
	}
	return w
}

// client moves trips along. Each open call can double the checker's work, so it
// stops after its second.
func (r *round) client(ctx context.Context, rng *rand.Rand, n *nemesis) {
	for steps, open := 0, 0; steps < 30 && open < 2 && ctx.Err() == nil; {
		rider := r.base + 1 + rng.Int64N(riders)
		_, errDriver := r.active(ctx, tripfsm.Driver, r.base+1+rng.Int64N(drivers))
		seen, err := r.active(ctx, tripfsm.Rider, rider)
		if err != nil || errDriver != nil {
			time.Sleep(20 * time.Millisecond)
			continue
		}
		steps++
		done := n.strike(rng)
		if _, known := r.commit(ctx, r.choose(rng, rider, seen)); !known {
			open++
		}
		done()
	}
}

func TestTripStoreIsLinearizableUnderFaults(t *testing.T) {
	seed, server := faultrun.Seed(t), servers.StartPostgres(t)
	n := &nemesis{proxy: faultproxy.New(t, server.Addr), write: "commit\x00"}
	store := must(sqlThrough(t, server, n.proxy).Trips(t.Context()))
	direct := openSQL(t, server.URL)
	trips, book := must(direct.Trips(t.Context())), newBooks(t, direct)
	for range 2 {
		process := sqlThrough(t, server, n.proxy)
		relayTo(t, process, must(process.Handled(t.Context())).Handler("books", book.enter))
	}

	var calls, open, restarts int
	for i := range faultrun.Length(8, 35) {
		r := &round{store: store, base: int64(i+1) << 8}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var clients sync.WaitGroup
		for c := range 4 {
			clients.Go(func() { r.client(ctx, rand.New(rand.NewPCG(seed, uint64(4*i+c))), n) })
		}
		if i%10 == 3 {
			for r.made.Load() < 2 && r.unknown.Load() < 2 && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			server.Kill()
			assert.NoError(t, server.Start(ctx))
			restarts++
		}
		clients.Wait()
		require.NoError(t, ctx.Err(), "service did not return")
		cancel()

		for rider := r.base + 1; rider <= r.base+riders; rider++ {
			settle(t, func() error { // reads what is there at the end, and takes back an hour-long offer
				trip, err := r.active(t.Context(), tripfsm.Rider, rider)
				if err == nil && trip.Offer.DriverID != 0 {
					r.commit(t.Context(), tripfsm.Write{Old: trip, Action: tripfsm.ActionDecline, UserID: trip.Offer.DriverID})
					return errors.New("an offer is open")
				}
				return err
			})
		}
		require.NoError(t, linearizable(&r.history, tripModel), "round %d", i)
		calls, open = calls+len(r.ops), open+int(r.unknown.Load())
	}
	n.proxy.Heal()

	background(t, newDispatcher(must(tripfsm.New(trips, nil))).Run)
	var all check.Histories
	settle(t, func() (err error) {
		if all, err = histories(t.Context(), direct, trips); err != nil {
			return err
		}
		return errors.Join(check.Matched(all), drained(t.Context(), direct))
	})
	charges, applied := book.read(t)
	require.NoError(t, errors.Join(check.Bookings(all), check.ChargedOnce(all, charges), check.InOrder(all, applied)))
	require.NotEmpty(t, charges)

	n.report(t)
	faultrun.Count(t, "fault: postgres restarted", restarts)
	faultrun.Count(t, "op: trip store calls checked by Porcupine", calls)
	faultrun.Count(t, "op: trip store calls with an unknown outcome", open)
	faultrun.Count(t, "op: trips charged", len(charges))
}
