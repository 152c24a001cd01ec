package route_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/internal/testkit/routetest"
)

// tangle returns random ways among the points, with loops, parallel roads,
// one-ways and closed ways.
func tangle(rng *rand.Rand, points []geo.Point) []route.Way {
	ways := make([]route.Way, 1+rng.IntN(len(points)))
	for i := range ways {
		w := &ways[i]
		for range 2 + rng.IntN(4) {
			node := rng.IntN(len(points))
			w.Nodes, w.Points = append(w.Nodes, int64(node)), append(w.Points, points[node])
		}
		w.Forward, w.Backward = float64(rng.IntN(4)*5), float64(rng.IntN(3)*7)
	}
	ways[0].Forward = 10
	return ways
}

// jams returns random speeds and closures for about a third of the roads.
func jams(rng *rand.Rand, g *route.Graph) []route.Speed {
	var speeds []route.Speed
	for s := range g.Segments() {
		for dir, open := range []bool{s.DefaultForward > 0, s.DefaultBackward > 0} {
			if open && s.ID > 0 && rng.IntN(3) == 0 {
				speeds = append(speeds, route.Speed{Segment: s.ID, Backward: dir == 1, MetersPerSecond: float64(rng.IntN(8) * 3)})
			}
		}
	}
	return speeds
}

func TestRandomMapsAgreeWithDijkstra(t *testing.T) {
	for seed := range uint64(250) {
		rng := rand.New(rand.NewPCG(seed, 1))
		points := make([]geo.Point, 2+rng.IntN(60))
		for i := range points { // on a coarse lattice, so that some coincide
			points[i] = metersFromOrigin(float64(rng.IntN(8)*40), float64(rng.IntN(8)*40))
		}
		somewhere := func() geo.Point {
			if rng.IntN(3) == 0 {
				return points[rng.IntN(len(points))]
			}
			return metersFromOrigin(rng.Float64()*300, rng.Float64()*300)
		}
		g := graphOf(t, tangle(rng, points)...)
		for range 2 {
			twin, to := routetest.New(g), somewhere()
			from := []geo.Point{to}
			for range 12 {
				from = append(from, somewhere())
			}
			etas, err := g.ETAs(t.Context(), nil, from, to)
			require.NoError(t, err)
			for i, p := range from {
				require.NoError(t, twin.Check(p, to), "seed %d", seed)
				r, err := g.Fastest(p, to)
				if err != nil {
					r.Duration = route.Unreachable
				} else if usable, _ := g.Snap(p); r.From != usable {
					require.InDelta(t, twin.Snap(p).Meters, r.From.Meters, 0.02, "seed %d", seed)
				}
				require.Equal(t, r.Duration, etas[i], "seed %d", seed)
			}
			require.NoError(t, g.SetSpeeds(t.Context(), jams(rng, g)))
		}
	}
}

// metersFromOrigin returns the point so far east and north of latitude and longitude zero.
func metersFromOrigin(east, north float64) geo.Point {
	const metersPerDegree = 111_195.08023353292
	return geo.Point{Lat: north / metersPerDegree, Lng: east / metersPerDegree}
}

func graphOf(tb testing.TB, ways ...route.Way) *route.Graph {
	tb.Helper()
	g, err := route.New(tb.Context(), ways, nil)
	require.NoError(tb, err)
	return g
}
