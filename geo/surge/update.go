package surge

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
)

// A Cell is one geohash cell as of the last update.
type Cell struct {
	Hash       string
	Requests   int // within the window
	Drivers    int // free ones
	Multiplier Multiplier
}

// prices is the result of one update. It never changes once published.
type prices struct {
	at    time.Time
	cells map[string]*cell
	// stalled says that pings had stopped. The drivers counted cannot be trusted
	// before blindUntil.
	stalled    bool
	blindUntil time.Time
}

func (p *prices) blind() bool { return p.at.Before(p.blindUntil) }

type cell struct {
	requests, drivers int
	// These are sums over the neighbours: of their weights, and of each weight times
	// how far that neighbour's multiplier on the curve is above this cell's.
	neighborWeight, neighborExcess float64
	// extra is the smoothed multiplier less None, before rounding.
	extra float64
}

func (c *cell) activity() float64      { return float64(c.requests + c.drivers) }
func (c *cell) multiplier() Multiplier { return None + Multiplier(math.Round(c.extra)) }

// ensureCell returns the cell of a hash, and adds it if need be.
func (p *prices) ensureCell(hash string) *cell {
	c := p.cells[hash]
	if c == nil {
		c = new(cell)
		p.cells[hash] = c
	}
	return c
}

// At returns the multiplier at p as of the last update. It is [None] where
// nothing is known, and for a point that is not on Earth.
func (m *Map) At(p geo.Point) Multiplier {
	if c := m.prices.Load().cells[m.hash(p)]; c != nil {
		return c.multiplier()
	}
	return None
}

// hash returns "", which names no cell, for a point that is not on Earth.
func (m *Map) hash(p geo.Point) string {
	hash, _ := geo.Encode(p, m.opts.Chars)
	return hash
}

// Cells returns the cells that had requests, free drivers or surge at the last
// update, ordered by geohash.
func (m *Map) Cells() []Cell {
	p := m.prices.Load()
	cells := make([]Cell, 0, len(p.cells))
	for hash, c := range p.cells {
		cells = append(cells, Cell{hash, c.requests, c.drivers, c.multiplier()})
	}
	slices.SortFunc(cells, func(a, b Cell) int { return strings.Compare(a.Hash, b.Hash) })
	return cells
}

// Update prices every cell as of now, and forgets what has expired by then.
// Prices move by the time since the last update, so extra calls do not hurry
// them. The first call moves them by one Interval.
func (m *Map) Update(now time.Time) {
	m.updating.Lock()
	defer m.updating.Unlock()
	old, next := m.prices.Load(), m.count(now)
	m.checkPings(old, next)
	m.weighNeighbors(next)
	m.smooth(old, next)
	m.prices.Store(next)
}

// checkPings tells an outage from a shortage. When every driver falls silent at once,
// it is the pings that are missing and not the cars. Half a DriverTTL of that is
// noticed before any driver who pings that often has expired. When pings come back,
// the drivers get as long again to report.
func (m *Map) checkPings(old, next *prices) {
	patience, heard := m.opts.DriverTTL/2, m.heard.Load()
	next.stalled = heard != 0 && next.at.Sub(time.UnixMilli(heard)) > patience
	next.blindUntil = old.blindUntil
	if next.stalled || old.stalled {
		next.blindUntil = next.at.Add(patience)
	}
}

// smooth sets each price in next by exponential smoothing: a share of the old price
// is kept, and the rest comes from the cell's target.
func (m *Map) smooth(old, next *prices) {
	elapsed := m.opts.Interval
	if !old.at.IsZero() {
		elapsed = max(next.at.Sub(old.at), 0)
	}
	keep := math.Exp2(-float64(elapsed) / float64(m.opts.HalfLife))
	for hash, c := range old.cells {
		if c.multiplier() > None || next.cells[hash] != nil {
			next.ensureCell(hash).extra = keep * c.extra
		}
	}
	for hash, c := range next.cells {
		// The weighted average of the cell, at weight 1, and its neighbours.
		own := float64(m.opts.Curve.At(c.requests, c.drivers) - None)
		target := own + c.neighborExcess/(1+c.neighborWeight)
		if next.blind() {
			target = 0
		}
		c.extra += (1 - keep) * target

		roundsToNone := max(c.extra, target) < 0.5
		if c.activity() == 0 && roundsToNone {
			delete(next.cells, hash)
		}
	}
}

// count tallies requests and free drivers by cell. It copies the points out
// and hashes them afterwards, so that pings wait for as little as possible.
func (m *Map) count(now time.Time) *prices {
	ms := now.UnixMilli()
	var requests []trip
	var free []geo.Point
	busy := map[int64]bool{}
	m.trips.sweepAll(ms, func(_ int64, t trip) {
		age := ms - t.requestedAt
		if t.requestedAt != 0 && t.state != tripfsm.Cancelled && age >= 0 && age < m.opts.Window.Milliseconds() {
			requests = append(requests, t)
		}
		if t.driver != 0 {
			busy[t.driver] = true
		}
	})
	m.drivers.sweepAll(ms, func(id int64, d driver) {
		if d.online && !busy[id] {
			free = append(free, d.point)
		}
	})
	p := &prices{at: now, cells: map[string]*cell{}}
	for _, t := range withoutRetries(requests) {
		p.ensureCell(m.hash(t.pickup)).requests++
	}
	for _, point := range free {
		p.ensureCell(m.hash(point)).drivers++
	}
	return p
}

// withoutRetries drops each request that found no driver if its rider has asked again
// since. Otherwise a rider would raise their own price by trying.
func withoutRetries(requests []trip) []trip {
	latest := map[int64]int64{} // by rider
	for _, t := range requests {
		latest[t.rider] = max(latest[t.rider], t.requestedAt)
	}
	return slices.DeleteFunc(requests, func(t trip) bool { return t.state == tripfsm.NoDriver && t.requestedAt < latest[t.rider] })
}

// weighNeighbors adds each cell that has requests or drivers to the sums of the cells
// around it. Weighing by activity keeps a few stray cars from lowering a crowded
// cell's price, while a few stray requests beside idle cars raise little.
func (m *Map) weighNeighbors(p *prices) {
	for hash, c := range p.cells {
		if c.activity() == 0 {
			continue // added by this loop
		}
		own := m.opts.Curve.At(c.requests, c.drivers)
		around, _ := geo.Neighbors(hash) // the hash came from Encode
		for _, neighborHash := range around {
			n := p.ensureCell(neighborHash)
			weight := m.opts.NeighborWeight * c.activity() / max(c.activity(), n.activity())
			n.neighborWeight += weight
			n.neighborExcess += weight * float64(own-m.opts.Curve.At(n.requests, n.drivers))
		}
	}
}
