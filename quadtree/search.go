package quadtree

import (
	"fmt"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/nearest"
)

// Nearest appends to dst the k ids nearest to p within maxMeters of it, nearest
// first. Use math.Inf(1) for no bound; a k below 1 finds nothing. For a centre
// that is not on Earth, or a negative or NaN radius, it returns dst and an error
// wrapping [geo.ErrInvalid].
func (t *Tree[ID]) Nearest(dst []geo.Hit[ID], p geo.Point, k int, maxMeters float64) ([]geo.Hit[ID], error) {
	if err := validateCircle(p, maxMeters); err != nil || k < 1 {
		return dst, err
	}
	best := t.search(dst, geo.Query[ID]{Center: p, Meters: maxMeters, K: k}, nil)
	return best.Sorted(), nil
}

// Within appends to dst every id within the given metres of p, edge included,
// in any order. Errors are those of [Tree.Nearest].
func (t *Tree[ID]) Within(dst []geo.Hit[ID], p geo.Point, meters float64) ([]geo.Hit[ID], error) {
	if err := validateCircle(p, meters); err != nil {
		return dst, err
	}
	best := t.search(dst, geo.Query[ID]{Center: p, Meters: meters, K: nearest.All}, nil)
	return best.Unsorted(), nil
}

// Search appends the answer to q to dst, nearest first. A bad q returns dst and
// the error of [geo.Query.Validate]. The filter may be asked about an id more than once.
// A q with a FilterBatch is [geo.ErrInvalid] here: pass it to the Search of [Tree.Store].
func (t *Tree[ID]) Search(dst []geo.Hit[ID], q geo.Query[ID]) ([]geo.Hit[ID], error) {
	if err := validateQuery(q); err != nil {
		return dst, err
	}
	best := t.search(dst, q, nil)
	return best.Sorted(), nil
}

func validateQuery[ID comparable](q geo.Query[ID]) error {
	if q.FilterBatch != nil {
		return fmt.Errorf("%w: Query.FilterBatch needs a context; use Store().Search", geo.ErrInvalid)
	}
	return q.Validate()
}

func validateCircle(center geo.Point, meters float64) error {
	if meters >= 0 { // false for NaN
		return center.Validate()
	}
	return fmt.Errorf("%w: radius %v is not zero or more", geo.ErrInvalid, meters)
}

// A search is one k-nearest-neighbour query, by depth-first branch and bound. It visits
// the nearest cells first. Once it has k hits, its circle shrinks to the farthest of them,
// and it skips every cell that is outside the circle.
//
// Its methods return false if they meet a leaf that has changed: see optimistic.go.
type search[ID comparable] struct {
	center       geo.Point
	filter       func(ID) bool
	onRead       func(*node[ID]) // nil except in Explain
	cutoff       int64           // points from before this time are expired
	startVersion uint64          // of the tree when this attempt began
	circle       circle
	best         nearest.Set[geo.Hit[ID], ID, geo.Point]

	guessed bool // see search_guess.go

	// The points that wait to be measured: see search_batch.go.
	pending    [nearest.SmallK]geo.Hit[ID]
	numPending int
}

// search answers a valid query.
func (t *Tree[ID]) search(dst []geo.Hit[ID], q geo.Query[ID], onRead func(*node[ID])) nearest.Set[geo.Hit[ID], ID, geo.Point] {
	var s search[ID]
	s.center = q.Center
	s.filter = q.Filter
	s.onRead = onRead
	s.cutoff = t.cutoff()
	s.circle = newCircle(q.Center)
	s.best = nearest.New(dst, q.K, q.Meters)
	t.versions.read(func(startVersion uint64) bool {
		s.startVersion = startVersion
		return s.runWithGuesses(t.root.leafAt(coordOf(q.Center)), q.Meters)
	})
	return s.best
}

// run searches a circle from the bottom up: the leaf under the centre, its siblings, its
// parent's siblings, and so on until the circle is inside what has been searched. That is
// seldom more than a few levels, where a search from the root would pass twenty.
func (s *search[ID]) run(centerLeaf *node[ID], meters float64) bool {
	s.best.Reset(meters)
	s.circle.setRadius(meters)
	s.numPending = 0
	if !s.scanLeaf(centerLeaf) {
		return false
	}
	for n := centerLeaf; n.parent != nil && !s.circle.inside(n.cell()); n = n.parent {
		siblings := n.parent.children.Load()
		if siblings == nil { // they have been merged
			return false
		}
		if !s.searchChildren(n.parent, siblings, n.corner.quadrant(n.parent.level)) {
			return false
		}
	}
	s.measurePending()
	return true
}

// noQuadrant tells searchChildren to skip none.
const noQuadrant quadrant = 4

// searchChildren searches the children of n that reach into the circle, except the one in
// the quadrant skip. The nearest goes first, as it shrinks the circle most.
func (s *search[ID]) searchChildren(n *node[ID], children *[4]node[ID], skip quadrant) bool {
	var minSquared [4]float64
	first := s.circle.minDistances(&minSquared, n.cell(), n.minCosLat)
	for flip := range quadrant(4) {
		// Flipping the east bit, the north bit and then both gives the two quadrants
		// beside the first, and then the one opposite.
		q := (first ^ flip) % 4
		if q == skip || minSquared[q] > s.circle.radius*s.circle.radius {
			continue
		}
		child := &children[q]
		if grandchildren := child.children.Load(); grandchildren != nil {
			if !s.searchChildren(child, grandchildren, noQuadrant) {
				return false
			}
		} else if !s.scanLeaf(child) {
			return false
		}
	}
	return true
}
