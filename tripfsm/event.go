package tripfsm

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
)

// Topic is the topic of every trip event.
const Topic = "trips"

// eventFormat is the version of payload.
const eventFormat = 1

var eventTypes = [numActions]string{
	ActionRequest:  "trip.requested",
	ActionOffer:    "trip.offered",
	ActionDecline:  "trip.declined",
	ActionExpire:   "trip.offer_expired",
	ActionAccept:   "trip.accepted",
	ActionArrive:   "trip.arrived",
	ActionStart:    "trip.started",
	ActionComplete: "trip.completed",
	ActionWithdraw: "trip.withdrawn",
	ActionCancel:   "trip.cancelled",
	ActionGiveUp:   "trip.no_driver",
	ActionAbort:    "trip.aborted",
}

// payload is an event's data. It is apart from Change so that the Go type can
// change while the stored format stays.
type payload struct {
	Format   int       `json:"format"`
	TripID   int64     `json:"trip_id,string"`
	Version  int64     `json:"version"`
	Action   Action    `json:"action"`
	From     State     `json:"from"`
	To       State     `json:"to"`
	RiderID  int64     `json:"rider_id,string"`
	DriverID int64     `json:"driver_id,string,omitzero"`
	Pickup   point     `json:"pickup"`
	Dropoff  point     `json:"dropoff"`
	Fare     int64     `json:"fare"`
	Data     string    `json:"data,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	Reason   string    `json:"reason,omitzero"`
	At       time.Time `json:"at"`
}

type point struct {
	Lat float64 `json:"lat"`
	Lng float64 `json:"lng"`
}

// Event returns the change as an event on [Topic], with a type such as
// "trip.accepted". Its key is the trip's id, which keeps a trip's events in
// order. Its ID is "trip-ID-VERSION", the same each time it is made.
func (c Change) Event() (events.Event, error) {
	if err := c.validate(); err != nil {
		return events.Event{}, err
	}
	data, err := json.Marshal(payload{
		Format: eventFormat, TripID: c.TripID, Version: c.Version, Action: c.Action, From: c.From, To: c.To,
		RiderID: c.RiderID, DriverID: c.DriverID, Pickup: point(c.Pickup), Dropoff: point(c.Dropoff), Fare: c.Fare,
		Data: c.Data, Deadline: c.Deadline, Reason: c.Reason, At: c.At,
	})
	if err != nil {
		return events.Event{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return events.Event{
		ID:    fmt.Sprintf("trip-%d-%d", c.TripID, c.Version),
		Topic: Topic,
		Key:   strconv.FormatInt(c.TripID, 10),
		Type:  eventTypes[c.Action],
		Time:  c.At,
		Data:  data,
	}, nil
}

// ParseEvent is the inverse of [Change.Event]. Its error wraps
// [events.ErrPermanent], so a handler can return it as it is.
func ParseEvent(e events.Event) (Change, error) {
	c, err := parseEvent(e)
	if err != nil {
		return Change{}, fmt.Errorf("%w: event %.40q: %w", err, e.ID, events.ErrPermanent)
	}
	return c, nil
}

func parseEvent(e events.Event) (Change, error) {
	var p payload
	if err := json.Unmarshal(e.Data, &p); err != nil {
		return Change{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if p.Format != eventFormat {
		return Change{}, fmt.Errorf("%w: format %d, and only %d is known", ErrInvalid, p.Format, eventFormat)
	}
	if e.Type != eventTypes[p.Action] {
		return Change{}, fmt.Errorf("%w: type %.40q does not fit the action %s", ErrInvalid, e.Type, p.Action)
	}
	c := Change{
		TripID: p.TripID, Version: p.Version, Action: p.Action, From: p.From, To: p.To,
		RiderID: p.RiderID, DriverID: p.DriverID, Pickup: geo.Point(p.Pickup), Dropoff: geo.Point(p.Dropoff), Fare: p.Fare,
		Data: p.Data, Deadline: p.Deadline, Reason: p.Reason, At: p.At,
	}
	return c, c.validate()
}

func (c Change) validate() error {
	if to, ok := Next(c.From, c.Action); !ok || to != c.To {
		return fmt.Errorf("%w: %s does not lead from %s to %s", ErrInvalid, c.Action, c.From, c.To)
	}
	if c.Version < 1 || c.At.IsZero() {
		return fmt.Errorf("%w: a change needs a version and a time", ErrInvalid)
	}
	if err := checkReason(c.Reason); err != nil {
		return err
	}
	return c.request().validate()
}
