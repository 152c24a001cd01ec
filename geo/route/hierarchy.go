package route

import (
	"fmt"
	"slices"
)

// A hierarchy is the part of a customizable contraction hierarchy that does not depend on
// speeds. Junctions are numbered by rank.
//
// To contract a junction is to remove it and join each pair of its remaining neighbours by
// a shortcut. Junctions are contracted from the lowest up. An arc is a pair of junctions
// that a link or a shortcut joins. Between any two junctions, some best route then follows
// arcs up in rank and then down.
//
// For example, a street has the junctions 3, 0, 2, 1, 4 in that order. Contracting 0 adds
// the shortcut 2–3, contracting 1 adds 2–4, and contracting 2 adds 3–4. The route from 0 to
// 1 goes up to 2 and down to 1, and the route from 3 to 4 is a single arc.
//
// A junction's lowest upper neighbour is its parent in the elimination tree, and all its
// other upper neighbours are its ancestors too.
type hierarchy struct {
	firstArc      []int32 // junction v's arcs are firstArc[v] to firstArc[v+1]-1
	lower, upper  []int32 // by arc: its junctions; a junction's arcs are sorted by upper
	upperDepth    []int32 // by arc: the depth of its upper junction
	parent, depth []int32 // by junction; a root has depth 0 and no parent
	height        int     // of the elimination tree
}

// contract builds the hierarchy of n junctions, and tells each link its arc. It gives up
// as soon as there are too many arcs or triangles of arcs.
func (h *hierarchy) contract(progress *stage, n int, links []link, maxArcs int, maxTriangles int64) error {
	upperNeighbors := make([][]int32, n)
	for _, l := range links {
		lower, upper := l.endsByRank()
		if lower != upper {
			upperNeighbors[lower] = append(upperNeighbors[lower], upper)
		}
	}
	h.firstArc = make([]int32, n+1)
	h.parent = slices.Repeat([]int32{none}, n)
	var triangles int64
	for v := range int32(n) {
		slices.Sort(upperNeighbors[v])
		neighbors := slices.Compact(upperNeighbors[v])
		upperNeighbors[v] = nil

		triangles += int64(len(neighbors)) * int64(len(neighbors)-1) / 2
		if len(h.upper)+len(neighbors) > maxArcs || triangles > maxTriangles {
			return fmt.Errorf("%w: the ways are so tangled that they need over %d arcs or %d triangles",
				ErrInvalid, maxArcs, maxTriangles)
		}
		if len(neighbors) > 0 {
			// It is enough to join the parent to the other neighbours. The parent is the
			// next of them to be contracted, and that joins the others to each other.
			parent := neighbors[0]
			h.parent[v] = parent
			upperNeighbors[parent] = append(upperNeighbors[parent], neighbors[1:]...)
		}
		for _, w := range neighbors {
			h.lower = append(h.lower, v)
			h.upper = append(h.upper, w)
		}
		h.firstArc[v+1] = int32(len(h.upper))
		if err := progress.advance(1); err != nil {
			return err
		}
	}

	h.measureDepths()
	for i := range links {
		lower, upper := links[i].endsByRank()
		if lower != upper {
			links[i].arc = h.arcBetween(lower, upper)
		}
	}
	return nil
}

func (h *hierarchy) measureDepths() {
	h.depth = make([]int32, len(h.parent))
	for v, parent := range slices.Backward(h.parent) { // parents first
		if parent != none {
			h.depth[v] = h.depth[parent] + 1
		}
	}
	h.height = int(slices.Max(h.depth)) + 1
	h.upperDepth = make([]int32, len(h.upper))
	for arc, v := range h.upper {
		h.upperDepth[arc] = h.depth[v]
	}
}

func (h *hierarchy) arcBetween(lower, upper int32) int32 {
	first, end := h.firstArc[lower], h.firstArc[lower+1]
	i, _ := slices.BinarySearch(h.upper[first:end], upper)
	return first + int32(i)
}
