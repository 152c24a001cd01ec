package main

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

type offerView struct {
	TripID    int64     `json:"trip_id,string"`
	ExpiresAt time.Time `json:"expires_at"`
	Pickup    place     `json:"pickup"`
	Dropoff   place     `json:"dropoff"`
	Fare      int64     `json:"fare"`
}

func viewOffer(t tripfsm.Trip) offerView {
	return offerView{t.ID, t.Offer.Deadline, place(t.Pickup), place(t.Dropoff), t.Fare}
}

type tripView struct {
	TripID   int64         `json:"trip_id,string"`
	State    tripfsm.State `json:"state"`
	Version  int64         `json:"version"`
	Pickup   place         `json:"pickup"`
	Dropoff  place         `json:"dropoff"`
	Fare     int64         `json:"fare"`
	Currency string        `json:"currency"`
	*plan                  // nil for a trip that has no Data
	// Route leads from the pickup to the dropoff, until the trip starts.
	Route [][2]float64 `json:"route,omitempty"`
	// OfferExpiresAt is for the driver who holds the offer.
	OfferExpiresAt time.Time   `json:"offer_expires_at,omitzero"`
	DriverID       int64       `json:"driver_id,string,omitzero"`
	Driver         *driverCard `json:"driver,omitempty"`
	// ETA and Path lead to the pickup until the trip starts, and then to the dropoff.
	ETA    *int64       `json:"eta_seconds,omitempty"`
	Path   [][2]float64 `json:"path,omitempty"`
	Reason string       `json:"reason,omitzero"`
	// MatchingAgain says that the trip has lost a driver, and waits for another.
	MatchingAgain bool `json:"matching_again,omitzero"`
	// EndedEarly says that the driver went offline with the rider aboard.
	EndedEarly bool `json:"ended_early,omitzero"`
}

// viewTrip returns what a user may see of a trip. A driver who has left it learns
// nothing of the next one, and nobody can follow a driver once it has ended.
func (s *service) viewTrip(ctx context.Context, t tripfsm.Trip, user int64) (tripView, error) {
	view := tripView{
		TripID: t.ID, State: t.State, Version: t.Version,
		Pickup: place(t.Pickup), Dropoff: place(t.Dropoff), Fare: t.Fare, Currency: currency,
	}
	if t.Data != "" {
		view.plan = new(plan)
		if err := json.Unmarshal([]byte(t.Data), view.plan); err != nil {
			return view, err
		}
	}
	if t.State.Active() && t.State != tripfsm.OnTrip {
		if way, err := s.city.Graph.Fastest(t.Pickup, t.Dropoff); err == nil {
			view.Route = pairs(way.Path...)
		}
	}
	if user == t.Offer.DriverID {
		view.OfferExpiresAt = t.Offer.Deadline
	}
	if user != t.RiderID && user != t.DriverID {
		return view, nil
	}
	view.MatchingAgain = t.State == tripfsm.Matching && t.MatchingSince.After(t.CreatedAt)
	view.EndedEarly = t.State.Final() && t.Reason == dispatch.DriverGone
	if t.DriverID != 0 || t.State == tripfsm.NoDriver {
		view.Reason = t.Reason
	}
	if t.DriverID == 0 {
		return view, nil
	}
	card, err := s.card(ctx, t.DriverID)
	view.DriverID, view.Driver = t.DriverID, &card
	if err == nil && t.State.Active() {
		s.locate(ctx, t, &view)
	}
	return view, err
}

// locate adds the driver's position and way ahead, as far as they are known. The trip
// itself must still be shown while the index is down or the car is off the map.
func (s *service) locate(ctx context.Context, t tripfsm.Trip, view *tripView) {
	position, err := s.drivers.Get(ctx, t.DriverID)
	if err != nil {
		return
	}
	view.Driver.Location = new(place(position.Point))
	goal := t.Pickup
	switch t.State {
	case tripfsm.Arrived:
		view.ETA = new(int64(0))
		return
	case tripfsm.OnTrip:
		goal = t.Dropoff
	}
	if way, err := s.city.Graph.Fastest(position.Point, goal); err == nil {
		view.ETA, view.Path = new(seconds(way.Duration)), pairs(way.Path...)
	}
}

func seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }
