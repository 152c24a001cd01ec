package tripfsm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Write is an action on one version of a trip, as a [Machine] hands it to a
// [Store].
type Write struct {
	// Old is the trip that the action was decided on. For [ActionRequest] it
	// holds the request's details, with state None and version 0.
	Old    Trip
	Action Action
	// UserID is the rider or driver who acts, or the driver an offer is for.
	UserID int64
	// OfferFor is how long an offer stays open.
	OfferFor time.Duration
	Reason   string
	// FinalFare, if not nil, replaces the trip's fare. Only [ActionComplete] takes one.
	FinalFare *int64
}

// Apply returns the trip and the history entry that w makes at the time now. It
// is pure, and holds every rule that concerns one trip, so a store repeats none
// of them. Its error is [ErrInvalid], [ErrNotYours] or a [ConflictError].
func (w Write) Apply(now time.Time) (Trip, Change, error) {
	if err := cmp.Or(w.validate(), w.check()); err != nil {
		return Trip{}, Change{}, err
	}
	live := w.Old.Offer.Live(now)
	switch {
	case w.Action == ActionAccept && !live:
		return Trip{}, Change{}, conflict(w.Action, w.Old, ErrNoOffer)
	case w.Action == ActionExpire && live:
		return Trip{}, Change{}, conflict(w.Action, w.Old, ErrOfferOpen)
	}

	now = now.UTC().Truncate(time.Microsecond)
	old := w.Old
	to, _ := Next(old.State, w.Action)
	change := Change{
		TripID: old.ID, Version: old.Version + 1, Action: w.Action, From: old.State, To: to,
		RiderID: old.RiderID, DriverID: cmp.Or(old.DriverID, old.Offer.DriverID),
		Pickup: old.Pickup, Dropoff: old.Dropoff, Fare: old.Fare, Data: old.Data,
		Reason: w.Reason, At: now,
	}
	if now.Before(old.UpdatedAt) { // the clock went back
		change.At = old.UpdatedAt
	}
	if w.Action == ActionOffer {
		change.DriverID = w.UserID
		change.Deadline = now.Add(w.OfferFor).Truncate(time.Microsecond)
	}
	if w.FinalFare != nil {
		change.Fare = *w.FinalFare
	}
	trip := old.clone()
	trip.record(change)
	return trip, change, nil
}

// record moves t on to the version that c made.
func (t *Trip) record(c Change) {
	t.State = c.To
	t.Version = c.Version
	t.UpdatedAt = c.At
	t.Fare = c.Fare
	t.Offer = Offer{} // every action answers, ends or makes the offer
	switch c.Action {
	case ActionRequest:
		t.ID = c.TripID
		t.RiderID = c.RiderID
		t.Pickup, t.Dropoff = c.Pickup, c.Dropoff
		t.Data = c.Data
		t.CreatedAt, t.MatchingSince = c.At, c.At
	case ActionOffer:
		t.Offer = Offer{DriverID: c.DriverID, Deadline: c.Deadline}
		t.Asked = append(t.Asked, c.DriverID)
		t.Reason = c.Reason
	case ActionAccept:
		t.DriverID = c.DriverID
	case ActionWithdraw:
		t.DriverID = 0
		t.MatchingSince = c.At
	case ActionGiveUp, ActionAbort:
		t.Reason = c.Reason
	case ActionComplete:
		t.Reason = cmp.Or(c.Reason, t.Reason)
	}
}

// validate checks the values that w brings into the trip.
func (w Write) validate() error {
	switch w.Action {
	case ActionRequest:
		if err := w.Old.request().validate(); err != nil {
			return err
		}
	case ActionOffer:
		if err := checkID("driver", w.UserID); err != nil {
			return err
		}
		if w.OfferFor < time.Millisecond || w.OfferFor > MaxOfferTime {
			return fmt.Errorf("%w: an offer lasts from 1ms to %v, not %v", ErrInvalid, MaxOfferTime, w.OfferFor)
		}
	case ActionAbort:
		if strings.TrimSpace(w.Reason) == "" {
			return fmt.Errorf("%w: an operator must give a reason", ErrInvalid)
		}
	}
	if w.FinalFare != nil {
		if w.Action != ActionComplete {
			return fmt.Errorf("%w: %s takes no final fare", ErrInvalid, w.Action)
		}
		if err := checkFare(*w.FinalFare); err != nil {
			return err
		}
	}
	return checkReason(w.Reason)
}

// check applies the rules that need no clock.
func (w Write) check() error {
	if !w.permitted() {
		return ErrNotYours
	}
	if cause := w.conflictCause(); cause != nil {
		return conflict(w.Action, w.Old, cause)
	}
	return nil
}

// permitted reports whether the user has enough of a part in the trip to be
// told its state.
func (w Write) permitted() bool {
	switch {
	case w.Action.Role() == Dispatcher, w.Action.Role() == Operator:
		return true
	case w.Action.Role() == Rider:
		return w.UserID == w.Old.RiderID
	case w.answersOffer():
		return slices.Contains(w.Old.Asked, w.UserID)
	default:
		return w.UserID == cmp.Or(w.Old.DriverID, w.Old.Offer.DriverID)
	}
}

// conflictCause returns why the trip's state does not allow w, or nil.
func (w Write) conflictCause() error {
	_, legal := Next(w.Old.State, w.Action)
	holder := w.Old.Offer.DriverID
	switch {
	case !legal:
		return ErrWrongState
	case w.answersOffer() && holder != w.UserID, w.Action == ActionExpire && holder == 0:
		return ErrNoOffer
	case (w.Action == ActionOffer || w.Action == ActionGiveUp) && holder != 0:
		return ErrOfferOpen
	case w.Action == ActionOffer && slices.Contains(w.Old.Asked, w.UserID):
		return ErrAlreadyAsked
	case w.Action == ActionOffer && len(w.Old.Asked) >= MaxOffers:
		return ErrTooManyOffers
	}
	return nil
}

func (w Write) answersOffer() bool { return w.Action == ActionAccept || w.Action == ActionDecline }
