package peers

import (
	"math"
	"sync"
	"time"

	"github.com/tidwall/rtree"

	"github.com/gathuni/gathuni/geo"
)

// A geoPlanarTree is a geoRTree that does less. It keeps only ids in the tree, and returns
// them with their distances in the plane, so it computes no sine and allows for no error.
type geoPlanarTree struct {
	geoPlane
	_    [64]byte // keeps the lock off the plane's cache line
	mu   sync.RWMutex
	tree rtree.RTreeGN[float32, uint64]
	last map[uint64]geoPlanarLast
}

type geoPlanarLast struct {
	place [2]float32
	at    int64
}

func newGeoPlanarTree(area geo.Box, drivers int) *geoPlanarTree {
	return &geoPlanarTree{geoPlane: newGeoPlane(area, drivers), last: map[uint64]geoPlanarLast{}}
}

func (t *geoPlanarTree) Set(id uint64, p geo.Point, at time.Time) error {
	to, ms := t.project(p), at.UnixMilli()
	t.mu.Lock()
	defer t.mu.Unlock()
	if last, ok := t.last[id]; ok {
		if ms <= last.at {
			return geo.ErrStale
		}
		t.tree.Delete(last.place, last.place, id)
	}
	t.tree.Insert(to, to, id)
	t.last[id] = geoPlanarLast{to, ms}
	return nil
}

func (t *geoPlanarTree) Within(dst []geoHit, p geo.Point, meters float64) ([]geoHit, error) {
	c, r := t.project(p), float32(meters)
	t.mu.RLock()
	defer t.mu.RUnlock()
	t.tree.Search([2]float32{c[0] - r, c[1] - r}, [2]float32{c[0] + r, c[1] + r}, func(at, _ [2]float32, id uint64) bool {
		if squared := geoSquared(at, c); squared <= r*r {
			dst = append(dst, geoHit{ID: id, Meters: math.Sqrt(float64(squared))})
		}
		return true
	})
	return dst, nil
}

// Nearest grows a box until the circle inside it holds k points.
func (t *geoPlanarTree) Nearest(dst []geoHit, p geo.Point, k int, meters float64) ([]geoHit, error) {
	type candidate struct {
		squared float32
		id      uint64
	}
	c, best := t.project(p), make([]candidate, 0, 32)
	t.mu.RLock()
	for r := t.firstBox; ; r = geoGrow(r, len(best), k) {
		r = min(r, float32(meters))
		best = best[:0]
		limit := r * r
		t.tree.Search([2]float32{c[0] - r, c[1] - r}, [2]float32{c[0] + r, c[1] + r}, func(at, _ [2]float32, id uint64) bool {
			squared := geoSquared(at, c)
			if squared > limit {
				return true
			}
			if len(best) < k {
				best = append(best, candidate{})
			}
			i := len(best) - 1
			for ; i > 0 && best[i-1].squared > squared; i-- {
				best[i] = best[i-1]
			}
			best[i] = candidate{squared, id}
			if len(best) == k {
				limit = best[k-1].squared
			}
			return true
		})
		if len(best) == k || r == float32(meters) {
			break
		}
	}
	t.mu.RUnlock()
	for _, b := range best {
		dst = append(dst, geoHit{ID: b.id, Meters: math.Sqrt(float64(b.squared))})
	}
	return dst, nil
}
