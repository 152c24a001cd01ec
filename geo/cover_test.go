package geo_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
)

func distinct(cells []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

func TestCoversHoldTheCirclesEdge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		center := geotest.Points().Draw(t, "center")
		for _, p := range rapid.SliceOfN(geotest.Points(), 4, 4).Draw(t, "points") {
			meters := geo.Distance(center, p)
			nine, err := geo.NineCells(center, meters)
			require.NoError(t, err)
			chars := len(nine[0])
			require.True(t, distinct(nine) && (len(nine) <= 9 || chars == 1), "%v", nine)
			require.Equal(t, encode(t, center, chars), nine[0])
			require.Contains(t, nine, encode(t, p, chars))

			chars = min(chars+1, geo.MaxChars)
			cover, err := geo.Cover(center, meters, chars)
			require.NoError(t, err)
			require.True(t, distinct(cover))
			require.True(t, slices.Contains(cover, encode(t, p, chars)), "%v is not covered", p)
		}
	})
}

// A cell is in the cover if any of a grid of points on it is in the circle, and
// out of it if all are well outside.
func TestCoverIsTight(t *testing.T) {
	const steps, gap = 8, 500_000 // no point of a one-character cell is farther from the grid
	rapid.Check(t, func(t *rapid.T) {
		center, meters := geotest.Points().Draw(t, "center"), geotest.Radii().Draw(t, "meters")
		cover, err := geo.Cover(center, meters, 1)
		require.NoError(t, err)
		for _, char := range alphabet {
			b, err := geo.Decode(string(char))
			require.NoError(t, err)
			nearest := math.Inf(1)
			for i := range (steps + 1) * (steps + 1) {
				p := pt(b.South+float64(i/(steps+1))*45/steps, b.West+float64(i%(steps+1))*45/steps)
				nearest = min(nearest, geo.Distance(center, p))
			}
			if nearest <= meters || nearest > meters+gap {
				require.Equal(t, nearest <= meters, slices.Contains(cover, string(char)), "cell %c", char)
			}
		}
	})
}

func TestNineCellsGrowWithRadiusAndLatitude(t *testing.T) {
	for _, tc := range []struct {
		center       geo.Point
		meters       float64
		chars, cells int
	}{
		{trisha, 500, 6, 9},
		{trisha, 2000, 5, 9},
		{pt(60, 9.9974), 700, 5, 9},
		{pt(89.9, 0), 20_000, 1, 8},
		{trisha, math.Inf(1), 1, 32},
	} {
		cells, err := geo.NineCells(tc.center, tc.meters)
		require.NoError(t, err)
		assert.Len(t, cells, tc.cells, "%+v", tc)
		assert.Len(t, cells[0], tc.chars, "%+v", tc)
	}
}

func TestCoverRefuses(t *testing.T) {
	for _, tc := range []struct {
		center geo.Point
		meters float64
		chars  int
	}{
		{trisha, -1, 5}, {trisha, math.NaN(), 5}, {pt(91, 0), 1, 5}, {trisha, 1, 0}, {trisha, 1, 13},
		{trisha, math.Inf(1), geo.MaxChars}, {trisha, 100_000, 7},
	} {
		_, err := geo.Cover(tc.center, tc.meters, tc.chars)
		assert.ErrorIs(t, err, geo.ErrInvalid, "%+v", tc)
	}
	_, err := geo.NineCells(trisha, -1)
	assert.ErrorIs(t, err, geo.ErrInvalid)
}
