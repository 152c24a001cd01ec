package dispatch

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
)

// maxFreedDrivers bounds the drivers queued for Run. Any more wait for the next poll.
const maxFreedDrivers = 1024

// Stats counts a dispatcher's work. A step that two racing attempts both take
// is stored once but counted twice.
type Stats struct {
	Offers      int64 // offers made
	Expired     int64 // offers that got no answer
	NoDriver    int64 // trips given up
	Abandoned   int64 // trips and offers taken from drivers who went offline or silent
	LostRaces   int64 // attempts dropped because the trip had moved on
	Failures    int64 // scans and attempts that the trip store, the index or Suits failed
	LeaseErrors int64 // failed calls to the leases
	ETAErrors   int64 // attempts that fell back on straight lines
}

// A Dispatcher matches trips with drivers. It is safe for concurrent use.
//
// Its actions return what those of [tripfsm.Machine] do, and are as safe to
// resend. For Arrive, Start, Complete and Settle, call the machine.
type Dispatcher struct {
	trips   *tripfsm.Machine
	drivers geo.Store[int64]
	leases  Leases
	eta     ETA
	opts    Options

	// These tell Run of work that need not wait for the next poll.
	changedTrips chan tripfsm.Trip
	freedDrivers chan int64
	scanRequests chan struct{}
	woken        atomic.Bool // Wake was called, so the next scan is a poll

	offers, expired, noDriver, abandoned, lostRaces, failures, leaseErrors, etaErrors atomic.Int64
}

// New returns a dispatcher that offers trips to the drivers in the index. The
// index may hold busy drivers too, but should drop those who stop reporting.
func New(trips *tripfsm.Machine, drivers geo.Store[int64], leases Leases, eta ETA, opts *Options) (*Dispatcher, error) {
	if trips == nil || drivers == nil || leases == nil || eta == nil {
		return nil, invalidf("trips, drivers, leases and eta must not be nil")
	}
	o, err := cmp.Or(opts, &Options{}).resolve()
	if err != nil {
		return nil, err
	}
	return &Dispatcher{
		trips: trips, drivers: drivers, leases: leases, eta: eta, opts: o,
		changedTrips: make(chan tripfsm.Trip, o.Workers),
		freedDrivers: make(chan int64, maxFreedDrivers),
		scanRequests: make(chan struct{}, 1),
	}, nil
}

// Stats returns the counts so far.
func (d *Dispatcher) Stats() Stats {
	return Stats{
		Offers: d.offers.Load(), Expired: d.expired.Load(), NoDriver: d.noDriver.Load(), Abandoned: d.abandoned.Load(),
		LostRaces: d.lostRaces.Load(), Failures: d.failures.Load(),
		LeaseErrors: d.leaseErrors.Load(), ETAErrors: d.etaErrors.Load(),
	}
}

// DriverFree tells [Dispatcher.Run] that a driver has come free, as by completing a
// trip. The trip that has waited longest among those in reach that they suit is then
// matched without waiting for the next poll. The dispatcher's own actions and
// [Dispatcher.Changed] do this by themselves. It never blocks.
func (d *Dispatcher) DriverFree(driverID int64) { trySend(d.freedDrivers, driverID) }

// Wake makes [Dispatcher.Run] poll now, which searches again for every waiting
// trip. For a single driver use [Dispatcher.DriverFree]. It never blocks.
func (d *Dispatcher) Wake() {
	d.woken.Store(true)
	d.requestScan()
}

func (d *Dispatcher) requestScan() { trySend(d.scanRequests, struct{}{}) }

// announce hands a trip that has changed to Run. If the queue is full, a scan finds it.
func (d *Dispatcher) announce(t tripfsm.Trip) {
	if !trySend(d.changedTrips, t) {
		d.requestScan()
	}
}

func trySend[T any](queue chan<- T, v T) (sent bool) {
	select {
	case queue <- v:
		return true
	default:
		return false
	}
}

// Request creates a trip and starts matching it.
func (d *Dispatcher) Request(ctx context.Context, r tripfsm.Request) (tripfsm.Trip, error) {
	t, err := d.trips.Request(ctx, r)
	if err == nil {
		d.announce(t)
	}
	return t, err
}

// Accept gives the trip to the driver and releases the lease. From here on the
// trip keeps other offers away, so the driver is free the moment it ends.
func (d *Dispatcher) Accept(ctx context.Context, tripID, driverID int64) (tripfsm.Trip, error) {
	t, err := d.trips.Accept(ctx, tripID, driverID)
	if err == nil {
		d.releaseOffer(ctx, t, driverID)
	}
	return t, err
}

// Decline turns down the offer, releases the lease and moves on to the next driver.
func (d *Dispatcher) Decline(ctx context.Context, tripID, driverID int64) (tripfsm.Trip, error) {
	t, err := d.trips.Decline(ctx, tripID, driverID)
	if err == nil {
		d.Changed(ctx, t)
	}
	return t, err
}

// Withdraw frees the driver and starts matching the trip again, with a new Timeout.
func (d *Dispatcher) Withdraw(ctx context.Context, tripID, driverID int64) (tripfsm.Trip, error) {
	t, err := d.trips.Withdraw(ctx, tripID, driverID)
	if err == nil {
		d.Changed(ctx, t)
	}
	return t, err
}

// Cancel ends the rider's trip and frees the driver who had it or its offer.
func (d *Dispatcher) Cancel(ctx context.Context, tripID, riderID int64) (tripfsm.Trip, error) {
	t, err := d.trips.Cancel(ctx, tripID, riderID)
	if err == nil {
		d.Changed(ctx, t)
	}
	return t, err
}

// Abort ends any active trip for an operator, and frees the driver who had it or its offer.
func (d *Dispatcher) Abort(ctx context.Context, tripID int64, reason string) (tripfsm.Trip, error) {
	t, err := d.trips.Abort(ctx, tripID, reason)
	if err == nil {
		d.Changed(ctx, t)
	}
	return t, err
}

// Changed takes the result of an action that did not go through the dispatcher, such as
// one in a transaction of yours. Call it after the commit. It releases the lease of an
// offer that has ended, and matches the trip, or the driver whom it freed, at once.
//
// It is safe to call twice. Without the call, the lease runs out by itself and matching
// waits for a poll.
func (d *Dispatcher) Changed(ctx context.Context, t tripfsm.Trip) {
	if len(t.Asked) > 0 && t.Offer.DriverID == 0 {
		lastAsked := t.Asked[len(t.Asked)-1]
		if t.State.Active() && t.DriverID == lastAsked {
			d.releaseOffer(ctx, t, lastAsked)
		} else {
			d.free(ctx, t, lastAsked)
		}
	}
	d.announce(t)
}

// free makes the driver of an offer or trip that has ended available to other trips.
func (d *Dispatcher) free(ctx context.Context, t tripfsm.Trip, driverID int64) {
	d.releaseOffer(ctx, t, driverID)
	d.DriverFree(driverID)
}
