package route

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

func TestMaxPoints(t *testing.T) {
	const each = 10_000
	ways := slices.Repeat([]Way{{Points: make([]geo.Point, each)}}, MaxPoints/each)
	total, err := countPoints(ways)
	require.NoError(t, err)
	require.Equal(t, MaxPoints, total)

	_, err = New(t.Context(), append(ways, Way{Points: make([]geo.Point, 1)}), nil)
	require.ErrorIs(t, err, ErrInvalid)
	require.ErrorContains(t, err, "over 100000000 points")
}

// Six junctions, each joined to every other, have 15 arcs and 20 triangles.
func TestMaxArcsAndTriangles(t *testing.T) {
	pairs := func(yield func(a, b int32) bool) {
		for a := range int32(6) {
			for b := range a {
				yield(a, b)
			}
		}
	}
	contract := func(maxArcs int, maxTriangles int64) error {
		return new(hierarchy).contract(&stage{ctx: t.Context()}, 6, pairs, maxArcs, maxTriangles)
	}
	require.NoError(t, contract(15, 20))
	require.ErrorIs(t, contract(14, 20), ErrInvalid)
	require.ErrorIs(t, contract(15, 19), ErrInvalid)
}
