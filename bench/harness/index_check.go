package harness

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// checkPoints is more points than any check sets.
const checkPoints = 1000

var (
	earth = geo.Box{South: -90, West: -180, North: 90, East: 180}
	// The edges of a city are whole tenths of a degree, so rounding a point keeps it inside.
	cities = []geo.Box{
		{South: 23.6, West: 90.2, North: 24, East: 90.6},       // Dhaka
		{South: 51.3, West: -0.3, North: 51.7, East: 0.1},      // London, across the prime meridian
		{South: -0.4, West: -78.7, North: 0, East: -78.3},      // Quito, up to the equator
		{South: -34.8, West: -58.6, North: -34.4, East: -58.2}, // Buenos Aires
	}
	awkwardPlaces = []geo.Point{{}, {Lat: -16.8, Lng: 180}, {Lat: 66, Lng: -180}, {Lat: 90}, {Lat: -90}, {Lat: 78.2, Lng: 15.6}}
)

// An indexCall is New(area), Set(id, center) or a search.
type indexCall struct {
	method string
	area   geo.Box
	id     uint64
	search
}

func (c indexCall) String() string {
	switch c.method {
	case "New":
		return fmt.Sprintf("New(%#v, %d)", c.area, checkPoints)
	case "Set":
		return fmt.Sprintf("Set(%d, %s, now)", c.id, pointText(c.center))
	}
	return c.search.String()
}

func (c indexCall) Simpler() []indexCall {
	var radii []float64
	for _, meters := range towards(min(1, int(c.meters)), int(c.meters)) {
		radii = append(radii, float64(meters))
	}
	return slices.Concat(
		vary(c, func(c *indexCall) *uint64 { return &c.id }, towards(min(1, c.id), c.id)),
		vary(c, func(c *indexCall) *float64 { return &c.center.Lat }, rounder(c.center.Lat)),
		vary(c, func(c *indexCall) *float64 { return &c.center.Lng }, rounder(c.center.Lng)),
		vary(c, func(c *indexCall) *int { return &c.k }, towards(min(1, c.k), c.k)),
		vary(c, func(c *indexCall) *float64 { return &c.meters }, radii),
	)
}

func round(degrees float64, decimals int) float64 {
	return math.Round(degrees*math.Pow10(decimals))/math.Pow10(decimals) + 0 // adding 0 turns -0 into 0
}

// rounder returns degrees with fewer decimals than it has, from one up.
func rounder(degrees float64) (shorter []float64) {
	for decimals := 1; decimals < 8 && round(degrees, decimals) != degrees; decimals++ {
		shorter = append(shorter, round(degrees, decimals))
	}
	return shorter
}

// A scatter draws points of an area, up to so many degrees from a centre.
type scatter struct {
	area    geo.Box
	center  geo.Point
	degrees float64
}

func (s scatter) draw(r *rand.Rand) geo.Point {
	lat := s.center.Lat + s.degrees*(2*r.Float64()-1)
	lng := s.center.Lng + s.degrees*(2*r.Float64()-1)
	if math.Abs(s.center.Lat) == 90 { // every meridian meets there
		lng = 360 * r.Float64()
	}
	return geo.Point{
		Lat: round(min(max(lat, s.area.South), s.area.North), 8),
		Lng: round(min(max(math.Remainder(lng, 360), s.area.West), s.area.East), 8),
	}
}

// script crowds its points on one spot, in a street, across a city or all over the Earth.
func (x indexUnderTest) script(r *rand.Rand, calls int) []indexCall {
	city := pick(r, cities...)
	s := scatter{city, scatter{city, city.Center(), 0.2}.draw(r), pick(r, 0, 0.0003, 0.01, 0.01, 0.1)}
	maxMeters := 30_000.0
	if !x.CityOnly && r.IntN(2) == 0 {
		s = scatter{earth, pick(r, awkwardPlaces...), pick(r, 0, 0.01, 1, 180)}
		maxMeters = 21_000_000
	}
	script := []indexCall{{method: "New", area: s.area}}
	for i := range calls {
		c := indexCall{method: "Set", search: search{center: s.draw(r)}}
		if i > 0 && r.IntN(8) == 0 {
			c.center = pick(r, script[1:]...).center
		}
		if i == calls-1 || r.IntN(5) == 0 {
			c.method = "search"
			c.k = pick(r, 0, 0, 0, 1, 2, 10, 1+r.IntN(calls), checkPoints)
			c.meters = min(math.Round(1+r.Float64()*s.degrees*200_000), maxMeters)
			c.meters = pick(r, c.meters, c.meters, c.meters, maxMeters)
		} else {
			c.id = 1 + r.Uint64N(uint64(calls/2+1))
			if r.IntN(16) == 0 {
				c.id = pick(r, 0, c.id+1<<32, math.MaxUint64)
			}
		}
		script = append(script, c)
	}
	return script
}

func (x indexUnderTest) checkScripts() error {
	return checkScripts(randomScripts(x.script), func() player[indexCall] {
		var index Index
		positions, at := map[uint64]geo.Point{}, time.Now().Add(-time.Minute)
		return func(c indexCall) error {
			switch c.method {
			case "New":
				index = x.open(c.area, checkPoints)
				return nil
			case "Set":
				positions[c.id], at = c.center, at.Add(time.Millisecond)
				return unexpected(index.Set(c.id, c.center, at))
			}
			return x.checkSearch(index, c.search, positions)
		}
	})
}

// checkConcurrently has each goroutine move its own ids among others that stay still.
func (x indexUnderTest) checkConcurrently() error {
	const still, each, moves = 50, 50, 500
	street := scatter{cities[0], cities[0].Center(), 0.01}
	everything := search{center: street.center, meters: 5000}
	start := time.Now().Add(-time.Minute)
	var index Index
	var last [still + checkGoroutines*each]geo.Point // by id
	move := func(id, step int) error {
		last[id] = street.draw(rand.New(rand.NewPCG(uint64(id), uint64(step))))
		return unexpected(index.Set(uint64(id), last[id], start.Add(time.Duration(step)*time.Millisecond)))
	}
	err := contest{
		before: func() (err error) {
			index = x.open(street.area, checkPoints)
			for id := 0; id < still && err == nil; id++ {
				err = move(id, 0)
			}
			return err
		},
		steps: moves,
		step: func(g, i int) error {
			if err := move(still+g*each+i%each, i); err != nil || i%10 != 0 {
				return err
			}
			if _, err := (search{street.center, nearestK, everything.meters}).run(index); err != nil {
				return err
			}
			return checkStillPoints(index, everything, still)
		},
		after: func() error {
			positions := map[uint64]geo.Point{}
			for id, p := range last {
				positions[uint64(id)] = p
			}
			return x.checkSearch(index, everything, positions)
		},
	}.run()
	return during(err, "when %d goroutines each move %d ids and search, among %d ids that stay still", checkGoroutines, each, still)
}

// checkStillPoints requires s to find each id below still, and no id twice.
func checkStillPoints(index Index, s search, still uint64) error {
	hits, err := s.run(index)
	if err != nil {
		return err
	}
	found := map[uint64]bool{}
	for _, h := range hits {
		if found[h.ID] {
			return wrongf("Within gave id %d twice", h.ID)
		}
		found[h.ID] = true
	}
	for id := range still {
		if !found[id] {
			return wrongf("Within missed id %d, which never moved", id)
		}
	}
	return nil
}
