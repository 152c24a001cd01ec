package surge

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/tripfsm"
)

// heartbeatsInTTL is how many pings in each DriverTTL also count as heartbeats.
const heartbeatsInTTL = 64

// A Map follows requests and free drivers, and keeps a multiplier for each
// cell. It is safe for concurrent use.
//
// Times are kept to the millisecond. One that is not after 1970, or is over
// [geo.MaxAhead] ahead of the clock, is refused with [ErrInvalid]. Repeated and
// late reports are not errors.
type Map struct {
	opts     Options
	drivers  *table[driver]
	trips    *table[trip]
	heard    atomic.Int64 // the time of the latest ping or heartbeat, in Unix milliseconds
	updating sync.Mutex
	prices   atomic.Pointer[prices]
}

type driver struct {
	point  geo.Point
	online bool
}

// A trip is what its events add up to, in any order.
type trip struct {
	pickup      geo.Point
	requestedAt int64         // in Unix milliseconds; 0 until the request is seen
	version     int64         // of the latest change seen
	driver      int64         // whom the trip occupies at that version, or 0
	rider       int64         // 0 until an event is seen
	state       tripfsm.State // at that version
}

// merge keeps the earliest request and the highest version, so the order of reports does not matter.
func (t trip) merge(report trip) trip {
	if report.requestedAt != 0 && (t.requestedAt == 0 || report.requestedAt < t.requestedAt) {
		t.pickup = report.pickup
		t.requestedAt = report.requestedAt
	}
	if report.version > t.version {
		t.version = report.version
		t.driver = report.driver
		t.rider = report.rider
		t.state = report.state
	}
	return t
}

// New returns a map with no surge anywhere.
func New(opts *Options) (*Map, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	m := &Map{
		opts:    o,
		drivers: newTable[driver](o.DriverTTL, o.MaxDrivers),
		trips:   newTable[trip](o.TripTTL, o.MaxTrips),
	}
	m.prices.Store(&prices{})
	return m, nil
}

// Driver records a ping, unless a later one or a later Offline is known. Busy
// drivers may ping too: [Map.Handle] learns which they are.
func (m *Map) Driver(id int64, p geo.Point, at time.Time) error {
	return m.putDriver(id, driver{p, true}, at)
}

// Offline stops counting a driver until they send a ping later than at.
func (m *Map) Offline(id int64, at time.Time) error {
	return m.putDriver(id, driver{}, at)
}

func (m *Map) putDriver(id int64, d driver, at time.Time) error {
	if err := checkReport(id, d.point, at); err != nil {
		return err
	}
	ms := at.UnixMilli()
	if ms-m.heard.Load() >= m.opts.DriverTTL.Milliseconds()/heartbeatsInTTL { // few pings need write it
		m.Heartbeat(at)
	}
	keepLatest := func(old entry[driver]) driver {
		if ms > old.at || (ms == old.at && !d.online) { // going offline wins a tie
			return d
		}
		return old.value
	}
	if !m.drivers.put(id, ms, keepLatest) {
		return fmt.Errorf("%w: %d drivers", ErrFull, m.opts.MaxDrivers)
	}
	return nil
}

// Heartbeat says that the pings up to the time at have arrived, even if there were
// none. It is optional, and lets a map with no drivers tell that from an outage. Send
// it the way that pings come, several times in each DriverTTL.
func (m *Map) Heartbeat(at time.Time) {
	ms := min(at.UnixMilli(), time.Now().UnixMilli()) // a fast clock must not vouch for the future
	for {
		heard := m.heard.Load()
		if ms <= heard || m.heard.CompareAndSwap(heard, ms) {
			return
		}
	}
}

// Request records demand at p. A trip counts once, at its earliest report,
// whether that comes through Request or [Map.Handle].
func (m *Map) Request(tripID int64, p geo.Point, at time.Time) error {
	return m.putTrip(tripID, trip{pickup: p, requestedAt: at.UnixMilli()}, at)
}

// Handle applies an event of [tripfsm.Topic], and ignores other topics. A
// request is demand unless it is cancelled, and a driver who accepts is not free
// until the trip ends or they withdraw. A malformed event's error wraps
// [events.ErrPermanent].
func (m *Map) Handle(ctx context.Context, e events.Event) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if e.Topic != tripfsm.Topic {
		return nil
	}
	c, err := tripfsm.ParseEvent(e)
	if err != nil {
		return invalid("event %q: %w", e.ID, err)
	}
	// The change has happened, even if the store's clock is ahead of this one.
	if now := time.Now(); c.At.After(now) {
		c.At = now
	}
	if err := checkReport(c.TripID, c.Pickup, c.At); err != nil {
		return fmt.Errorf("%w: %w", err, events.ErrPermanent)
	}
	t := trip{pickup: c.Pickup, version: c.Version, rider: c.RiderID, state: c.To}
	if c.Action == tripfsm.ActionRequest {
		t.requestedAt = c.At.UnixMilli()
	}
	if c.To.Active() && c.To != tripfsm.Matching {
		t.driver = c.DriverID
	}
	return m.putTrip(c.TripID, t, c.At)
}

func (m *Map) putTrip(id int64, report trip, at time.Time) error {
	if err := checkReport(id, report.pickup, at); err != nil {
		return err
	}
	if !m.trips.put(id, at.UnixMilli(), func(old entry[trip]) trip { return old.value.merge(report) }) {
		return fmt.Errorf("%w: %d trips", ErrFull, m.opts.MaxTrips)
	}
	return nil
}

func checkReport(id int64, p geo.Point, at time.Time) error {
	if err := p.Validate(); err != nil {
		return invalid("%w", err)
	}
	switch {
	case id <= 0:
		return invalid("id %d is not positive", id)
	case at.Unix() <= 0:
		return invalid("time %v is not after 1970", at)
	case time.Until(at) > geo.MaxAhead:
		return invalid("%w", geo.ErrFuture)
	}
	return nil
}

// Run calls [Map.Update] every Interval until ctx ends. It returns nil, since a
// report takes effect before its call returns and nothing is ever left to drain.
func (m *Map) Run(ctx context.Context) error {
	background.Loop{Interval: m.opts.Interval, Work: func(context.Context) error {
		m.Update(time.Now())
		return nil
	}}.Run(ctx)
	return nil
}

// Stats is a snapshot of a [Map].
type Stats struct {
	Drivers int       // drivers remembered, free or not
	Trips   int       // trips remembered
	Cells   int       // cells that [Map.Cells] returns
	Updated time.Time // the time of the last update
	Blind   bool      // pings were missing at the last update, so no price rose
}

// Stats returns the map's sizes.
func (m *Map) Stats() Stats {
	p := m.prices.Load()
	return Stats{
		Drivers: int(m.drivers.size.Load()), Trips: int(m.trips.size.Load()), Cells: len(p.cells), Updated: p.at,
		Blind: p.blind(),
	}
}
