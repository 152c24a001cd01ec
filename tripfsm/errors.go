package tripfsm

import (
	"errors"
	"fmt"
	"strings"
)

var (
	// ErrInvalid reports a bad argument or setting.
	ErrInvalid = errors.New("tripfsm: invalid argument")
	// ErrNotFound reports that there is no such trip.
	ErrNotFound = errors.New("tripfsm: trip not found")
	// ErrNotYours reports that the caller has no part in the trip that allows
	// the action. It reveals nothing about the trip.
	ErrNotYours = errors.New("tripfsm: not your trip")
	// ErrConflict matches every [ConflictError].
	ErrConflict = errors.New("tripfsm: conflict")
	// ErrFull reports that a [MemoryStore] has reached a limit.
	ErrFull = errors.New("tripfsm: store is full")
)

// The causes of a [ConflictError]. [errors.Is] finds them through it.
var (
	// ErrWrongState reports that the table has no such step.
	ErrWrongState = errors.New("tripfsm: not allowed in this state")
	// ErrStale reports that the trip is not at the version the caller saw.
	ErrStale = errors.New("tripfsm: the trip has changed")
	// ErrExists reports a request that reuses a trip's id with other details.
	ErrExists = errors.New("tripfsm: the id belongs to a different request")
	// ErrRiderBusy reports that the rider has another active trip.
	ErrRiderBusy = errors.New("tripfsm: the rider has an active trip")
	// ErrDriverBusy reports that the driver has another active trip.
	ErrDriverBusy = errors.New("tripfsm: the driver has an active trip")
	// ErrNoOffer reports that the offer is gone or past its deadline.
	ErrNoOffer = errors.New("tripfsm: no live offer")
	// ErrWithdrawn reports an accept or arrival that was resent after its
	// driver withdrew. The trip is no longer theirs.
	ErrWithdrawn = errors.New("tripfsm: the driver has withdrawn")
	// ErrOfferOpen reports that an offer must first be answered or expired, or
	// that it is too early to expire it.
	ErrOfferOpen = errors.New("tripfsm: an offer is still open")
	// ErrAlreadyAsked reports a second offer of a trip to one driver.
	ErrAlreadyAsked = errors.New("tripfsm: the driver was already asked")
	// ErrTooManyOffers reports that the trip has had [MaxOffers] offers.
	ErrTooManyOffers = errors.New("tripfsm: too many offers")
)

// A ConflictError reports an action that was refused and changed nothing.
type ConflictError struct {
	Action Action
	// TripID, State and Version describe the trip that the action met. With
	// [ErrRiderBusy] that is the rider's active trip.
	TripID  int64
	State   State
	Version int64
	// Cause is one of the causes above, such as [ErrWrongState].
	Cause error
}

// Error names the action, the trip's state and the cause.
func (e *ConflictError) Error() string {
	cause := strings.TrimPrefix(fmt.Sprint(e.Cause), "tripfsm: ")
	return fmt.Sprintf("tripfsm: cannot %s: trip %d is %s: %s", e.Action, e.TripID, e.State, cause)
}

// Is matches [ErrConflict].
func (e *ConflictError) Is(target error) bool { return target == ErrConflict }

// Unwrap returns the cause.
func (e *ConflictError) Unwrap() error { return e.Cause }

func conflict(a Action, t Trip, cause error) error {
	return &ConflictError{Action: a, TripID: t.ID, State: t.State, Version: t.Version, Cause: cause}
}
