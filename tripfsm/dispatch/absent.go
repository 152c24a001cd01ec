package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/tripfsm"
)

// DriverGone is the Reason of a change that took a trip, or its offer, from a driver
// who went offline or silent, and of a trip that ended for that cause.
const DriverGone = "the driver went offline or lost contact"

// checksInSilence is how many checks in a row must find no sign of a driver. Silence
// is counted in checks and not read from a clock, so the time for which the index or
// this process was down is not held against anybody.
const checksInSilence = 4

// Offline removes a driver from the index until their next ping, and frees what they
// hold. An offer moves on, and a trip before its pickup is matched again. A trip that
// is ON_TRIP ends at the share of its fare that was driven, or is aborted if none was.
// It is safe to resend.
func (d *Dispatcher) Offline(ctx context.Context, driverID int64) error {
	last, err := d.drivers.Get(ctx, driverID)
	if err != nil && !errors.Is(err, geo.ErrNotFound) {
		return fmt.Errorf("dispatch: find a driver: %w", err)
	}
	// The trip comes first, so that a resend still finds the position that sets its fare.
	err = d.abandonLatest(ctx, last, func() (tripfsm.Trip, error) { return d.trips.Active(ctx, tripfsm.Driver, driverID) })
	if err != nil {
		return err
	}
	at := time.Now()
	if last.At.After(at) { // the phone's clock is fast
		at = last.At
	}
	if _, err := d.drivers.Remove(ctx, driverID, at); err != nil {
		return fmt.Errorf("dispatch: remove a driver: %w", err)
	}
	return d.abandonLatest(ctx, last, func() (tripfsm.Trip, error) { return d.trips.Offered(ctx, driverID) })
}

// abandonLatest abandons the trip that find returns, if any, and looks again after a
// lost race.
func (d *Dispatcher) abandonLatest(ctx context.Context, last geo.Position, find func() (tripfsm.Trip, error)) error {
	for {
		t, err := find()
		if errors.Is(err, tripfsm.ErrNotFound) {
			return nil
		}
		if err == nil {
			err = d.abandon(ctx, t, last)
		}
		if !errors.Is(err, tripfsm.ErrStale) {
			return err
		}
	}
}

// abandon frees t from its driver, whose last position may be zero for unknown.
func (d *Dispatcher) abandon(ctx context.Context, t tripfsm.Trip, last geo.Position) error {
	after, err := d.trips.Abandon(ctx, t, d.fareSoFar(ctx, t, last), DriverGone)
	if err == nil {
		d.abandoned.Add(1)
		d.releaseOffer(ctx, after, driverOf(t))
		d.announce(after)
	}
	return err
}

// fareSoFar returns the share of the fare, to a tenth, that the trip is known to have
// earned: the driving time from its pickup, less what was left from the last position.
func (d *Dispatcher) fareSoFar(ctx context.Context, t tripfsm.Trip, last geo.Position) int64 {
	if t.State != tripfsm.OnTrip || last.At.IsZero() {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, d.opts.CallTimeout)
	defer cancel()
	whole, left := geo.Distance(t.Pickup, t.Dropoff), geo.Distance(last.Point, t.Dropoff)
	etas, err := d.eta.ETAs(ctx, nil, []geo.Point{t.Pickup, last.Point}, t.Dropoff)
	if err == nil && len(etas) == 2 && min(etas[0], etas[1]) >= 0 { // else straight lines will do
		whole, left = etas[0].Seconds(), etas[1].Seconds()
	}
	if left >= whole {
		return 0
	}
	return t.Fare * int64(math.Round(10*(whole-left)/whole)) / 10
}

func driverOf(t tripfsm.Trip) int64 { return cmp.Or(t.DriverID, t.Offer.DriverID) }

// A contact is what the checks know of the driver who holds a trip or its offer.
type contact struct {
	driverID, version int64
	last              geo.Position
	missed            int // checks in a row with no newer position and no change to the trip
}

// watchSilence abandons the trips of silent drivers, until ctx ends.
func (d *Dispatcher) watchSilence(ctx context.Context) {
	contacts := map[int64]*contact{} // by trip id
	background.Loop{
		Interval: d.opts.Silence / checksInSilence,
		Work: func(ctx context.Context) error {
			trips, err := d.heldTrips(ctx)
			if err != nil {
				return err
			}
			known := contacts
			contacts = make(map[int64]*contact, len(trips))
			var checks errgroup.Group
			checks.SetLimit(d.opts.Workers)
			for _, t := range trips {
				if contacts[t.ID] != nil {
					continue // it changed between two reads
				}
				c := known[t.ID]
				if c == nil || c.driverID != driverOf(t) {
					c = &contact{driverID: driverOf(t)}
				}
				contacts[t.ID] = c
				checks.Go(func() error { return d.check(ctx, t, c) })
			}
			return checks.Wait()
		},
		Failed: func(err error) {
			d.failures.Add(1)
			d.opts.Logger.WarnContext(ctx, "dispatch: cannot check for silent drivers", "error", err)
		},
	}.Run(ctx)
}

// check counts a driver's silence, and abandons their trip once it has lasted too long.
func (d *Dispatcher) check(ctx context.Context, t tripfsm.Trip, c *contact) error {
	ctx, cancel := context.WithTimeout(ctx, attemptCalls*d.opts.CallTimeout)
	defer cancel()
	position, err := d.drivers.Get(ctx, c.driverID)
	switch {
	case err != nil && !errors.Is(err, geo.ErrNotFound):
		c.missed = 0 // they could not have reported
		return fmt.Errorf("dispatch: find a driver: %w", err)
	case position.At.After(c.last.At):
		c.last, c.missed = position, 0
	case t.Version != c.version:
		c.missed = 0
	default:
		c.missed++
	}
	c.version = t.Version

	allowed := checksInSilence
	if t.State == tripfsm.OnTrip {
		allowed *= OnTripSilences
	}
	if c.missed < allowed {
		return nil
	}
	if err := d.abandon(ctx, t, c.last); !errors.Is(err, tripfsm.ErrConflict) {
		return err
	}
	d.lostRaces.Add(1)
	return nil
}

// heldTrips returns the trips that have a driver or an offer.
func (d *Dispatcher) heldTrips(ctx context.Context) (held []tripfsm.Trip, err error) {
	readAll := func(read func(context.Context, int64, int) ([]tripfsm.Trip, error), key func(tripfsm.Trip) int64) error {
		for after := int64(0); ; {
			call, cancel := context.WithTimeout(ctx, attemptCalls*d.opts.CallTimeout)
			trips, err := read(call, after, tripfsm.MaxBatch)
			cancel()
			for _, t := range trips {
				if after = key(t); driverOf(t) != 0 {
					held = append(held, t)
				}
			}
			if len(trips) < tripfsm.MaxBatch {
				return err
			}
		}
	}
	if err := readAll(d.trips.Underway, driverOf); err != nil {
		return nil, err
	}
	err = readAll(d.trips.Matching, func(t tripfsm.Trip) int64 { return t.ID })
	return held, err
}
