package main

import (
	"context"
	"database/sql"
	"errors"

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
		group("notification", func(c tripfsm.Change) bool { return messageOf(c) != message{} }, notify),
		group("payment", func(c tripfsm.Change) bool { return c.To == tripfsm.Completed }, charge),
		group("analytics", func(c tripfsm.Change) bool { return c.Action == tripfsm.ActionRequest || c.To.Final() }, count),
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
