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
// Its methods return false if the attempt has met a conflict: see optimistic.go.
type search[ID comparable] struct {
	center  geo.Point
	filter  func(ID) bool
	onRead  func(*node[ID]) // nil except in Explain
	cutoff  int64           // points from before this time are expired
	attempt attempt[ID]
	circle  circle
	best    nearest.Set[geo.Hit[ID], ID, geo.Point]

	guessed bool      // see search_guess.go
	pending batch[ID] // see search_batch.go
}

// search answers a valid query.
func (t *Tree[ID]) search(dst []geo.Hit[ID], q geo.Query[ID], onRead func(*node[ID])) nearest.Set[geo.Hit[ID], ID, geo.Point] {
	var s search[ID]
	s.center = q.Center
	s.filter = q.Filter
	s.onRead = onRead
	s.cutoff = t.cutoff()
	s.attempt = t.versions.firstAttempt()
	s.circle = newCircle(q.Center)
	s.best = nearest.New(dst, q.K, q.Meters)
	centerLeaf := t.leafAt(coord{int32(s.circle.x), int32(s.circle.y)}, 0)
	if !s.runWithGuesses(centerLeaf, q.Meters) {
		s.scan(t.versions.secondAttempt(func(a attempt[ID]) []geo.Hit[ID] {
			s.attempt, s.guessed = a, false
			s.run(t.root, q.Meters)
			return s.best.Unsorted()[len(dst):]
		}))
		s.measurePending()
	}
	return s.best
}

// run searches a circle from the bottom up: a node under the centre, its siblings, its
// parent's siblings, and so on until the circle is inside what has been searched. From a
// leaf that is seldom more than a few levels, where a search from the root passes twenty.
func (s *search[ID]) run(start *node[ID], meters float64) bool {
	s.best.Reset(meters)
	s.circle.setRadius(meters)
	s.pending.size = 0
	if !s.visit(start) {
		return false
	}
	for n := start; n.parent != nil && !s.circle.inside(n.cell()); n = n.parent {
		siblings := n.parent.children.Load()
		if siblings == nil || !s.visitChildren(n.parent, siblings, n) { // nil if they have been merged
			return false
		}
	}
	s.measurePending()
	return true
}

// visit searches everything under n.
func (s *search[ID]) visit(n *node[ID]) bool {
	if children := n.childrenOrRLock(); children != nil {
		return s.visitChildren(n, children, nil)
	}
	defer n.mu.RUnlock() // even if the filter panics
	if s.onRead != nil {
		s.onRead(n)
	}
	leaf := s.attempt.view(n)
	if leaf != nil {
		s.scan(leaf)
	}
	return leaf != nil
}

// visitChildren searches the children of n that reach into the circle, except skip. The
// nearest goes first, as it shrinks the circle most.
func (s *search[ID]) visitChildren(n *node[ID], children *[4]node[ID], skip *node[ID]) bool {
	if n.level == 0 {
		return s.visitPile(n, children, skip)
	}
	var minSquared [4]float64
	first := s.circle.minDistances(&minSquared, n.cell())
	for flip := range quadrant(4) {
		// Flipping the east bit, the north bit and then both gives the two quadrants
		// beside the first, and then the one opposite.
		q := (first ^ flip) % 4
		child := &children[q]
		if child != skip && minSquared[q] <= s.circle.radius*s.circle.radius && !s.visit(child) {
			return false
		}
	}
	return true
}

// visitPile is visitChildren for points that all stand on one spot. They tie, so it stops
// as soon as it has enough.
func (s *search[ID]) visitPile(n *node[ID], children *[4]node[ID], skip *node[ID]) bool {
	meters := geo.Distance(s.center, n.corner.point())
	for q := range children {
		if child := &children[q]; child != skip && s.best.Accepts(meters) && !s.visit(child) {
			return false
		}
	}
	return true
}
