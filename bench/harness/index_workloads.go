package harness

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/geo"
)

const (
	usualDrivers  = 100_000
	nearestK      = 10
	nearestMeters = 5000
	withinMeters  = 500
	stops         = 4 // on each driver's way, which is driven to and fro
	riders        = 1 << 16
)

type city struct {
	name   string
	center geo.Point
	// scattered gives drivers random ids, and a new order at each stop.
	scattered bool
}

var (
	dhaka  = city{name: "dhaka", center: geo.Point{Lat: 23.7937, Lng: 90.4043}}
	berlin = city{name: "berlin", center: geo.Point{Lat: 52.52, Lng: 13.405}, scattered: true}
)

func (x indexUnderTest) workloads() (all []benchmark) {
	for _, c := range []city{dhaka, berlin} {
		all = slices.Concat(all,
			timed("work=mix/city="+c.name, x.driving(c, usualDrivers, (*dispatcher).mix), 1, 2),
			timed("work=move/city="+c.name, x.driving(c, usualDrivers, (*dispatcher).move), 1, 2),
			timed("work=nearest/city="+c.name, x.driving(c, usualDrivers, (*dispatcher).nearest), 1, 2),
		)
	}
	return slices.Concat(all,
		timed("work=within/city=dhaka", x.driving(dhaka, usualDrivers, (*dispatcher).within), 2),
		timed("work=million/city=dhaka", x.driving(dhaka, 10*usualDrivers, (*dispatcher).mix), 2),
		memory(0, func(progress func()) (Index, int, error) {
			drivers := size(usualDrivers, usualDrivers/50)
			d := x.dispatchers(dhaka, drivers, 1)[0]
			return d.index, drivers, d.driveUntil(stops, progress)
		}),
	)
}

// MixBenchmark returns a benchmark of the workload mix, in Dhaka on two goroutines, with 100
// to 10,000,000 drivers. It shows how one index grows, and times no other beside it. It checks
// the answers after each run, but does not call [Check]. The other arguments are those of [ForIndex].
func MixBenchmark[I Index](newIndex func(area geo.Box, points int) I, opts *IndexOptions, drivers int) func(*testing.B) {
	t := timer{prepare: newIndexUnderTest(newIndex, opts).driving(dhaka, drivers, (*dispatcher).mix), goroutines: 2}
	return func(b *testing.B) {
		if drivers < 100 || drivers > 10_000_000 {
			b.Fatalf("harness: %v: %d drivers; want 100 to 10,000,000", ErrInvalid, drivers)
		}
		if err := t.measure(b); err != nil {
			b.Fatal(err)
		}
	}
}

func (x indexUnderTest) driving(c city, drivers int, op func(*dispatcher) error) setUp {
	return func(goroutines int, progress func()) (job, error) {
		all := x.dispatchers(c, size(drivers, drivers/50), goroutines)
		for _, d := range all {
			if err := d.driveUntil(1, progress); err != nil {
				return job{}, err
			}
		}
		step := func(g, count int) error {
			d := all[g]
			for range count {
				if err := op(d); err != nil {
					return unexpected(err)
				}
			}
			return nil
		}
		return job{step: step, verify: func() error { return x.verify(all) }}, nil
	}
}

type ping struct {
	id    uint64
	point geo.Point
}

// A dispatcher is one goroutine's share of the drivers, and its place in the work.
type dispatcher struct {
	index                   Index
	pings                   [stops][]ping // a ping from each driver at each stop
	riders                  *[riders]geo.Point
	round, next, rider, ops int
	at                      time.Time
	hits                    []hit
	_                       [128]byte // keeps dispatchers off each other's cache lines
}

// dispatchers computes all the input, and shares it out around one empty index.
func (x indexUnderTest) dispatchers(c city, drivers, goroutines int) []*dispatcher {
	fleet, r := must(workload.NewFleetAround(1, drivers, c.center)), rand.New(rand.NewPCG(1, 2))
	var pings [stops][]ping
	for s := range pings {
		pings[s] = make([]ping, drivers)
	}
	for i, n := range r.Perm(drivers) {
		id := uint64(n) + 1
		if c.scattered {
			id = r.Uint64()
		}
		for s := range pings {
			pings[s][i] = ping{id, fleet.Move(i)}
		}
	}
	places := new([riders]geo.Point)
	for i := range places {
		places[i] = fleet.Rider()
	}
	area := geo.Box{South: c.center.Lat - 0.2, West: c.center.Lng - 0.2, North: c.center.Lat + 0.2, East: c.center.Lng + 0.2}
	index, all := x.open(area, drivers), make([]*dispatcher, goroutines)
	for g := range all {
		all[g] = &dispatcher{
			index: index, riders: places, rider: g * riders / goroutines,
			at: time.Now().Add(-50 * time.Minute), hits: make([]hit, 0, 1<<13),
		}
		for s := range pings {
			share := pings[s][g*drivers/goroutines : (g+1)*drivers/goroutines]
			if c.scattered {
				r.Shuffle(len(share), func(i, j int) { share[i], share[j] = share[j], share[i] })
			}
			all[g].pings[s] = share
		}
	}
	return all
}

// pingsOf returns the pings of a round.
func (d *dispatcher) pingsOf(round int) []ping {
	const lap = 2 * (stops - 1)
	return d.pings[min(round%lap, lap-round%lap)]
}

func (d *dispatcher) driveUntil(round int, progress func()) error {
	for d.round < round {
		if err := d.move(); err != nil {
			return unexpected(err)
		}
		progress()
	}
	return nil
}

func (d *dispatcher) move() error {
	pings := d.pingsOf(d.round)
	err := d.index.Set(pings[d.next].id, pings[d.next].point, d.at)
	if d.next++; d.next == len(pings) {
		d.next, d.round, d.at = 0, d.round+1, d.at.Add(time.Millisecond)
	}
	return err
}

func (d *dispatcher) nearest() (err error) {
	d.rider = (d.rider + 1) % riders
	d.hits, err = d.index.Nearest(d.hits[:0], d.riders[d.rider], nearestK, nearestMeters)
	return err
}

func (d *dispatcher) within() (err error) {
	d.rider = (d.rider + 1) % riders
	d.hits, err = d.index.Within(d.hits[:0], d.riders[d.rider], withinMeters)
	return err
}

// mix makes 5 moves in every 17 operations, evenly spread.
func (d *dispatcher) mix() error {
	if d.ops = (d.ops + 5) % 17; d.ops < 5 {
		return d.move()
	}
	return d.nearest()
}

// verify holds the searches of one rider to a scan of where the drivers have got to.
func (x indexUnderTest) verify(all []*dispatcher) error {
	first := all[0]
	rider := first.riders[(first.rider+first.next)%riders]
	// A driver moves less than the margin, so one who was within reach is seen to leave.
	const margin = 100
	near := map[uint64]geo.Point{}
	for _, d := range all {
		for _, pings := range [][]ping{d.pingsOf(d.round - 1), d.pingsOf(d.round)[:d.next]} {
			for _, p := range pings {
				if geo.Distance(rider, p.point) <= withinMeters+margin {
					near[p.id] = p.point
				}
			}
		}
	}
	for _, s := range []search{{rider, 0, withinMeters}, {rider, nearestK, withinMeters}} {
		if err := x.checkSearch(first.index, s, near); err != nil {
			return during(err, "%v", s)
		}
	}
	return nil
}
