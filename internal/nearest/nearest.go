// Package nearest selects the k nearest of the hits that a search meets. The nine-cell
// index, the quadtree and the Redis index all use it.
//
// This file has the plain algorithm, a bounded max-heap. small_k.go is a faster form for
// the usual case of a few hits.
package nearest

import (
	"cmp"
	"math"
	"slices"
)

// Hit is the shape of geo.Hit. That type cannot be named here, because package geo
// imports this one.
type Hit[ID comparable, Point any] interface {
	~struct {
		ID     ID
		Point  Point
		Meters float64
	}
}

// fields gives access to the fields of a [Hit], which Go allows only after a conversion.
type fields[ID comparable, Point any] struct {
	ID     ID
	Point  Point
	Meters float64
}

func meters[H Hit[ID, Point], ID comparable, Point any](h H) float64 {
	return fields[ID, Point](h).Meters
}

// All is the k that keeps every hit.
const All = math.MaxInt

// A Set holds the k nearest hits within a radius, of those added so far. It keeps them in
// the caller's own slice, so a search needs no other memory.
//
// Hits are appended until there are k. From then on they form a binary heap with the
// farthest on top, where a nearer hit replaces it in O(log k) steps. Package
// container/heap would allocate to do the same.
type Set[H Hit[ID, Point], ID comparable, Point any] struct {
	hits   []H // the caller's, and from start on the set's own
	start  int
	k      int
	radius float64
}

// New returns an empty set that appends to dst. k must be at least 1.
func New[H Hit[ID, Point], ID comparable, Point any](dst []H, k int, radius float64) Set[H, ID, Point] {
	return Set[H, ID, Point]{hits: dst, start: len(dst), k: k, radius: radius}
}

// Reset empties the set and gives it a new radius.
func (s *Set[H, ID, Point]) Reset(radius float64) {
	s.hits = s.hits[:s.start]
	s.radius = radius
}

// K returns the most hits that the set keeps.
func (s *Set[H, ID, Point]) K() int { return s.k }

// Len returns the number of hits in the set.
func (s *Set[H, ID, Point]) Len() int { return len(s.hits) - s.start }

// Full reports whether the set has k hits.
func (s *Set[H, ID, Point]) Full() bool { return len(s.hits)-s.start == s.k }

// Radius returns how far a search still has to look. Once the set is full, that is the
// distance of its farthest hit.
func (s *Set[H, ID, Point]) Radius() float64 { return s.radius }

// Accepts reports whether a hit at this distance would be kept.
func (s *Set[H, ID, Point]) Accepts(meters float64) bool {
	return meters < s.radius || meters == s.radius && len(s.hits)-s.start < s.k
}

// Add keeps h, if the set accepts its distance. A full set drops its farthest hit.
func (s *Set[H, ID, Point]) Add(h H) { s.AddBatch([]H{h}, nil) }

// AddBatch adds those of the hits that the set accepts and that pass the filter, which may
// be nil. The filter is asked only about hits that are near enough.
func (s *Set[H, ID, Point]) AddBatch(batch []H, filter func(ID) bool) {
	if s.k <= SmallK {
		s.addSorted(batch, filter)
		return
	}
	for i := range batch {
		h := fields[ID, Point](batch[i])
		switch {
		case !s.Accepts(h.Meters) || filter != nil && !filter(h.ID):
		case s.Len() < s.k-1:
			s.hits = append(s.hits, H(h))
		default:
			s.addToHeap(H(h))
		}
	}
}

// Room returns memory in which to build a batch for AddBatch, which spares a copy. It holds
// n hits, or as many as the set lacks if that is less.
func (s *Set[H, ID, Point]) Room(n int) []H {
	n = min(n, s.k-s.Len())
	s.hits = slices.Grow(s.hits, n)
	return s.hits[len(s.hits) : len(s.hits)+n]
}

// addToHeap adds the kth hit, or one that replaces the farthest.
func (s *Set[H, ID, Point]) addToHeap(h H) {
	if s.Full() {
		siftDown(s.hits[s.start:], 0, h)
	} else {
		s.hits = append(s.hits, h)
		heapify(s.hits[s.start:])
	}
	s.radius = meters(s.hits[s.start])
}

// Unsorted returns dst with the set's hits appended in any order.
func (s *Set[H, ID, Point]) Unsorted() []H { return s.hits }

// Sorted returns dst with the set's hits appended, nearest first. Add must not follow it.
func (s *Set[H, ID, Point]) Sorted() []H {
	if s.k > SmallK {
		slices.SortFunc(s.hits[s.start:], func(a, b H) int {
			return cmp.Compare(fields[ID, Point](a).Meters, fields[ID, Point](b).Meters)
		})
	}
	return s.hits
}

func heapify[H Hit[ID, Point], ID comparable, Point any](heap []H) {
	for i := len(heap)/2 - 1; i >= 0; i-- {
		siftDown(heap, i, heap[i])
	}
}

// siftDown replaces heap[i] with h, and moves h down until no child is farther.
func siftDown[H Hit[ID, Point], ID comparable, Point any](heap []H, i int, h H) {
	for {
		child := 2*i + 1
		if child >= len(heap) {
			break
		}
		if child+1 < len(heap) && meters(heap[child+1]) > meters(heap[child]) {
			child++
		}
		if meters(heap[child]) <= meters(h) {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = h
}
