package peers

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// routeGrid returns a square grid of streets with about n junctions.
func routeGrid(n int) (ways []route.Way) {
	side, random := int(math.Sqrt(float64(n))), rand.New(rand.NewPCG(1, 66))
	for street := range 2 * side {
		speed := 5 + 20*random.Float64()
		way := route.Way{Forward: speed, Backward: speed}
		for i := range side {
			row, column := street/2, i
			if street%2 == 1 {
				row, column = column, row
			}
			way.Nodes = append(way.Nodes, int64(1+row*side+column))
			way.Points = append(way.Points, geo.Point{Lat: float64(row) / 1000, Lng: float64(column) / 1000})
		}
		ways = append(ways, way)
	}
	return ways
}

// routeJam returns a new speed for every open direction of every segment.
func routeJam(g *route.Graph) (speeds []route.Speed) {
	random := rand.New(rand.NewPCG(3, 66))
	for s := range g.Segments() {
		for dir, speed := range [...]float64{s.DefaultForward, s.DefaultBackward} {
			if speed > 0 {
				speeds = append(speeds, route.Speed{Segment: s.ID, Backward: dir == 1, MetersPerSecond: speed * (0.3 + 0.6*random.Float64())})
			}
		}
	}
	return speeds
}

// An item is a junction of a full grid, the worst shape for a hierarchy: new
// weights cost n√n there.
func BenchmarkGrowthRoute(b *testing.B) {
	scaleUp(b, "route-grid-build", 2000, func(b *testing.B, n int) func() {
		ways := routeGrid(n)
		return func() {
			_, err := route.New(b.Context(), ways, nil)
			scaleCheck(b, err)
		}
	})
	scaleUp(b, "route-grid-weights", 2000, func(b *testing.B, n int) func() {
		g, err := route.New(b.Context(), routeGrid(n), nil)
		require.NoError(b, err)
		speeds := routeJam(g)
		return func() { scaleCheck(b, g.SetSpeeds(b.Context(), speeds)) }
	})
}
