package route

import "iter"

// none stands for a missing junction, vertex, arc or segment.
const none = -1

// An adjacency lists the neighbours of vertices numbered from zero, in compressed sparse
// row form: those of v are neighbors[start[v]:start[v+1]].
type adjacency struct{ start, neighbors []int32 }

// newAdjacency sorts the directed edges of n vertices by counting. It ranges over them twice.
func newAdjacency(n int, edges iter.Seq2[int32, int32]) adjacency {
	next := make([]int32, n) // first each vertex's degree, then where its next neighbour goes
	for from := range edges {
		next[from]++
	}
	start := make([]int32, n+1)
	for v, degree := range next {
		start[v+1] = start[v] + degree
	}
	copy(next, start)
	neighbors := make([]int32, start[n])
	for from, to := range edges {
		neighbors[next[from]] = to
		next[from]++
	}
	return adjacency{start: start, neighbors: neighbors}
}

func (a *adjacency) vertices() int { return len(a.start) - 1 }

func (a *adjacency) of(v int32) []int32 { return a.neighbors[a.start[v]:a.start[v+1]] }
