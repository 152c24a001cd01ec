package quadtree

import (
	"math/bits"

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
// which needs few branches. It also takes the nearest first, so most of the others need
// not be measured at all.
//
// For example, the sketches of two leaves may put 20 of their 130 points in the circle's
// box, and 15 of those are in the circle. If 10 are wanted, the nearest 10 on the map are
// measured. The other 5 are then seen on the map to be too far.

const batchSize = 32

// A batch holds the points that wait to be measured.
type batch[ID comparable] struct {
	size   int
	coords [batchSize]coord
	ids    [batchSize]ID
}

// scan considers the points of a leaf.
func (s *search[ID]) scan(leaf *node[ID]) {
	for start := 0; start < len(leaf.points); start += sketchSize {
		sketch, present := leaf.sketchFrom(start)
		mask := sketch.inBox(leaf.cell(), s.circle.southWest, s.circle.northEast) & present
		for mask != 0 {
			mask = s.pending.fill(leaf.points[start:], mask, s.cutoff)
			if s.pending.size == batchSize {
				s.measureAndShrink()
			}
		}
	}
	// A guessed circle has little room to shrink, and one for all points never does.
	if !s.guessed && s.best.K() != nearest.All {
		s.measureAndShrink()
	}
}

// fill adds the points of a mask that have not expired, until the batch is full. It returns
// the rest of the mask.
func (b *batch[ID]) fill(points []point[ID], mask uint64, cutoff int64) (rest uint64) {
	size := uint(b.size)
	for ; mask != 0 && size < batchSize; mask &= mask - 1 {
		if p := &points[bits.TrailingZeros64(mask)]; p.at >= cutoff {
			b.coords[size], b.ids[size] = p.coord, p.id
			size++
		}
	}
	b.size = int(size)
	return mask
}

func (s *search[ID]) measureAndShrink() {
	before := s.best.Radius()
	s.measurePending()
	if s.best.Radius() < before {
		s.circle.setRadius(s.best.Radius())
	}
}

// measurePending keeps those of the pending points that belong in the answer.
func (s *search[ID]) measurePending() {
	b := &s.pending
	var slots [64]uint8
	var taken uint64
	if s.best.K() == nearest.All { // the order makes no difference
		taken = s.circle.inOrder(&slots, b.coords[:b.size])
	} else {
		taken = s.circle.roughSort(&slots, b.coords[:b.size])
	}
	b.size = 0

	// As many as the answer has room for are measured together.
	for taken != 0 && !s.best.Full() {
		hits := s.best.Room(bits.OnesCount64(taken))
		for j := range hits {
			i := slots[bits.TrailingZeros64(taken)]
			hits[j].ID, hits[j].Point = b.ids[i], b.coords[i].point()
			taken &= taken - 1
		}
		geo.Measure(s.center, hits)
		s.best.AddBatch(hits, s.filter)
	}
	// The map shows most of the others to be farther than all of those.
	for ; taken != 0; taken &= taken - 1 {
		i := slots[bits.TrailingZeros64(taken)]
		if radius := stepsFor(s.best.Radius()); s.circle.squared(b.coords[i]) < radius*radius {
			p := b.coords[i].point()
			s.best.AddBatch([]geo.Hit[ID]{{ID: b.ids[i], Point: p, Meters: geo.Distance(s.center, p)}}, s.filter)
		}
	}
}

// inOrder puts the index of each coord in a slot of its own, and returns a mask of the slots
// whose coords are in the circle.
func (c *circle) inOrder(slots *[64]uint8, coords []coord) (taken uint64) {
	flat, radiusSquared := c.flatMap, c.radius*c.radius
	for i := len(coords) - 1; i >= 0; i-- {
		slots[i] = uint8(i)
		taken = 2*taken + uint64(oneIf(flat.squared(coords[i]) < radiusSquared))
	}
	return taken
}

// roughSort is inOrder with the slots roughly nearest first.
//
// It divides the circle into rings of equal area, over which an even crowd spreads evenly.
// A point takes the slot of its ring, or else the next free one. Points in rings 9, 2 and 9
// take slots 9, 2 and 10. The answer sorts itself, so a wrong order costs only time.
func (c *circle) roughSort(slots *[64]uint8, coords []coord) (taken uint64) {
	rings := uint64(len(slots) - len(coords)) // so that a free slot follows even the last
	flat, radiusSquared := c.flatMap, c.radius*c.radius
	ringsPerSquare := float64(len(slots)-len(coords)) / radiusSquared
	for i, p := range coords {
		squared := flat.squared(p)
		ring := min(uint64(int64(squared*ringsPerSquare)), rings) % 64 // the remainders spare range checks
		slot := (ring + uint64(bits.TrailingZeros64(^taken>>ring))) % 64
		slots[slot] = uint8(i)
		taken |= uint64(oneIf(squared < radiusSquared)) << slot
	}
	return taken
}
