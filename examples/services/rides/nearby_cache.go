package main

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/gathuni/gathuni/geo"
)

// The map's searches share a cache for each geohash cell, yet every asker gets their
// own nearest cars. A cell holds all the free cars within some reach of its centre.
// An asker d metres from the centre therefore finds in it every car within reach-d of
// themselves. If their answer lies inside that circle, it is the one that the index
// would have given when the cell was read. If not, they ask the index.

const (
	cellChars = 7 // about 150 m square
	cellLife  = 2 * time.Second
	cellCars  = 128
	maxCells  = 20_000
	// Reading a cell costs several searches, so it waits for this many in one cellLife.
	hotSearches = 6
)

type nearbyCache struct {
	drivers         geo.Store[int64]
	free            func(id int64) bool
	cells           *otter.Cache[string, *cell]
	searches        *otter.Cache[string, *atomic.Int64] // lately, in cells that are not cached
	fills, uncached atomic.Int64
}

type cell struct {
	read   time.Time
	center geo.Point
	reach  float64
	cars   []cachedCar
}

type cachedCar struct {
	point  geo.Point
	vector [3]float64
}

// vectorOf returns p on the unit sphere. Straight lines between such vectors sort as
// distances over the Earth do, and need no trigonometry.
func vectorOf(p geo.Point) [3]float64 {
	sinLat, cosLat := math.Sincos(p.Lat * math.Pi / 180)
	sinLng, cosLng := math.Sincos(p.Lng * math.Pi / 180)
	return [3]float64{cosLat * cosLng, cosLat * sinLng, sinLat}
}

func newNearbyCache(drivers geo.Store[int64], free func(int64) bool) *nearbyCache {
	return &nearbyCache{drivers: drivers, free: free, cells: otter.Must(&otter.Options[string, *cell]{
		MaximumSize: maxCells,
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[string, *cell]) time.Duration {
			return max(cellLife-time.Since(e.Value.read), 1)
		}),
	}), searches: otter.Must(&otter.Options[string, *atomic.Int64]{
		MaximumSize: maxCells, ExpiryCalculator: otter.ExpiryCreating[string, *atomic.Int64](cellLife),
	})}
}

// search returns the k free cars nearest to p within meters, nearest first. Their ids
// may be missing.
func (c *nearbyCache) search(ctx context.Context, p geo.Point, meters float64, k int) ([]geo.Hit[int64], error) {
	hash, err := geo.Encode(p, cellChars)
	if err != nil {
		return nil, err
	}
	cached, ok := c.cells.GetIfPresent(hash)
	if !ok && c.hot(hash) {
		// Others may wait for this read, so it goes on if the asker hangs up.
		cached, err = c.cells.Get(context.WithoutCancel(ctx), hash, otter.LoaderFunc[string, *cell](func(ctx context.Context, hash string) (*cell, error) {
			return c.fill(ctx, hash, max(meters, defaultRadius))
		}))
		if err != nil {
			return nil, err
		}
	}
	if cached != nil {
		if hits, sure := cached.nearest(p, meters, k); sure {
			return hits, nil
		}
	}
	c.uncached.Add(1)
	return c.drivers.Search(ctx, nil, geo.Query[int64]{Center: p, Meters: meters, K: k, Filter: c.free})
}

// hot counts a search in a cell, and reports whether the cell is worth caching.
func (c *nearbyCache) hot(hash string) bool {
	count, _ := c.searches.SetIfAbsent(hash, new(atomic.Int64))
	return count.Add(1) >= hotSearches
}

func (c *nearbyCache) fill(ctx context.Context, hash string, meters float64) (*cell, error) {
	c.fills.Add(1)
	box, err := geo.Decode(hash)
	if err != nil {
		return nil, err
	}
	const slack = 110 // no point of a cell is farther from its centre
	filled := &cell{read: time.Now(), center: box.Center(), reach: meters + slack}
	hits, err := c.drivers.Search(ctx, make([]geo.Hit[int64], 0, cellCars),
		geo.Query[int64]{Center: filled.center, Meters: filled.reach, K: cellCars, Filter: c.free})
	if err != nil {
		return nil, err
	}
	if len(hits) == cellCars {
		filled.reach = hits[cellCars-1].Meters
	}
	filled.cars = make([]cachedCar, len(hits))
	for i, hit := range hits {
		filled.cars[i] = cachedCar{hit.Point, vectorOf(hit.Point)}
	}
	return filled, nil
}

// nearest answers from the cell's cars, and reports whether no other car could belong
// in the answer.
func (c *cell) nearest(p geo.Point, meters float64, k int) (hits []geo.Hit[int64], sure bool) {
	from := vectorOf(p)
	hits = make([]geo.Hit[int64], 0, min(k, len(c.cars)))
	for i := range c.cars {
		car := &c.cars[i]
		x, y, z := car.vector[0]-from[0], car.vector[1]-from[1], car.vector[2]-from[2]
		squared := x*x + y*y + z*z // stands in for Meters until the k are chosen
		if len(hits) < k {
			hits = hits[:len(hits)+1]
		} else if squared >= hits[k-1].Meters {
			continue
		}
		at := len(hits) - 1
		for ; at > 0 && hits[at-1].Meters > squared; at-- {
			hits[at] = hits[at-1]
		}
		hits[at] = geo.Hit[int64]{Point: car.point, Meters: squared}
	}
	for i := range hits {
		if hits[i].Meters = geo.Distance(p, hits[i].Point); hits[i].Meters > meters {
			hits = hits[:i]
			break
		}
	}
	if len(hits) == k {
		meters = hits[k-1].Meters
	}
	return hits, geo.Distance(p, c.center)+meters < c.reach
}
