package route

import (
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// separates reports whether no source reaches a sink without the vertices in the bit set removed.
func separates(graph *adjacency, removed uint, sources, sinks []int32) bool {
	seen := removed
	var visit func(v int32)
	visit = func(v int32) {
		if seen&(1<<v) == 0 {
			seen |= 1 << v
			for _, w := range graph.of(v) {
				visit(w)
			}
		}
	}
	for _, v := range sources {
		visit(v)
	}
	for _, v := range sinks {
		if seen&^removed&(1<<v) != 0 {
			return false
		}
	}
	return true
}

func TestMinCutAgreesWithTryingEverySubset(t *testing.T) {
	const n = 11
	sources, sinks := []int32{0, 1, 2, 3}, []int32{7, 8, 9, 10}
	rng := rand.New(rand.NewPCG(1, 1))
	var finder cutFinder
	for range 200 {
		edges := make([][2]int32, 8+rng.IntN(14))
		for i := range edges {
			edges[i] = [2]int32{rng.Int32N(n), rng.Int32N(n)}
		}
		graph := newAdjacency(n, func(yield func(int32, int32) bool) {
			for _, e := range edges {
				_ = yield(e[0], e[1]) && yield(e[1], e[0])
			}
		})
		fewest := len(sources)
		for removed := range uint(1 << n) {
			if bits.OnesCount(removed) < fewest && separates(&graph, removed, sources, sinks) {
				fewest = bits.OnesCount(removed)
			}
		}

		cut, _, err := finder.minCut(t.Context(), &graph, sources, sinks)
		require.NoError(t, err)
		require.Len(t, cut, fewest, "%v", edges)
		var removed uint
		for _, v := range cut {
			removed |= 1 << v
		}
		require.True(t, separates(&graph, removed, sources, sinks), "%v", edges)
	}
}
