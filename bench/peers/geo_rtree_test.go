package peers

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/rtree"

	"github.com/gathuni/gathuni/geo"
)

type geoHit = geo.Hit[uint64]

const geoMetersPerDegree = geo.EarthRadius * math.Pi / 180

// A geoPlane is a flat map of a city. It is true at the centre, and out by less than the
// factor slack all over town.
type geoPlane struct {
	center             geo.Point
	metersPerDegreeLng float64
	slack              float64
	firstBox           float32 // half the side in metres of a search's first box: the quickest of those tried
}

func newGeoPlane(area geo.Box, drivers int) geoPlane {
	center := area.Center()
	cos := func(lat float64) float64 { return math.Cos(lat * math.Pi / 180) }
	return geoPlane{
		center:             center,
		metersPerDegreeLng: geoMetersPerDegree * cos(center.Lat),
		slack:              cos(center.Lat)/min(cos(area.South), cos(area.North)) + 1e-4,
		firstBox:           float32(70 * math.Sqrt(100_000/float64(drivers))),
	}
}

// project returns p in metres east and north of the centre.
func (f *geoPlane) project(p geo.Point) [2]float32 {
	return [2]float32{
		float32((p.Lng - f.center.Lng) * f.metersPerDegreeLng),
		float32((p.Lat - f.center.Lat) * geoMetersPerDegree),
	}
}

// widen returns a squared distance in the plane that allows for its error.
func (f *geoPlane) widen(squared float32) float32 { return squared*float32(f.slack*f.slack) + 0.01 }

// geoGrow returns the size of the next box, after one of size r has found only so many of k.
func geoGrow(r float32, found, k int) float32 {
	return r * min(4, max(1.1, float32(math.Sqrt(float64(2*k)/float64(found)))))
}

func geoSquared(a, b [2]float32) float32 {
	dx, dy := a[0]-b[0], a[1]-b[1]
	return dx*dx + dy*dy
}

// A geoRecord rides in the R-tree, so that a search never reads the id map.
type geoRecord struct {
	id       uint64
	lat, lng int32 // in 1e-7 degree
}

func newGeoRecord(id uint64, p geo.Point) geoRecord {
	return geoRecord{id, int32(math.Round(p.Lat * 1e7)), int32(math.Round(p.Lng * 1e7))}
}

func (r geoRecord) point() geo.Point {
	return geo.Point{Lat: float64(r.lat) / 1e7, Lng: float64(r.lng) / 1e7}
}

// hit measures with geo.Distance, so the peer gains from all its tuning too.
func (r geoRecord) hit(center geo.Point) geoHit {
	p := r.point()
	return geoHit{ID: r.id, Point: p, Meters: geo.Distance(center, p)}
}

// A geoRTree is tidwall/rtree fitted to one city: float32 points on a
// plane, an id map, an RWMutex and a growing box search.
type geoRTree struct {
	geoPlane
	_    [64]byte // keeps the lock off the plane's cache line
	mu   sync.RWMutex
	tree rtree.RTreeGN[float32, geoRecord]
	last map[uint64]geoLast
}

type geoLast struct {
	lat, lng int32
	at       int64
}

func newGeoRTree(area geo.Box, drivers int) *geoRTree {
	return &geoRTree{geoPlane: newGeoPlane(area, drivers), last: map[uint64]geoLast{}}
}

func (t *geoRTree) Set(id uint64, p geo.Point, at time.Time) error {
	r, ms := newGeoRecord(id, p), at.UnixMilli()
	to := t.project(r.point())
	t.mu.Lock()
	defer t.mu.Unlock()
	if last, ok := t.last[id]; ok {
		if ms <= last.at {
			return geo.ErrStale
		}
		old := geoRecord{id, last.lat, last.lng}
		from := t.project(old.point())
		t.tree.Delete(from, from, old)
	}
	t.tree.Insert(to, to, r)
	t.last[id] = geoLast{r.lat, r.lng, ms}
	return nil
}

func (t *geoRTree) Within(dst []geoHit, p geo.Point, meters float64) ([]geoHit, error) {
	c, r := t.project(p), float32(meters*t.slack)
	t.mu.RLock()
	defer t.mu.RUnlock()
	t.tree.Search([2]float32{c[0] - r, c[1] - r}, [2]float32{c[0] + r, c[1] + r}, func(at, _ [2]float32, rec geoRecord) bool {
		if geoSquared(at, c) <= r*r {
			if h := rec.hit(p); h.Meters <= meters {
				dst = append(dst, h)
			}
		}
		return true
	})
	return dst, nil
}

type geoCandidate struct {
	squared float32
	geoRecord
}

// Nearest grows a box until the circle inside it holds k points. It ranks them
// in the plane, and measures only the k best and their near ties.
func (t *geoRTree) Nearest(dst []geoHit, p geo.Point, k int, meters float64) ([]geoHit, error) {
	c, best := t.project(p), make([]geoCandidate, 0, 32)
	farthest := float32(meters * t.slack)
	t.mu.RLock()
	for r := t.firstBox; ; r = geoGrow(r, len(best), k) {
		r = min(r, farthest)
		best = best[:0]
		limit := r * r
		t.tree.Search([2]float32{c[0] - r, c[1] - r}, [2]float32{c[0] + r, c[1] + r}, func(at, _ [2]float32, rec geoRecord) bool {
			squared := geoSquared(at, c)
			if squared > limit {
				return true
			}
			i := len(best)
			for best = append(best, geoCandidate{}); i > 0 && best[i-1].squared > squared; i-- {
				best[i] = best[i-1]
			}
			best[i] = geoCandidate{squared, rec}
			if len(best) >= k {
				limit = min(limit, t.widen(best[k-1].squared))
				for best[len(best)-1].squared > limit {
					best = best[:len(best)-1]
				}
			}
			return true
		})
		if limit < r*r || r == farthest {
			break
		}
	}
	t.mu.RUnlock()
	for _, b := range best {
		dst = append(dst, b.hit(p))
	}
	return geoTrim(dst, k, meters), nil
}

// geoTrim sorts hits that are nearly in order, and keeps the first k in range.
func geoTrim(hits []geoHit, k int, meters float64) []geoHit {
	for i := range hits {
		for j := i; j > 0 && hits[j].Meters < hits[j-1].Meters; j-- {
			hits[j], hits[j-1] = hits[j-1], hits[j]
		}
	}
	if i := slices.IndexFunc(hits, func(h geoHit) bool { return h.Meters > meters }); i >= 0 {
		k = min(k, i)
	}
	return hits[:min(k, len(hits))]
}

// A geoRTreeNearby finds the nearest points with the library's own Nearby.
type geoRTreeNearby struct{ *geoRTree }

func (t geoRTreeNearby) Nearest(dst []geoHit, p geo.Point, k int, meters float64) ([]geoHit, error) {
	c, limit := t.project(p), t.widen(float32(meters*meters))
	t.mu.RLock()
	t.tree.Nearby(func(lo, hi [2]float32, _ geoRecord, item bool) float64 {
		if item {
			return float64(geoSquared(c, lo))
		}
		return float64(geoSquared(c, [2]float32{min(max(c[0], lo[0]), hi[0]), min(max(c[1], lo[1]), hi[1])}))
	}, func(_, _ [2]float32, rec geoRecord, squared float64) bool {
		if float32(squared) > limit {
			return false
		}
		if dst = append(dst, rec.hit(p)); len(dst) == k {
			limit = t.widen(float32(squared))
		}
		return true
	})
	t.mu.RUnlock()
	return geoTrim(dst, k, meters), nil
}
