package tripfsm

import (
	"context"
	"slices"
)

// resendOr answers a write that was refused. If the history shows that an earlier
// send of it took effect, it is a resend. Otherwise the refusal stands.
func (m *Machine) resendOr(ctx context.Context, w Write, refusal error) (Trip, error) {
	history, err := m.store.History(ctx, w.Old.ID)
	if err != nil {
		return Trip{}, err
	}
	i := slices.IndexFunc(history, w.made)
	if i < 0 {
		return m.refuse(refusal)
	}

	trip := replay(history)
	switch w.Action {
	case ActionDecline, ActionWithdraw:
		// The driver left the trip with this change. What came later is about
		// other drivers, and must not look like this one's trip.
		trip = replay(history[:i+1])
	case ActionAccept, ActionArrive:
		if trip.DriverID != w.UserID {
			return m.refuse(conflict(w.Action, trip, ErrWithdrawn))
		}
	case ActionOffer:
		if trip.Offer.DriverID != w.UserID && trip.DriverID != w.UserID {
			return m.refuse(conflict(w.Action, trip, ErrStale))
		}
	}
	return m.resent(ctx, trip)
}

// resent answers a resend with success, once the earlier send's change is durable.
func (m *Machine) resent(ctx context.Context, trip Trip) (Trip, error) {
	if err := m.store.Sync(ctx); err != nil {
		return Trip{}, err
	}
	m.resends.Add(1)
	return trip, nil
}

// made reports whether c is the work of an earlier send of w.
//
// A driver is asked once for a trip, so a rider or driver takes each action at
// most once, and the user and action together identify the change without an
// idempotency key. A dispatcher repeats its actions, so those need the version too.
// A completion at another fare is a different call, which came too late.
func (w Write) made(c Change) bool {
	if c.Action != w.Action {
		return false
	}
	if w.FinalFare != nil && *w.FinalFare != c.Fare {
		return false
	}
	switch w.Action.Role() {
	case Operator: // a trip is aborted only once
		return true
	case Rider:
		return c.RiderID == w.UserID
	case Driver:
		return c.DriverID == w.UserID
	default:
		return c.Version == w.Old.Version+1 && (w.Action != ActionOffer || c.DriverID == w.UserID)
	}
}

// replay returns the trip that a history leads to.
func replay(history []Change) Trip {
	var trip Trip
	for _, c := range history {
		trip.record(c)
	}
	return trip
}
