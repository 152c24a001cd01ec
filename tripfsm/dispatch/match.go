package dispatch

import (
	"context"
	"errors"
	"fmt"

	"github.com/gathuni/gathuni/tripfsm"
)

// advance takes a trip that has no live offer one step on: to its next offer, to
// NO_DRIVER, or nowhere if there is nobody to ask yet. It returns the trip after that.
func (d *Dispatcher) advance(ctx context.Context, t tripfsm.Trip) (tripfsm.Trip, error) {
	clock, err := d.readClock(ctx)
	if err != nil {
		return t, err
	}
	if t.Offer.DriverID != 0 {
		t, err = d.expire(ctx, t)
		if err != nil || !needsOffer(t) { // another dispatcher may have expired it first, and gone on
			return t, err
		}
	}
	timedOut := clock.now().Sub(t.MatchingSince) >= d.opts.Timeout
	if timedOut || len(t.Asked) >= tripfsm.MaxOffers {
		return d.giveUp(ctx, t)
	}
	a := attempt{Dispatcher: d, trip: t, clock: clock}
	err = a.run(ctx)
	return a.trip, err
}

// expire clears the trip's unanswered offer and frees its driver.
func (d *Dispatcher) expire(ctx context.Context, t tripfsm.Trip) (tripfsm.Trip, error) {
	after, err := d.trips.Expire(ctx, t)
	if err == nil {
		d.expired.Add(1)
		d.free(ctx, after, t.Offer.DriverID)
	}
	return after, err
}

func (d *Dispatcher) giveUp(ctx context.Context, t tripfsm.Trip) (tripfsm.Trip, error) {
	after, err := d.trips.GiveUp(ctx, t, d.whyNobody(t))
	if err == nil {
		d.noDriver.Add(1)
	}
	return after, err
}

// An attempt tries to make the next offer of one version of a trip.
type attempt struct {
	*Dispatcher
	trip  tripfsm.Trip
	clock storeClock

	seen  map[int64]bool // drivers not to fetch from the index again
	pool  []candidate    // free and reachable, nearest first, not yet tried
	taken int            // candidates lost to other trips
	// A service that fails is not called again in this attempt, so that its timeout
	// is paid once.
	etaDown, leasesDown bool
}

func (a *attempt) run(ctx context.Context) error {
	a.seen = make(map[int64]bool, len(a.trip.Asked))
	for _, id := range a.trip.Asked {
		a.seen[id] = true
	}
	for _, radius := range a.opts.Radii {
		offered, err := a.offerWithin(ctx, radius)
		if offered || err != nil {
			return err
		}
	}
	return nil
}

// offerWithin tries the drivers within radius, a group of candidates at a time, and
// reports whether one of them got the offer.
func (a *attempt) offerWithin(ctx context.Context, radius float64) (offered bool, err error) {
	moreInIndex := true
	for moreInIndex || len(a.pool) > 0 {
		if moreInIndex {
			moreInIndex, err = a.fillPool(ctx, radius)
			if err != nil {
				return false, err
			}
		}
		ranked := a.takeRanked()
		for i := range ranked {
			offered, err := a.offer(ctx, ranked[i:], radius)
			if offered || err != nil {
				return offered, err
			}
			a.taken++
		}
	}
	return false, nil
}

// offer offers the trip to the first of ranked, unless another trip has them.
func (a *attempt) offer(ctx context.Context, ranked []candidate, radius float64) (bool, error) {
	driverID := ranked[0].ID
	token := leaseToken(a.trip.ID, len(a.trip.Asked), a.period(a.trip, a.clock.now()))
	reserved, err := a.reserve(ctx, driverID, token)
	if !reserved {
		return false, err
	}
	offered, err := a.trips.Offer(ctx, a.trip, driverID, a.opts.OfferTime, a.whyChosen(ranked, radius))
	switch {
	case err == nil:
		a.trip = offered
		a.offers.Add(1)
		if offered.Offer.DriverID == 0 { // a rival made this very offer, and it was accepted
			a.release(ctx, driverID, token)
		}
		return true, nil
	case errors.Is(err, tripfsm.ErrDriverBusy):
		a.release(ctx, driverID, token)
		return false, nil
	case errors.Is(err, tripfsm.ErrConflict):
		// No open offer needs the lease: if a rival's did, ours would have passed as a resend.
		a.release(ctx, driverID, token)
		a.DriverFree(driverID)
	}
	// After any other error the offer may stand, so its lease does too.
	return false, err
}

// reserve leases the driver, and reports whether they may be asked.
func (a *attempt) reserve(ctx context.Context, driverID int64, token string) (bool, error) {
	if !a.leasesDown {
		call, cancel := context.WithTimeout(ctx, a.opts.CallTimeout)
		defer cancel()
		ok, err := a.leases.Acquire(call, driverID, token, a.leaseTime())
		if err == nil {
			return ok, nil
		}
		a.leasesDown = true
		a.leaseErrors.Add(1)
		a.opts.Logger.WarnContext(ctx, "dispatch: offering without a lease", "trip", a.trip.ID, "error", err)
	}
	// With no leases, the next best check is that the trip store shows no other offer.
	other, err := a.trips.Offered(ctx, driverID)
	switch {
	case errors.Is(err, tripfsm.ErrNotFound):
		return true, nil
	case err != nil:
		return false, fmt.Errorf("dispatch: read a driver's offer: %w", err)
	default:
		return other.ID == a.trip.ID, nil
	}
}
