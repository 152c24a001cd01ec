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
	return m.actOnVersion(ctx, Write{Old: seen, Action: ActionOffer, UserID: driverID, OfferFor: d, Reason: reason})
}

// Expire clears an offer whose deadline has come on the store's clock. Before
// then it conflicts with [ErrOfferOpen]. See [Machine.Offer] for seen.
func (m *Machine) Expire(ctx context.Context, seen Trip) (Trip, error) {
	return m.actOnVersion(ctx, Write{Old: seen, Action: ActionExpire})
}

// GiveUp ends matching in NO_DRIVER. It conflicts with [ErrOfferOpen] until any
// offer is answered or expired. See [Machine.Offer] for seen.
func (m *Machine) GiveUp(ctx context.Context, seen Trip, reason string) (Trip, error) {
	return m.actOnVersion(ctx, Write{Old: seen, Action: ActionGiveUp, Reason: reason})
}

// actOnVersion takes a dispatcher's action, if the trip is still at the version in w.Old.
func (m *Machine) actOnVersion(ctx context.Context, w Write) (Trip, error) {
	if err := cmp.Or(checkID("trip", w.Old.ID), w.validate()); err != nil {
		return Trip{}, err
	}
	current, err := m.store.Get(ctx, w.Old.ID)
	if err != nil {
		return Trip{}, err
	}
	if current.Version == w.Old.Version {
		w.Old = current // the caller's copy may have been edited
		t, err := m.checkAndCommit(ctx, w)
		if !errors.Is(err, ErrStale) {
			return t, err
		}
		current, err = m.store.Get(ctx, w.Old.ID)
		if err != nil {
			return Trip{}, err
		}
	}
	return m.resendOr(ctx, w, conflict(w.Action, current, ErrStale))
}

func (m *Machine) checkAndCommit(ctx context.Context, w Write) (Trip, error) {
	err := w.check()
	if err == nil && w.Action == ActionOffer {
		err = m.checkDriverFree(ctx, w)
	}
	if err != nil {
		return m.refuse(err)
	}
	return m.commit(ctx, w)
}

// checkDriverFree only spares the rider a useless wait. What prevents a double
// booking is the store's check when the driver accepts.
func (m *Machine) checkDriverFree(ctx context.Context, w Write) error {
	active, err := m.store.Active(ctx, Driver, w.UserID)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil
	case err != nil:
		return err
	case active.ID == w.Old.ID: // they have accepted this very trip since it was read
		return ErrStale
	}
	return conflict(w.Action, w.Old, ErrDriverBusy)
}
