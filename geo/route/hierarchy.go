package route

import (
	"fmt"
	"iter"
	"slices"
)

// A hierarchy is the part of a customizable contraction hierarchy that does not depend on
// speeds. Vertices are numbered by rank, and those of one junction are consecutive.
//
// To contract a vertex is to remove it and join each pair of its remaining neighbours by
// a shortcut. Vertices are contracted from the lowest up. An arc is a pair of vertices
// that an edge or a shortcut joins. Between any two vertices, some best route then follows
// arcs up in rank and then down.
//
// For example, a street has the vertices 3, 0, 2, 1, 4 in that order. Contracting 0 adds
// the shortcut 2–3, contracting 1 adds 2–4, and contracting 2 adds 3–4. The route from 0 to
// 1 goes up to 2 and down to 1, and the route from 3 to 4 is a single arc.
//
// A vertex's lowest upper neighbour is its parent in the elimination tree, and all its
// other upper neighbours are its ancestors too.
type hierarchy struct {
	firstArc      []int32   // vertex v's arcs are firstArc[v] to firstArc[v+1]-1
	lower, upper  []int32   // by arc: its vertices; a vertex's arcs are sorted by upper
	upperDepth    []int32   // by arc: the depth of its upper vertex
	parent, depth []int32   // by vertex; a root has depth 0 and no parent
	arcsFromBelow adjacency // by vertex: the arcs of which it is the upper
	height        int       // of the elimination tree
}

// contract builds the hierarchy of n vertices, with an arc for each pair. It gives up
// as soon as there are too many arcs or triangles of arcs.
func (h *hierarchy) contract(
	progress *stage, n int, pairs iter.Seq2[int32, int32], maxArcs int, maxTriangles int64,
) error {
	upperNeighbors := make([][]int32, n)
	for a, b := range pairs {
		lower, upper := min(a, b), max(a, b)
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
	h.arcsFromBelow = newAdjacency(n, func(yield func(vertex, arc int32) bool) {
		for arc, v := range h.upper {
			if !yield(v, int32(arc)) {
				return
			}
		}
	})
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
