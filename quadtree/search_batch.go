package quadtree

import (
	"math"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/nearest"
)

// The plain way to scan a leaf is
//
//	for each point of the leaf:
//		if it is in the circle on the flat map, and has not expired:
//			measure it with geo.Distance
//			if it is among the k nearest so far, keep it and shrink the circle
//
// Which points pass each test is too random for a processor to predict, and each wrong
// prediction stalls it. This file takes the same steps for a batch of points at a time,
// which needs few branches.
//
// For example, of a leaf's 50 points, prefilter may pass 12. They join 5 from an earlier
// leaf in search.pending, and all 17 are later measured and ranked together.

// prefilterSize is the most coords that prefilter takes at once.
const prefilterSize = 64

// scanLeaf considers the points of one leaf.
func (s *search[ID]) scanLeaf(leaf *node[ID]) bool {
	leaf.mu.RLock()
	defer leaf.mu.RUnlock() // even if the filter panics
	if !leaf.unchangedSince(s.startVersion) {
		return false
	}
	if s.onRead != nil {
		s.onRead(leaf)
	}
	var buffer [prefilterSize]uint8
	for start := 0; start < len(leaf.coords); start += prefilterSize {
		// A leaf of level 0 may hold any number of points, all at the same distance.
		if leaf.level == 0 && !s.best.Accepts(geo.Distance(s.center, leaf.corner.point())) {
			break
		}
		end := min(start+prefilterSize, len(leaf.coords))
		coords, entries := leaf.coords[start:end], leaf.entries[start:]
		for _, i := range s.circle.prefilter(&buffer, coords) {
			e := &entries[i]
			if e.at < s.cutoff {
				continue
			}
			hit := &s.pending[s.numPending]
			hit.ID = e.id
			hit.Point = coords[i].point()
			s.numPending++
			if s.numPending == len(s.pending) {
				s.measureAndShrink()
			}
		}
	}
	// A guessed circle has little room to shrink, and one for all points never does.
	if !s.guessed && s.best.K() != nearest.All {
		s.measureAndShrink()
	}
	return true
}

// prefilter returns the indexes of the coords that are in the circle on the flat map.
//
// It has no branch. It writes every index to the next free place in the buffer, and moves
// on from that place only if the coord is in the circle.
func (c *circle) prefilter(buffer *[prefilterSize]uint8, coords []coord) []uint8 {
	x, y, scale := c.x, c.y, c.scale
	radiusSquared := c.radius * c.radius
	var kept uint64
	for i, p := range coords {
		dx := (float64(p.x) - x) * scale
		dy := float64(p.y) - y
		buffer[kept%prefilterSize] = uint8(i) // the remainder spares a bounds check
		kept += signBit(dx*dx + dy*dy - radiusSquared)
	}
	return buffer[:kept]
}

// signBit returns 1 for a negative number, and otherwise 0.
func signBit(v float64) uint64 { return math.Float64bits(v) >> 63 }

// measurePending measures the pending points, and keeps those that belong in the answer.
func (s *search[ID]) measurePending() {
	batch := s.pending[:s.numPending]
	s.numPending = 0
	geo.Measure(s.center, batch)
	s.best.AddBatch(batch, s.filter)
}

// measureAndShrink measures the pending points, and shrinks the circle if they allow it.
func (s *search[ID]) measureAndShrink() {
	before := s.best.Radius()
	s.measurePending()
	if s.best.Radius() < before {
		s.circle.setRadius(s.best.Radius())
	}
}
