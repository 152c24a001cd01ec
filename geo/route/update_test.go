package route

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

// tiedGrid has so many routes of equal cost that a partial update meets every kind of tie.
func tiedGrid(t *testing.T, side int) *Graph {
	var ways []Way
	for street := range 2 * side {
		w := Way{Forward: 10, Backward: 10}
		for i := range side {
			row, column := street/2, i
			if street%2 == 1 {
				row, column = column, row
			}
			w.Nodes = append(w.Nodes, int64(row*side+column))
			w.Points = append(w.Points, geo.Point{Lat: float64(row) / 1024, Lng: float64(column) / 1024})
		}
		w.Restrictions = []Restriction{{Nodes: w.Nodes[2:5]}}
		ways = append(ways, w)
	}
	g, err := New(t.Context(), ways, nil)
	require.NoError(t, err)
	return g
}

func TestPartialUpdatesEqualFullOnes(t *testing.T) {
	g, rng := tiedGrid(t, 9), rand.New(rand.NewPCG(1, 1))
	speeds := make([]Speed, 12)
	for round := range 300 {
		speeds[rng.IntN(len(speeds))] = Speed{
			Segment: rng.IntN(len(g.segments)), Backward: rng.IntN(2) == 0, MetersPerSecond: float64(rng.IntN(5) * 5),
		}
		require.NoError(t, g.SetSpeeds(t.Context(), speeds))
		w := g.current.Load()
		for _, got := range []*metric{w.seconds, w.meters} {
			want := g.newMetric(w.speeds, got.inSeconds)
			require.NoError(t, g.customize(&stage{ctx: t.Context()}, want))
			for arc := range int32(len(g.upper)) {
				same := got.totals(arc) == want.totals(arc)
				for dir := range 2 {
					closed := math.IsInf(want.arcCosts[dir][arc], 1)
					same = same && (closed || got.expansions[dir][arc] == want.expansions[dir][arc])
				}
				if !same {
					t.Fatalf("round %d: arc %d has %v, not %v", round, arc, got.totals(arc), want.totals(arc))
				}
			}
		}
	}
}

// countdown is a context that ends after it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnUpdateCancelledHalfwayLeavesNoTrace(t *testing.T) {
	g := tiedGrid(t, 9)
	want := g.current.Load().clone()
	require.NoError(t, g.SetSpeeds(t.Context(), nil))
	err := g.SetSpeeds(&countdown{Context: t.Context(), left: 2}, []Speed{{Segment: 3, MetersPerSecond: 90}})
	require.ErrorIs(t, err, context.Canceled)
	for range 3 {
		require.Equal(t, want.seconds.arcCosts, g.current.Load().seconds.arcCosts)
		require.NoError(t, g.SetSpeeds(t.Context(), nil))
	}
}
