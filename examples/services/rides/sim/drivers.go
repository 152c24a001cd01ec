package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/tripfsm"
)

const (
	tick       = 200 * time.Millisecond
	pingEvery  = 2 * time.Second
	pollEvery  = time.Second
	retryAfter = time.Second
	thinkTime  = time.Second     // before accepting
	boardTime  = 6 * time.Second // between arriving and starting
	hireBatch  = 50              // accounts made in one tick
)

type car struct {
	motion
	key    string
	driver int64
	// trip is the car's trip, or in MATCHING the one on offer to it, or zero.
	trip            tripfsm.Trip
	actAt, nextPing time.Time
}

func (c *car) busy() bool { return c.trip.State.Active() && c.trip.State != tripfsm.Matching }

// drivers is the state of every car. One goroutine owns it.
type drivers struct {
	*Fleet
	places   *places
	rng      *rand.Rand
	all      []*car
	byDriver map[int64]*car

	moved, nextPoll, nextHire time.Time
}

func newDrivers(f *Fleet, p *places) *drivers {
	return &drivers{Fleet: f, places: p, rng: rand.New(rand.NewPCG(2, 2)), byDriver: map[int64]*car{}, moved: time.Now()}
}

func (d *drivers) step(ctx context.Context) {
	d.hire(ctx)
	now := time.Now()
	if !now.Before(d.nextPoll) {
		d.nextPoll = now.Add(pollEvery)
		_ = d.call(ctx, "read who has a trip", d.readTrips)
		_ = d.call(ctx, "read the offers", d.readOffers)
	}
	// After a stall the cars carry on from where they were, and do not leap.
	seconds := min(now.Sub(d.moved), pingEvery).Seconds() * d.opts.Speed
	d.moved = now

	cars := make([]Car, len(d.all))
	pingsWork, actsWork := true, true // one failure is enough for a tick
	for i, c := range d.all {
		if !c.busy() && len(c.path) == 0 {
			d.cruise(c)
		}
		moving := len(c.path) > 0
		c.drive(d.places, seconds, d.Rain())
		// A car that waits for its rider keeps quiet, or it would pass for a jam.
		arrived := c.busy() && len(c.path) == 0
		if pingsWork && moving && (arrived || !now.Before(c.nextPing)) {
			pingsWork = d.ping(ctx, c)
		}
		if actsWork && (arrived || c.trip.State == tripfsm.Matching) && !now.Before(c.actAt) {
			actsWork = d.proceed(ctx, c)
		}
		cars[i] = Car{Key: c.key, Driver: c.driver, Point: c.at, Busy: c.busy()}
	}
	d.cars.Store(&cars)
}

// hire adds some of the cars that are still missing.
func (d *drivers) hire(ctx context.Context) {
	if time.Now().Before(d.nextHire) {
		return
	}
	for range min(hireBatch, d.opts.Drivers-len(d.all)) {
		n := len(d.all) + 1
		id, err := d.account(ctx, fmt.Sprintf("Simulated driver %d", n), tripfsm.Driver, fmt.Sprintf("SIM-%04d", n))
		if err != nil {
			d.nextHire = time.Now().Add(retryAfter)
			return
		}
		c := &car{key: strconv.Itoa(n), driver: id}
		c.at = d.places.somewhere(d.rng, false)
		d.all, d.byDriver[id] = append(d.all, c), c
	}
}

func (d *drivers) cruise(c *car) {
	if !c.headFor(d.city.Graph, d.places.somewhere(d.rng, d.Rain())) {
		c.at = pick(d.rng, d.places.town) // a trip left it where no road leads out
	}
}

func (d *drivers) ping(ctx context.Context, c *car) bool {
	// The jitter spreads the fleet's pings over the ticks.
	c.nextPing = time.Now().Add(pingEvery - time.Duration(d.rng.Int64N(int64(2*tick))))
	return d.call(ctx, "ping", func(ctx context.Context) error {
		return d.backend.Ping(ctx, route.Ping{Vehicle: c.driver, Point: c.at, At: time.Now(), Speed: c.speed, Heading: c.heading})
	}) == nil
}

var nextAction = map[tripfsm.State]tripfsm.Action{
	tripfsm.Matching: tripfsm.ActionAccept,
	tripfsm.Accepted: tripfsm.ActionArrive,
	tripfsm.Arrived:  tripfsm.ActionStart,
	tripfsm.OnTrip:   tripfsm.ActionComplete,
}

// proceed takes the next step of the car's trip, and reports whether the backend answered.
func (d *drivers) proceed(ctx context.Context, c *car) bool {
	t, err := d.act(ctx, c.driver, c.trip.ID, nextAction[c.trip.State])
	if err != nil && !refused(err) {
		c.actAt = time.Now().Add(retryAfter)
		return false
	}
	d.follow(c, t)
	return true
}

// follow sets the car on the part of t that comes next, or frees it if t is not its trip.
func (d *drivers) follow(c *car, t tripfsm.Trip) {
	if t.DriverID != c.driver || !t.State.Active() {
		c.trip = tripfsm.Trip{}
		return
	}
	c.trip, c.actAt = t, time.Now()
	to := t.Pickup
	switch t.State {
	case tripfsm.Arrived:
		c.path, c.actAt = nil, c.actAt.Add(d.paced(boardTime))
		return
	case tripfsm.OnTrip:
		to = t.Dropoff
	}
	if !c.headFor(d.city.Graph, to) {
		c.path = []geo.Point{to} // better to cut across than to strand the rider
	}
}

// readTrips finds, with one query, the trips that were cancelled and those that
// the fleet does not know of, as after a restart.
func (d *drivers) readTrips(ctx context.Context) error {
	ids := make([]int64, len(d.all))
	for i, c := range d.all {
		ids[i] = c.driver
	}
	busy, err := d.backend.Trips().Busy(ctx, ids)
	if err != nil {
		return err
	}
	for i, c := range d.all {
		if busy[i] == c.busy() {
			continue
		}
		var t tripfsm.Trip
		if busy[i] {
			if t, err = d.backend.Trips().Active(ctx, tripfsm.Driver, c.driver); err != nil {
				return err
			}
		}
		if t.State == tripfsm.Arrived || t.State == tripfsm.OnTrip {
			if snap, err := d.city.Graph.Snap(t.Pickup); err == nil {
				c.at = snap.Point
			}
		}
		d.follow(c, t)
	}
	return nil
}

// readOffers finds every car's offer in the list of waiting trips.
func (d *drivers) readOffers(ctx context.Context) error {
	const batch = 1000
	for after := int64(0); ; {
		trips, err := d.backend.Trips().Matching(ctx, after, batch)
		for _, t := range trips {
			if c := d.byDriver[t.Offer.DriverID]; c != nil && c.trip.ID == 0 {
				c.trip = t
				c.actAt = time.Now().Add(min(d.paced(thinkTime), t.Offer.Deadline.Sub(t.UpdatedAt)/8))
			}
			after = t.ID
		}
		if len(trips) < batch {
			return err
		}
	}
}
