package geosearch

import (
	"math"
	"sync"

	"github.com/gathuni/gathuni/geo"
)

// A first circle that is too large is slow, and one that is too small wastes a round trip.
// Crowds change slowly, so a search starts from how far the last ones nearby had to look.
// The circle still widens until the answer is certain, so a bad guess costs only time.
//
// In an even crowd the Kth nearest point is √K times as far as the nearest. The cache keeps
// that unit for each area, and so serves any K. For example, a search for 9 hits finds the
// last at 90 m, so the unit is 30 m. A later search for 16 expects the last at 120 m, and
// starts with a margin at 30 · (4 + 1.2) = 156 m.

const (
	// The first radius of a search, in metres.
	defaultFirstRadius = 125 // in an area that is not in the cache
	minFirstRadius     = 8
	maxFirstRadius     = 500 // bounds the cost of meeting a new crowd

	// marginUnits covers the luck of where the hits fall, which matters most for a small K.
	marginUnits = 1.2
	// manyHits is a K so large that small circles would be wasted round trips.
	manyHits = 10_000

	areasPerDegree = 200 // so an area is at most 550 m wide
	maxAreas       = 4096
)

// An area is a square of the map. Filtered searches see a thinner crowd, so they have
// areas of their own.
type area struct {
	row, col int32
	filtered bool
}

func areaOf(p geo.Point, filtered bool) area {
	return area{row: int32((p.Lat + 90) * areasPerDegree), col: int32((p.Lng + 180) * areasPerDegree), filtered: filtered}
}

// A radiusCache holds the unit, in metres, of each area that was searched lately.
type radiusCache struct {
	mu    sync.Mutex
	units map[area]float64
}

// firstRadius returns a radius that probably holds k hits, and not many more.
func (c *radiusCache) firstRadius(a area, k int) float64 {
	if k >= manyHits {
		return math.Inf(1)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	unit, known := c.units[a]
	if !known {
		return defaultFirstRadius
	}
	radius := unit * (math.Sqrt(float64(k)) + marginUnits)
	return min(max(radius, minFirstRadius), maxFirstRadius)
}

// learn notes how far off the kth hit of a search was.
func (c *radiusCache) learn(a area, k int, meters float64) {
	unit := min(meters, maxFirstRadius) / math.Sqrt(float64(k))
	c.mu.Lock()
	defer c.mu.Unlock()
	old, known := c.units[a]
	switch {
	case known:
		unit = (unit + old) / 2 // a moving average
	case c.units == nil:
		c.units = map[area]float64{}
	case len(c.units) >= maxAreas:
		for victim := range c.units { // any one will do
			delete(c.units, victim)
			break
		}
	}
	c.units[a] = unit
}
