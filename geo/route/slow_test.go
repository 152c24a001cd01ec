package route_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/internal/testkit/routetest"
)

// tangle returns random ways among the points, with loops, parallel roads,
// one-ways and closed ways.
func tangle(rng *rand.Rand, points []geo.Point) []route.Way {
	ways := make([]route.Way, 1+rng.IntN(1+rng.IntN(len(points))))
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

// addRules gives the ways random restrictions, barriers, waits and local roads.
func addRules(rng *rand.Rand, ways []route.Way) {
	neighbors := map[int64][]int64{}
	for _, w := range ways {
		for i, node := range w.Nodes[1:] {
			neighbors[node] = append(neighbors[node], w.Nodes[i])
			neighbors[w.Nodes[i]] = append(neighbors[w.Nodes[i]], node)
		}
	}
	for i := range ways {
		w := &ways[i]
		point := rng.IntN(len(w.Nodes))
		w.Local = rng.IntN(5) == 0
		w.Waits = []route.Wait{{Point: point, Forward: time.Duration(rng.IntN(9)) * time.Second, Backward: time.Second}}
		if rng.IntN(10) == 0 {
			w.Barriers = slices.Clone(w.Nodes[point : point+1])
		}
		for range rng.IntN(3) {
			walk := []int64{w.Nodes[point]}
			for range 2 + rng.IntN(2)*rng.IntN(4) {
				choices := neighbors[walk[len(walk)-1]]
				walk = append(walk, choices[rng.IntN(len(choices))])
			}
			w.Restrictions = append(w.Restrictions, route.Restriction{Nodes: walk, Only: rng.IntN(4) == 0})
		}
	}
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
	for seed := range uint64(200) {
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
		ways := tangle(rng, points)
		if seed%5 != 0 {
			addRules(rng, ways)
		}
		g := graphOf(t, ways...)
		for round := range 4 {
			twin, to := routetest.New(g, ways), somewhere()
			from := []geo.Point{to}
			for range 6 {
				from = append(from, somewhere())
			}
			etas, err := g.ETAs(t.Context(), nil, from, to)
			require.NoError(t, err)
			matrix, err := g.Matrix(t.Context(), from, []geo.Point{from[1], to})
			require.NoError(t, err)
			for i, p := range from {
				require.NoError(t, twin.Check(p, to), "seed %d", seed)
				r, err := g.Fastest(p, to)
				if err != nil {
					r.Duration = route.Unreachable
				} else if usable, _ := g.Snap(p); r.From != usable {
					require.LessOrEqual(t, r.From.Meters, usable.Meters+0.02, "seed %d", seed)
				}
				require.Equal(t, r.Duration, etas[i], "seed %d", seed)
				meters, d := matrix.At(i, 1)
				require.Equal(t, r.Duration, d, "seed %d", seed)
				require.InDelta(t, r.Meters, meters, 1e-6, "seed %d", seed)
			}
			speeds := jams(rng, g)
			if round > 0 || seed%2 == 0 { // few enough for a partial update
				rng.Shuffle(len(speeds), func(i, j int) { speeds[i], speeds[j] = speeds[j], speeds[i] })
				speeds = speeds[:min(len(speeds), 5)]
			}
			require.NoError(t, g.SetSpeeds(t.Context(), speeds))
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
