package geo

import (
	"fmt"
	"math"
	"time"

	"github.com/google/btree"

	"github.com/gathuni/gathuni/internal/nearest"
	"github.com/gathuni/gathuni/internal/ping"
)

// startChars is the length of the cells, about 150 m wide, in which a search
// for a few nearest points starts.
const startChars = 7

// Nearest appends to dst the k points nearest to p within maxMeters of it,
// nearest first. Use math.Inf(1) for no bound; a k below 1 finds nothing. A bad
// centre, or a negative or NaN radius, returns dst and [ErrInvalid].
func (ix *Index[ID]) Nearest(dst []Hit[ID], p Point, k int, maxMeters float64) ([]Hit[ID], error) {
	if err := validateCircle(p, maxMeters); err != nil || k < 1 {
		return dst, err
	}
	s := ix.search(dst, Query[ID]{Center: p, Meters: maxMeters, K: k})
	return s.best.Sorted(), nil
}

// Within appends to dst every point within meters of p, in any order.
func (ix *Index[ID]) Within(dst []Hit[ID], p Point, meters float64) ([]Hit[ID], error) {
	if err := validateCircle(p, meters); err != nil {
		return dst, err
	}
	s := ix.search(dst, Query[ID]{Center: p, Meters: meters, K: nearest.All})
	return s.best.Unsorted(), nil
}

// Search appends the answer to q to dst, nearest first. Points at the same
// distance come in any order. The filter may be asked about an id more than
// once. A bad q returns dst and the error of [Query.Validate]. A q with a
// FilterBatch is [ErrInvalid] here: pass it to the Search of [Index.Store].
func (ix *Index[ID]) Search(dst []Hit[ID], q Query[ID]) ([]Hit[ID], error) {
	if err := q.validateForIndex(); err != nil {
		return dst, err
	}
	s := ix.search(dst, q)
	return s.best.Sorted(), nil
}

// Explain is [Index.Search] that also returns the geohashes of the cells in
// which the search ended, in the form of [NineCells]. They hold every hit and
// everything nearer than the last. They are smaller than the radius calls for
// if K hits lay close by.
func (ix *Index[ID]) Explain(dst []Hit[ID], q Query[ID]) (hits []Hit[ID], cells []string, err error) {
	if err := q.validateForIndex(); err != nil {
		return dst, nil, err
	}
	s := ix.search(dst, q)
	return s.best.Sorted(), hashes(appendNineCells(nil, cellAt(q.Center), s.bounds, s.chars)), nil
}

// validateForIndex is Validate for a search that has no context.
func (q Query[ID]) validateForIndex() error {
	if q.FilterBatch != nil {
		return fmt.Errorf("%w: Query.FilterBatch needs a context; use Store().Search", ErrInvalid)
	}
	return q.Validate()
}

// maxLockedReads is the most points that a search reads while it holds up writers.
const maxLockedReads = 16_384

// A search is the state of one query.
type search[ID comparable] struct {
	center    Point
	filter    func(ID) bool
	cutoff    int64 // points from before this time are expired
	readsLeft int
	best      nearest.Set[Hit[ID], ID, Point]
	bounds    block // around the circle that is still to be searched
	chars     int   // the length of the cells being read, as for appendNineCells
}

// search answers a valid query under the index's lock. If that takes long, it starts again
// with no lock, on a snapshot. Cloning a B-tree is instant: writers copy the nodes that
// they change.
func (ix *Index[ID]) search(dst []Hit[ID], q Query[ID]) search[ID] {
	s := search[ID]{center: q.Center, filter: q.Filter, best: nearest.New(dst, q.K, q.Meters)}
	done := func() bool {
		ix.mu.RLock()
		defer ix.mu.RUnlock() // even if the filter panics
		s.cutoff = ping.Cutoff(time.Now(), ix.opts.TTL)
		return s.run(ix.byCell, q.Meters, maxLockedReads)
	}()
	if !done {
		ix.mu.Lock()
		snapshot := ix.byCell.Clone()
		ix.mu.Unlock()
		s.run(snapshot, q.Meters, math.MaxInt)
	}
	return s
}

// run reads nine small cells, then nine larger ones, until the nine hold the
// whole circle. Finding K hits shrinks the circle to the farthest of them, so a
// search in a crowd ends in small cells whatever its radius. It returns false if it
// gives up after maxReads points.
func (s *search[ID]) run(points *btree.BTreeG[cellItem[ID]], meters float64, maxReads int) bool {
	s.readsLeft = maxReads
	s.best.Reset(meters)
	s.bounds = blockAround(s.center, meters)
	centerCell := cellAt(s.center)
	s.chars = s.bounds.nineCellChars(centerCell)
	if s.best.K() < points.Len() {
		s.chars = max(s.chars, startChars)
	}
	for {
		for _, c := range appendNineCells(make([]cell, 0, 32), centerCell, s.bounds, s.chars) {
			if s.bounds.overlaps(c) {
				s.readCell(points, c)
			}
			if s.readsLeft <= 0 {
				return false
			}
		}
		if s.chars <= s.bounds.nineCellChars(centerCell) {
			return true
		}
		// The larger cells hold the smaller ones, so every hit will be found again.
		s.best.Reset(s.best.Radius())
		s.chars--
	}
}

// readCell considers every point of a cell, which is one range of the B-tree.
func (s *search[ID]) readCell(points *btree.BTreeG[cellItem[ID]], c cell) {
	firstHash, endHash := c.bitRange()
	from := cellItem[ID]{entry: entry{hash: firstHash, lat: math.MinInt32}}
	end := cellItem[ID]{entry: entry{hash: endHash, lat: math.MinInt32}}
	radiusBefore := s.best.Radius()

	for done := false; !done; {
		done = true
		tooFar := entry{lat: math.MinInt32} // the last point that was too far; none yet
		points.AscendRange(from, end, func(item cellItem[ID]) bool {
			if item.lat == tooFar.lat && item.lng == tooFar.lng {
				// Any number of points may share this position, and all are too
				// far. Resume the scan just after them.
				from.entry = entry{hash: item.hash, lat: item.lat, lng: item.lng + 1}
				done = false
				return false
			}
			if !s.consider(item) {
				tooFar = item.entry
			}
			s.readsLeft--
			return s.readsLeft > 0
		})
	}
	if s.best.Radius() < radiusBefore {
		s.bounds = blockAround(s.center, s.best.Radius())
	}
}

// consider keeps a point if it belongs in the answer so far. It returns false if it
// found the point to be too far.
func (s *search[ID]) consider(item cellItem[ID]) bool {
	point := item.point()
	// The difference in latitude alone rules most points out, with no trigonometry.
	const metersPerDegree = radiansPerDegree * EarthRadius
	if math.Abs(point.Lat-s.center.Lat)*metersPerDegree > padded(s.best.Radius()) {
		return false
	}
	if item.at < s.cutoff {
		return true
	}
	meters := Distance(s.center, point)
	if !s.best.Accepts(meters) {
		return false
	}
	if s.filter == nil || s.filter(item.id) {
		s.best.Add(Hit[ID]{ID: item.id, Point: point, Meters: meters})
	}
	return true
}
