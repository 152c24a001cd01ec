package tripfsm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/sqltext"
)

// Bounds on trips and on reads.
const (
	// MaxOffers limits the drivers asked for one trip, and so its history.
	MaxOffers = 1000
	// MaxOfferTime limits how long an offer stays open.
	MaxOfferTime = 24 * time.Hour
	// MaxReasonBytes limits the reason given for a change.
	MaxReasonBytes = 1024
	// MaxDataBytes limits a trip's Data.
	MaxDataBytes = 16 << 10
	// MaxFare limits a fare to what any JSON reader keeps exactly.
	MaxFare int64 = 1<<53 - 1
	// MaxBatch limits one call of [Machine.Matching], [Machine.Underway] or [Machine.Busy].
	MaxBatch = 10_000
)

// A Request asks for a trip.
type Request struct {
	// TripID is chosen by the caller, so that a resend can be recognised.
	TripID  int64
	RiderID int64
	Pickup  geo.Point
	Dropoff geo.Point
	// Fare is in minor units, from 0 to [MaxFare].
	Fare int64
	// Data is your own, such as an order's id or a JSON document: up to [MaxDataBytes]
	// of UTF-8 with no NUL. It never changes, and each of the trip's events carries it.
	Data string
}

func (r Request) validate() error {
	if err := cmp.Or(checkID("trip", r.TripID), checkID("rider", r.RiderID)); err != nil {
		return err
	}
	if err := r.Pickup.Validate(); err != nil {
		return fmt.Errorf("%w: pickup: %w", ErrInvalid, err)
	}
	if err := r.Dropoff.Validate(); err != nil {
		return fmt.Errorf("%w: dropoff: %w", ErrInvalid, err)
	}
	if !sqltext.Valid(r.Data, MaxDataBytes) {
		return fmt.Errorf("%w: a trip's data must be at most %d bytes of UTF-8 with no NUL", ErrInvalid, MaxDataBytes)
	}
	return checkFare(r.Fare)
}

// A Trip is a ride at one version.
type Trip struct {
	ID    int64
	State State
	// Version is 1 after the request and grows by one with each change.
	Version int64
	RiderID int64
	// DriverID is 0 until a driver accepts, and again after a withdrawal. A
	// trip that has ended keeps it.
	DriverID int64
	Pickup   geo.Point
	Dropoff  geo.Point
	// Fare is in minor units. It is the request's, until [Machine.Settle] replaces it.
	Fare int64
	// Data is the request's.
	Data string
	// Offer is the unanswered offer, or zero. Only a MATCHING trip has one. It
	// stays past its deadline until [Machine.Expire] clears it.
	Offer Offer
	// Asked lists every driver who was offered the trip, oldest first.
	Asked []int64
	// Reason is the latest given: why the dispatcher chose a driver or gave up, or why
	// the trip was aborted or abandoned.
	Reason    string
	CreatedAt time.Time
	// MatchingSince is when the trip last entered MATCHING.
	MatchingSince time.Time
	UpdatedAt     time.Time
}

func (t Trip) request() Request {
	return Request{TripID: t.ID, RiderID: t.RiderID, Pickup: t.Pickup, Dropoff: t.Dropoff, Fare: t.Fare, Data: t.Data}
}

func (t Trip) clone() Trip {
	t.Asked = slices.Clone(t.Asked)
	return t
}

// An Offer lets one driver accept a trip until a deadline.
type Offer struct {
	DriverID int64
	// Deadline is on the store's clock; see [Machine.Now].
	Deadline time.Time
}

// Live reports whether the offer can be accepted at the given time.
func (o Offer) Live(now time.Time) bool { return o.DriverID != 0 && now.Before(o.Deadline) }

// A Change is one entry in a trip's history. It holds enough of the trip that a
// consumer of its event need not read the store.
type Change struct {
	TripID int64
	// Version is the trip's version after the change.
	Version  int64
	Action   Action
	From, To State
	RiderID  int64
	// DriverID is the driver concerned: the one who acted, was asked, or lost
	// the trip or its offer to a cancellation. It is 0 if there is none.
	DriverID int64
	Pickup   geo.Point
	Dropoff  geo.Point
	// Fare is the trip's fare after the change.
	Fare int64
	Data string
	// Deadline is set for [ActionOffer].
	Deadline time.Time
	// Reason is set for [ActionAbort] and by [Machine.Abandon], and for [ActionOffer]
	// and [ActionGiveUp] if one was given.
	Reason string
	// At is on the store's clock, and never earlier than the change before.
	At time.Time
}

// request returns the details that c shares with its trip's request.
func (c Change) request() Request {
	return Request{TripID: c.TripID, RiderID: c.RiderID, Pickup: c.Pickup, Dropoff: c.Dropoff, Fare: c.Fare, Data: c.Data}
}

func checkFare(fare int64) error {
	if fare < 0 || fare > MaxFare {
		return fmt.Errorf("%w: fare %d is not in 0 to %d", ErrInvalid, fare, MaxFare)
	}
	return nil
}

func checkID(kind string, id int64) error {
	if id <= 0 {
		return fmt.Errorf("%w: %s id %d is not positive", ErrInvalid, kind, id)
	}
	return nil
}

// checkReason admits only what a Postgres text column and JSON keep unchanged.
func checkReason(reason string) error {
	if !sqltext.Valid(reason, MaxReasonBytes) {
		return fmt.Errorf("%w: a reason must be at most %d bytes of UTF-8 with no NUL", ErrInvalid, MaxReasonBytes)
	}
	return nil
}
