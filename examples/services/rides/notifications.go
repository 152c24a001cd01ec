package main

import (
	"context"
	"database/sql"
	"time"

	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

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

// goneMessages are for the steps that were taken for a driver who is gone.
var goneMessages = map[tripfsm.Action]message{
	tripfsm.ActionWithdraw: {
		rider:  "Your driver went offline. We are looking for another.",
		driver: "You went offline, so the trip goes to another driver.",
	},
	tripfsm.ActionComplete: {
		rider:  "Your driver went offline, so your trip ended early. You pay only for the part that was driven.",
		driver: "You went offline, so the trip ended early. You are paid for the part that you drove.",
	},
	tripfsm.ActionAbort: {
		rider:  "Your driver went offline, so we had to end your trip. You were not charged.",
		driver: "You went offline, so we had to end the trip, with no fare.",
	},
}

func messageOf(c tripfsm.Change) message {
	if c.Reason == dispatch.DriverGone {
		return goneMessages[c.Action]
	}
	return messages[c.Action]
}

type notification struct {
	TripID    int64     `json:"trip_id,string"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
	version   int64
}

// notificationOf returns what a change tells a user, if anything.
func notificationOf(c tripfsm.Change, user int64) (notification, bool) {
	text := messageOf(c).driver
	if user == c.RiderID {
		text = messageOf(c).rider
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
