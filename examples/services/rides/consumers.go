package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/tripfsm"
)

// startConsumers subscribes two kinds of handler. A group's work is done once, by any
// instance. A watch keeps the memory of every instance up to date, and starts far
// enough back to fill surge's window.
func (s *service) startConsumers(ctx context.Context) error {
	a := s.app
	handled, err := a.SQL.Handled(ctx)
	if err != nil {
		return err
	}
	// Most changes mean nothing to a group, and those cost it no transaction.
	group := func(name string, wants func(tripfsm.Change) bool, write func(context.Context, *sql.Tx, tripfsm.Change) error) error {
		return a.Log.Subscribe(tripfsm.Topic, name, func(ctx context.Context, e events.Event) error {
			change, err := tripfsm.ParseEvent(e)
			if err != nil || !wants(change) {
				return err
			}
			return handled.Handler(name, func(ctx context.Context, tx *sql.Tx, _ events.Event) error { return write(ctx, tx, change) })(ctx, e)
		})
	}
	since := s.started.Add(-surgeWindow)
	return errors.Join(
		group("notification", func(c tripfsm.Change) bool { return messages[c.Action] != message{} }, notify),
		group("payment", func(c tripfsm.Change) bool { return c.To == tripfsm.Completed }, charge),
		group("analytics", func(c tripfsm.Change) bool { return c.Action == tripfsm.ActionRequest || c.To.Final() }, count),
		a.Log.Subscribe(pingTopic, "archive", s.archivePings),
		a.Log.Watch(pingTopic, since, s.observePings),
		a.Log.Watch(tripfsm.Topic, since, s.observeTrip),
	)
}

func (s *service) observeTrip(ctx context.Context, e events.Event) error {
	c, err := tripfsm.ParseEvent(e)
	if err != nil {
		return err
	}
	s.busy.note(tripfsm.Trip{ID: c.TripID, Version: c.Version, State: c.To, DriverID: c.DriverID})
	if c.At.After(s.started) {
		s.streams.tell(c)
	}
	if c.To.Final() && c.DriverID != 0 {
		s.dispatcher.DriverFree(c.DriverID)
	}
	return s.surge.Handle(ctx, e)
}

// A message is what a change means to its rider and to its driver.
type message struct{ rider, driver string }

var messages = map[tripfsm.Action]message{
	tripfsm.ActionOffer:    {driver: "A rider nearby needs a car."},
	tripfsm.ActionAccept:   {rider: "Your driver is on the way."},
	tripfsm.ActionArrive:   {rider: "Your driver has arrived."},
	tripfsm.ActionStart:    {rider: "Your trip has started."},
	tripfsm.ActionComplete: {rider: "Your trip is complete.", driver: "The trip is complete."},
	tripfsm.ActionWithdraw: {rider: "Your driver withdrew. We are looking for another."},
	tripfsm.ActionCancel:   {rider: "Your trip is cancelled.", driver: "The rider cancelled the trip."},
	tripfsm.ActionGiveUp:   {rider: "No driver was found. Please try again."},
	tripfsm.ActionAbort:    {rider: "We had to end your trip.", driver: "We had to end the trip."},
}

type notification struct {
	TripID    int64     `json:"trip_id,string"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
	version   int64
}

// notificationOf returns what a change tells a user, if anything.
func notificationOf(c tripfsm.Change, user int64) (notification, bool) {
	text := messages[c.Action].driver
	if user == c.RiderID {
		text = messages[c.Action].rider
	}
	return notification{c.TripID, text, c.At, c.Version}, text != "" && user != 0
}

func notify(ctx context.Context, tx *sql.Tx, c tripfsm.Change) error {
	for _, user := range []int64{c.RiderID, c.DriverID} {
		if n, ok := notificationOf(c, user); ok {
			if _, err := tx.ExecContext(ctx, `
				INSERT INTO notifications (user_id, created_us, trip_id, version, text) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT DO NOTHING`, user, c.At.UnixMicro(), c.TripID, c.Version, n.Text); err != nil {
				return err
			}
		}
	}
	return nil
}

// charge writes the ledger. Its key allows a trip one row, however old a redelivery.
func charge(ctx context.Context, tx *sql.Tx, c tripfsm.Change) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO payments (trip_id, rider_id, driver_id, amount, created_us) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`, c.TripID, c.RiderID, c.DriverID, c.Fare, c.At.UnixMicro())
	return err
}

func count(ctx context.Context, tx *sql.Tx, c tripfsm.Change) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO trip_totals (action, trips, fares) VALUES ($1, 1, $2)
		ON CONFLICT (action) DO UPDATE SET trips = trip_totals.trips + 1, fares = trip_totals.fares + excluded.fares`,
		c.Action.String(), c.Fare)
	return err
}
