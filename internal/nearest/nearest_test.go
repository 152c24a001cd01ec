package nearest_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/nearest"
)

func TestAgreesWithSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 600 {
		k := []int{1, 10, nearest.SmallK, nearest.SmallK + 1, 100, nearest.All}[round%6]
		radius := []float64{0, 20, math.Inf(1)}[rng.IntN(3)]
		var filter func(int) bool
		if rng.IntN(2) == 0 {
			filter = func(id int) bool { return id%3 > 0 }
		}
		// Many distances tie, or differ only in their last bits.
		hits := make([]geo.Hit[int], rng.IntN(300))
		want := []float64{}
		for id := range hits {
			meters := float64(rng.IntN(40)) * (1 + float64(rng.IntN(8))*0x1p-52)
			hits[id] = geo.Hit[int]{ID: id, Meters: meters}
			if meters <= radius && (filter == nil || filter(id)) {
				want = append(want, meters)
			}
		}
		slices.Sort(want)

		kept := geo.Hit[int]{ID: -1, Meters: 1e9}
		set := nearest.New([]geo.Hit[int]{kept}, k, 1)
		set.Add(geo.Hit[int]{ID: -2})
		set.Reset(radius)
		for batch := range slices.Chunk(hits, 1+rng.IntN(nearest.SmallK)) {
			room := set.Room(len(batch))
			copy(room, batch)
			set.AddBatch(room, filter)
			set.AddBatch(batch[len(room):], filter)
		}
		sorted := set.Sorted()
		require.Equal(t, kept, sorted[0])
		got := []float64{}
		for _, h := range sorted[1:] {
			require.Equal(t, hits[h.ID], h)
			got = append(got, h.Meters)
		}
		require.Equal(t, want[:min(k, len(want))], got, "round %d", round)
		if set.Full() {
			require.Equal(t, got[k-1], set.Radius())
		}
	}
}
