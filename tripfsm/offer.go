package tripfsm

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// Offer gives a driver the right to accept a trip for the time d, from 1 ms to
// [MaxOfferTime]. The reason, which may be empty, says why they were chosen.
//
// Like every dispatcher's action it applies only to the version in seen, of
// which it reads the ID and Version. If the trip has moved on it conflicts with
// [ErrStale], so a slow dispatcher cannot undo the work of another. The same
// action on the same version is a resend, whichever dispatcher sends it. An offer
// that is resent after its driver lost it, or left the trip, is [ErrStale] too.
//
// It also conflicts with [ErrOfferOpen], [ErrAlreadyAsked], [ErrDriverBusy] and
// [ErrTooManyOffers].
func (m *Machine) Offer(ctx context.Context, seen Trip, driverID int64, d time.Duration, reason string) (Trip, error) {
	return m.dispatch(ctx, Write{Old: seen, Action: ActionOffer, UserID: driverID, OfferFor: d, Reason: reason})
}

// Expire clears an offer whose deadline has come on the store's clock. Before
// then it conflicts with [ErrOfferOpen]. See [Machine.Offer] for seen.
func (m *Machine) Expire(ctx context.Context, seen Trip) (Trip, error) {
	return m.dispatch(ctx, Write{Old: seen, Action: ActionExpire})
}

// GiveUp ends matching in NO_DRIVER. It conflicts with [ErrOfferOpen] until any
// offer is answered or expired. See [Machine.Offer] for seen.
func (m *Machine) GiveUp(ctx context.Context, seen Trip, reason string) (Trip, error) {
	return m.dispatch(ctx, Write{Old: seen, Action: ActionGiveUp, Reason: reason})
}

func (m *Machine) dispatch(ctx context.Context, w Write) (Trip, error) {
	if err := cmp.Or(checkID("trip", w.Old.ID), w.validate()); err != nil {
		return Trip{}, err
	}
	// The caller's copy may have been edited, so only the stored one is built on.
	current, err := m.store.Get(ctx, w.Old.ID)
	if err != nil {
		return Trip{}, err
	}
	if current.Version == w.Old.Version {
		w.Old = current
		t, err := m.commitDispatch(ctx, w)
		if !errors.Is(err, ErrStale) {
			return t, err
		}
		if current, err = m.store.Get(ctx, w.Old.ID); err != nil {
			return Trip{}, err
		}
	}
	return m.resendOr(ctx, w, conflict(w.Action, current, ErrStale))
}

func (m *Machine) commitDispatch(ctx context.Context, w Write) (Trip, error) {
	if err := w.check(); err != nil {
		return m.refuse(err)
	}
	if w.Action == ActionOffer {
		// This only spares the rider a useless wait. What prevents a double
		// booking is the store's check when the driver accepts.
		switch other, err := m.store.Active(ctx, Driver, w.UserID); {
		case err == nil && other.ID == w.Old.ID:
			return Trip{}, ErrStale
		case err == nil:
			return m.refuse(conflict(w.Action, w.Old, ErrDriverBusy))
		case !errors.Is(err, ErrNotFound):
			return Trip{}, err
		}
	}
	return m.commit(ctx, w)
}
