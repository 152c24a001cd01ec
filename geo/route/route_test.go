package route_test

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/internal/testkit/routetest"
)

// wayThrough returns a way through pairs of whole metres east and north, at
// 10 m/s forward. Such ways join wherever they have a point in common.
func wayThrough(backward float64, xy ...int) route.Way {
	w := route.Way{Forward: 10, Backward: backward}
	for i := 0; i < len(xy); i += 2 {
		w.Nodes = append(w.Nodes, int64(xy[i])<<32+int64(xy[i+1]))
		w.Points = append(w.Points, metersFromOrigin(float64(xy[i]), float64(xy[i+1])))
	}
	return w
}

// gridWays returns n streets each way, 100 m apart.
func gridWays(n int) []route.Way {
	var ways []route.Way
	for i := range n {
		var row, column []int
		for j := range n {
			row, column = append(row, 100*j, 100*i), append(column, 100*i, 100*j)
		}
		ways = append(ways, wayThrough(10, row...), wayThrough(10, column...))
	}
	return ways
}

func TestRouteLengths(t *testing.T) {
	block := []route.Way{wayThrough(0, 0, 0, 100, 0, 100, 100, 0, 100, 0, 0)}
	carPark := []route.Way{wayThrough(10, 0, 0, 1000, 0), wayThrough(10, 80, 25, 120, 25)}
	spur := []route.Way{wayThrough(10, 0, 0, 1000, 0), wayThrough(0, 0, 0, 0, 100)}
	island := []route.Way{wayThrough(10, 0, 0, 50_000, 0), wayThrough(10, 0, 100, 3000, 100)}
	for name, c := range map[string]struct {
		ways           []route.Way
		x0, y0, x1, y1 float64
		meters         float64
		err            error
	}{
		"with a one-way":            {block, 20, -5, 70, -5, 50, nil},
		"against a one-way":         {block, 70, -5, 20, -5, 350, nil},
		"across a one-way":          {block, 33, -5, 33, 7, 0, nil},
		"out of a cut-off car park": {carPark, 100, 20, 900, 0, 800, nil},
		"into a cut-off car park":   {carPark, 900, 0, 100, 20, 800, nil},
		"inside a cut-off car park": {carPark, 90, 20, 125, 26, 30, nil},
		"into a one-way dead end":   {spur, 500, 0, 0, 60, 560, nil},
		"out of a one-way dead end": {spur, 0, 60, 500, 0, 500, nil},
		"on an island":              {island, 10, 90, 2010, 90, 2000, nil},
		"off an island":             {island, 10, 90, 2010, 0, 0, route.ErrNoRoute},
		"just in range":             {island, 10, -499, 20, 0, 10, nil},
		"just out of range":         {island, 10, -501, 20, 0, 0, route.ErrNoRoad},
		"not a point":               {island, 10, 0, math.NaN(), 0, 0, route.ErrInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := graphOf(t, c.ways...).Fastest(metersFromOrigin(c.x0, c.y0), metersFromOrigin(c.x1, c.y1))
			require.ErrorIs(t, err, c.err)
			assert.InDelta(t, c.meters, r.Meters, 0.01)
			assert.InDelta(t, c.meters/10, r.Duration.Seconds(), 0.01)
		})
	}
}

func TestSnapPassesOverScrapsAndClosures(t *testing.T) {
	g := graphOf(t, wayThrough(10, 0, 0, 1000, 0, 1000, -100), wayThrough(10, 80, 25, 120, 25))
	s, err := g.Snap(metersFromOrigin(100, 20))
	require.NoError(t, err)
	assert.InDelta(t, 20, s.Meters, 0.01)
	assert.InDelta(t, 0.1, s.Fraction, 1e-6)

	near, err := g.Nearby(nil, metersFromOrigin(100, 20), 21)
	require.NoError(t, err)
	require.Len(t, near, 2)
	assert.Equal(t, []int{2, 0}, []int{near[0].Segment, near[1].Segment})
	_, err = g.Nearby(nil, geo.Point{}, math.NaN())
	require.ErrorIs(t, err, route.ErrInvalid)

	require.NoError(t, g.SetSpeeds(t.Context(), []route.Speed{{Segment: 1}, {Segment: 1, Backward: true}}))
	s, err = g.Snap(metersFromOrigin(1000, -50))
	require.NoError(t, err)
	assert.Equal(t, 0, s.Segment)
}

func TestSegmentsAnywhereOnEarth(t *testing.T) {
	for name, c := range map[string][3]geo.Point{ // two ends and a point between
		"antimeridian": {{Lng: 179.99}, {Lng: -179.99}, {Lng: 180}},
		"pole":         {{Lat: 89.99}, {Lat: 89.99, Lng: 180}, {Lat: 90}},
		"enormous":     {{Lng: -60}, {Lng: 60}, {Lng: 17}},
	} {
		g := graphOf(t, route.Way{Nodes: []int64{1, 2}, Points: c[:2], Forward: 10})
		r, err := g.Shortest(c[0], c[2])
		require.NoError(t, err, name)
		assert.InDelta(t, geo.Distance(c[0], c[2]), r.Meters, 0.01, name)
		assert.True(t, g.Bounds().Contains(c[0]) && g.Bounds().Contains(c[1]), name)
	}
}

func TestAwkwardShapesStaySmall(t *testing.T) {
	var star []route.Way
	var line []int
	for i := range 5000 {
		star, line = append(star, wayThrough(10, 0, 0, i, 3000)), append(line, i, i%2)
	}
	oneSpot := gridWays(30)
	for _, w := range oneSpot {
		clear(w.Points)
	}
	for name, c := range map[string]struct {
		ways         []route.Way
		height, arcs int
	}{
		"grid":     {gridWays(60), 300, 90_000},
		"one spot": {oneSpot, 200, 30_000},
		"star":     {star, 2, 5000},
		"long way": {[]route.Way{wayThrough(10, line...)}, 15, 200},
	} {
		g := graphOf(t, c.ways...)
		assert.LessOrEqual(t, g.Stats().Height, c.height, name)
		assert.LessOrEqual(t, g.Stats().Arcs, c.arcs, name)
		rng, twin := rand.New(rand.NewPCG(1, 2)), routetest.New(g, nil)
		somewhere := func() geo.Point {
			s, _ := g.Segment(rng.IntN(g.Stats().Segments))
			return geo.Point{Lat: (s.From.Lat + s.To.Lat) / 2, Lng: (s.From.Lng + s.To.Lng) / 2}
		}
		for range 10 {
			require.NoError(t, twin.Check(somewhere(), somewhere()), name)
		}
	}
}

func TestNewRefusesBadInput(t *testing.T) {
	for name, spoil := range map[string]func(*route.Way){
		"one point":      func(w *route.Way) { w.Nodes, w.Points = w.Nodes[:1], w.Points[:1] },
		"missing id":     func(w *route.Way) { w.Nodes = w.Nodes[:1] },
		"off the Earth":  func(w *route.Way) { w.Points[0].Lat = 91 },
		"antipodes":      func(w *route.Way) { w.Points[1].Lng = 180 },
		"node in two":    func(w *route.Way) { w.Nodes[1] = w.Nodes[0] },
		"NaN speed":      func(w *route.Way) { w.Backward = math.NaN() },
		"negative speed": func(w *route.Way) { w.Backward = -1 },
		"nothing open":   func(w *route.Way) { w.Forward = 0 },
	} {
		w := wayThrough(0, 0, 0, 100, 0)
		spoil(&w)
		_, err := route.New(t.Context(), []route.Way{w}, nil)
		assert.ErrorIs(t, err, route.ErrInvalid, name)
	}
	_, err := route.New(t.Context(), gridWays(2), &route.Options{SnapMeters: -1})
	assert.ErrorIs(t, err, route.ErrInvalid)
}

func TestEveryStageReportsAndCanBeCancelled(t *testing.T) {
	left := map[string]int{}
	_, err := route.New(t.Context(), gridWays(12), &route.Options{Progress: func(stage string, done, total int) {
		left[stage] = total - done
	}})
	require.NoError(t, err)
	require.Len(t, left, 5)
	for stage, n := range left {
		assert.Zero(t, n, stage)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := route.New(ctx, gridWays(12), &route.Options{Progress: func(s string, _, _ int) {
			if s == stage {
				cancel()
			}
		}})
		cancel()
		assert.ErrorIs(t, err, context.Canceled, stage)
	}
}

func TestSetSpeedsIsAllOrNothing(t *testing.T) {
	g := graphOf(t, wayThrough(0, 0, 0, 100, 0, 200, 0))
	slow := []route.Speed{{Segment: 0, MetersPerSecond: 1}, {Segment: 1, MetersPerSecond: 1}}
	for _, bad := range []route.Speed{{Segment: -1}, {Segment: 2}, {MetersPerSecond: math.Inf(1)}, {Backward: true, MetersPerSecond: 1}} {
		require.ErrorIs(t, g.SetSpeeds(t.Context(), []route.Speed{slow[0], bad}), route.ErrInvalid)
	}
	s, _ := g.Segment(0)
	assert.Equal(t, 10.0, s.Forward)

	var wg sync.WaitGroup
	wg.Go(func() {
		for i := range 500 {
			assert.NoError(t, g.SetSpeeds(t.Context(), slow[:i%2*2]))
		}
	})
	for range 500 {
		r, err := g.Shortest(geo.Point{}, metersFromOrigin(200, 0))
		assert.NoError(t, err)
		assert.Contains(t, []float64{20, 200}, math.Round(r.Duration.Seconds()))
	}
	wg.Wait()
	assert.EqualValues(t, 500, g.Stats().Updates)
}

func TestETAsAppendOrFailWhole(t *testing.T) {
	g, far := graphOf(t, gridWays(3)...), geo.Point{Lat: 1}
	dst := []time.Duration{7}
	etas, err := g.ETAs(t.Context(), dst, []geo.Point{far, {}}, geo.Point{})
	require.NoError(t, err)
	assert.Equal(t, []time.Duration{7, route.Unreachable, 0}, etas)

	_, err = g.ETAs(t.Context(), dst, []geo.Point{{}}, far)
	require.ErrorIs(t, err, route.ErrNoRoad)
	_, err = g.ETAs(t.Context(), dst, []geo.Point{{Lat: 91}}, geo.Point{})
	require.ErrorIs(t, err, route.ErrInvalid)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	etas, err = g.ETAs(ctx, dst, []geo.Point{{}}, geo.Point{})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, dst, etas)
}

func TestQueriesAllocateOnlyThePath(t *testing.T) {
	g := graphOf(t, gridWays(10)...)
	from, to := []geo.Point{metersFromOrigin(30, 5), metersFromOrigin(410, 870)}, metersFromOrigin(850, 800)
	etas := make([]time.Duration, 0, len(from))
	// The race detector empties pools at random, so the best run counts.
	least := func(f func()) float64 {
		allocs := math.Inf(1)
		for range 30 {
			allocs = min(allocs, testing.AllocsPerRun(1, f))
		}
		return allocs
	}
	assert.Equal(t, 1.0, least(func() { _, _ = g.Fastest(from[0], to) }))
	assert.Zero(t, least(func() { _, _ = g.ETAs(t.Context(), etas, from, to) }))
}
