package harness

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
)

// An Index holds moving points, and finds those near a place. It is safe for concurrent use.
// Every argument is valid, so any error is a wrong answer.
//
// A search appends to dst, which is empty, one hit for each id that it finds. A hit needs its
// ID and its Meters; its Point is not read. Meters is [geo.Distance] to the id's last position,
// give or take 2 cm and one part in ten million, so positions may be rounded to 1e-7 degree.
// A point that close to the edge of a search, or to the last hit of Nearest, may be in or out.
// meters is from 1 to 21,000,000, which covers the Earth. The caller may overwrite the result.
//
// While points move, Within returns no id twice, and finds each point that stays where it is.
// Two goroutines never set one id at the same time.
type Index interface {
	// Set adds id at p, or moves it there. An id is any uint64, and any number of them may
	// share a position. at is in the last hour, and at least 1 ms after the id's last, so an
	// index may ignore it.
	Set(id uint64, p geo.Point, at time.Time) error
	// Nearest finds the k nearest points within meters of p, or as many as there are, in
	// rising order of Meters. k is from 1 to 1,000.
	Nearest(dst []geo.Hit[uint64], p geo.Point, k int, meters float64) ([]geo.Hit[uint64], error)
	// Within finds all the points within meters of p, in any order.
	Within(dst []geo.Hit[uint64], p geo.Point, meters float64) ([]geo.Hit[uint64], error)
}

// IndexOptions states the limits of an index.
type IndexOptions struct {
	// CityOnly spares the index the poles, the antimeridian and long distances. Its area is
	// then always 0.4 degree each way, within 55 degrees of the equator, and meters is at most 30,000.
	CityOnly bool
	// Tolerance is how far its distances may be out, as a fraction of them, up to 0.01. One that
	// treats a city as flat needs about 0.005.
	Tolerance float64
}

type hit = geo.Hit[uint64]

// ForIndex describes the empty indexes that newIndex makes. All the positions and searches
// of one lie in area, and it holds at most so many points. It may ignore both. opts may be nil.
//
// The workloads have 100,000 drivers, most of them in twelve hot spots. In city=dhaka their
// ids count from 1, and they report in the order in which they were added. In city=berlin ids
// are random 64-bit numbers, and the order changes from round to round.
//
//   - move takes one driver 33 m on. Each goroutine has its own drivers.
//   - nearest finds the 10 nearest within 5 km of a rider. Riders crowd where drivers do.
//   - mix makes 25 moves to 60 of those searches.
//   - million is mix with 1,000,000 drivers.
//   - within finds all within 500 m.
//   - memory is the bytes for a driver, once each has moved three times.
func ForIndex[I Index](name string, newIndex func(area geo.Box, points int) I, opts *IndexOptions) Impl {
	x := newIndexUnderTest(newIndex, opts)
	return Impl{
		name: name, contract: "Index", workloads: x.workloads(),
		checks:  []func() error{x.checkOptions, x.checkScripts, x.checkConcurrently},
		gathuni: gathuniIndexImpl,
	}
}

func gathuniIndexImpl() Impl {
	return ForIndex(gathuniName, func(geo.Box, int) *quadtree.Tree[uint64] { return must(quadtree.New[uint64](nil)) }, nil)
}

type indexUnderTest struct {
	open func(area geo.Box, points int) Index
	IndexOptions
}

func newIndexUnderTest[I Index](newIndex func(area geo.Box, points int) I, opts *IndexOptions) indexUnderTest {
	return indexUnderTest{
		open:         func(area geo.Box, points int) Index { return newIndex(area, points) },
		IndexOptions: *cmp.Or(opts, &IndexOptions{}),
	}
}

func (o IndexOptions) checkOptions() error {
	if o.Tolerance >= 0 && o.Tolerance <= 0.01 {
		return nil
	}
	return fmt.Errorf("by its options: %w: Tolerance %v is not from 0 to 0.01", ErrInvalid, o.Tolerance)
}

// slack is how far a distance may be out.
func (o IndexOptions) slack(meters float64) float64 { return 0.02 + (o.Tolerance+1e-7)*meters }

// A search is Nearest if it has a k, and otherwise Within.
type search struct {
	center geo.Point
	k      int
	meters float64
}

func (s search) String() string {
	if s.k > 0 {
		return fmt.Sprintf("Nearest(nil, %s, %d, %.0f)", pointText(s.center), s.k, s.meters)
	}
	return fmt.Sprintf("Within(nil, %s, %.0f)", pointText(s.center), s.meters)
}

func pointText(p geo.Point) string { return fmt.Sprintf("geo.Point{Lat: %v, Lng: %v}", p.Lat, p.Lng) }

func (s search) run(index Index) (hits []hit, err error) {
	if s.k > 0 {
		hits, err = index.Nearest(nil, s.center, s.k, s.meters)
	} else {
		hits, err = index.Within(nil, s.center, s.meters)
	}
	return hits, unexpected(err)
}

func unexpected(err error) error {
	if err != nil {
		return wrongf("got the error %q", err)
	}
	return nil
}

// checkSearch holds a search of index to a scan of positions.
func (o IndexOptions) checkSearch(index Index, s search, positions map[uint64]geo.Point) error {
	hits, err := s.run(index)
	if err != nil {
		return err
	}
	defer clear(hits) // spoils an index that has handed out its own memory
	if s.k > 0 && len(hits) > s.k {
		return wrongf("got %d hits, want at most %d", len(hits), s.k)
	}
	found := map[uint64]bool{}
	for i, h := range hits {
		p, known := positions[h.ID]
		meters := geo.Distance(s.center, p)
		switch {
		case !known:
			return wrongf("got id %d, which was never set near there", h.ID)
		case found[h.ID]:
			return wrongf("got id %d twice", h.ID)
		case meters > s.meters+o.slack(meters):
			return wrongf("got id %d, which is %.2f m away", h.ID, meters)
		case math.IsNaN(h.Meters) || math.Abs(h.Meters-meters) > o.slack(meters):
			return wrongf("got %.2f m for id %d, want %.2f m", h.Meters, h.ID, meters)
		case s.k > 0 && i > 0 && h.Meters < hits[i-1].Meters:
			return wrongf("got id %d at %.2f m before id %d at %.2f m", hits[i-1].ID, hits[i-1].Meters, h.ID, h.Meters)
		}
		found[h.ID] = true
	}
	reach := s.meters // any point that is nearer must be a hit
	if s.k > 0 && len(hits) == s.k {
		reach = min(reach, hits[s.k-1].Meters)
	}
	for _, id := range slices.Sorted(maps.Keys(positions)) {
		if meters := geo.Distance(s.center, positions[id]); !found[id] && meters+o.slack(meters) < reach {
			return wrongf("id %d is missing, and is %.2f m away", id, meters)
		}
	}
	return nil
}
