package route_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// nodesAt returns the ids that wayThrough gives to pairs of coordinates.
func nodesAt(xy ...int) []int64 { return wayThrough(0, xy...).Nodes }

func street(xy ...int) route.Way { return wayThrough(10, xy...) }

func with(w route.Way, change func(*route.Way)) route.Way {
	change(&w)
	return w
}

func local(w *route.Way)      { w.Local = true }
func noStopping(w *route.Way) { w.NoStopping = true }

func TestRules(t *testing.T) {
	// A crossroads at (0, 0). Its north arm is drawn as two ways, and ends at 300 m.
	crossroads := func(r ...route.Restriction) []route.Way {
		south := street(0, -100, 0, 0)
		south.Restrictions = r
		return []route.Way{south, street(0, 0, 0, 20), street(0, 20, 0, 300), street(-100, 0, 0, 0, 1000, 0)}
	}
	noLeft := route.Restriction{Nodes: nodesAt(0, -100, 0, 0, -100, 0)}
	onlyRight := route.Restriction{Nodes: nodesAt(0, -100, 0, 0, 1000, 0), Only: true}
	noThrough := route.Restriction{Nodes: nodesAt(0, -100, 0, 0, 0, 20, 0, 300)}

	// A public road goes three sides round a square, and something else takes the fourth.
	square := func(fourth ...route.Way) []route.Way {
		return append(fourth, street(-100, 0, 0, 0, 0, 1000, 200, 1000, 200, 0, 300, 0))
	}
	drive := with(street(0, 0, 200, 0), local)
	bollard := with(street(0, 0, 100, 0, 200, 0), func(w *route.Way) { w.Barriers = nodesAt(100, 0) })
	carPark := square(with(street(300, 0, 400, 0), local), street(400, 0, 500, 0))
	tunnel := []route.Way{street(0, 0, 1000, 0, 3000, 0), with(street(3000, 0, 3000, 20, 0, 20), noStopping)}
	// An avenue's two carriageways leave the map to the east.
	avenue := []route.Way{street(0, -500, 0, 0, 0, 10, 0, 500), wayThrough(0, 0, 0, 400, 0), wayThrough(0, 400, 10, 0, 10)}

	for name, c := range map[string]struct {
		ways           []route.Way
		x0, y0, x1, y1 float64
		meters         float64
	}{
		"a free turn":                           {crossroads(), 0, -50, -50, 0, 100},
		"a banned turn, and no U-turn at 20 m":  {crossroads(noLeft), 0, -50, -50, 0, 700},
		"a banned turn, the other way":          {crossroads(noLeft), -50, 0, 0, -50, 100},
		"a banned turn, from the junction":      {crossroads(noLeft), 0, 0, -50, 0, 50},
		"a compulsory turn":                     {crossroads(onlyRight), 0, -50, 0, 10, 2060},
		"a ban across two junctions":            {crossroads(noThrough), 0, -50, 0, 100, 350},
		"a trip that ends inside that ban":      {crossroads(noThrough), 0, -50, 0, 10, 60},
		"a barrier":                             {square(bollard), 90, 0, 110, 0, 2380},
		"a local road is no short cut":          {square(drive), -50, 0, 250, 0, 2300},
		"nor from its very mouth":               {square(drive), 0, 0, 250, 0, 2250},
		"a trip to a local road":                {square(drive), -50, 0, 190, 0, 240},
		"a trip from a local road":              {square(drive), 10, 0, 250, 0, 240},
		"a car park behind a private drive":     {carPark, 250, 0, 480, 0, 230},
		"a pickup 5 m from a tunnel":            {tunnel, 100, 15, 300, 0, 200},
		"a pickup on the carriageway going out": {avenue, 300, 0, 0, 110, 400},
		"a dropoff on the one coming in":        {avenue, 0, -100, 300, 10, 400},
	} {
		t.Run(name, func(t *testing.T) {
			g := graphOf(t, c.ways...)
			for _, find := range []func(from, to geo.Point) (route.Route, error){g.Fastest, g.Shortest} {
				r, err := find(metersFromOrigin(c.x0, c.y0), metersFromOrigin(c.x1, c.y1))
				require.NoError(t, err)
				assert.InDelta(t, c.meters, r.Meters, 0.01)
			}
		})
	}
}

func TestAMotorwayServesWhereNoStreetIsNear(t *testing.T) {
	g := graphOf(t, street(0, 0, 1000, 0), with(street(1000, 0, 1000, 60, 0, 60), noStopping))
	for north, want := range map[float64]float64{54: 54, 56: 4} {
		s, err := g.Snap(metersFromOrigin(500, north))
		require.NoError(t, err)
		assert.InDelta(t, want, s.Meters, 0.01)
	}
}

func TestWaitsAddToLiveSpeeds(t *testing.T) {
	w := street(0, 0, 100, 0, 200, 0)
	w.Waits = []route.Wait{{Point: 1, Forward: 7 * time.Second, Backward: 2 * time.Second}}
	g, west, east := graphOf(t, w), w.Points[0], w.Points[2]
	require.NoError(t, g.SetSpeeds(t.Context(), []route.Speed{{Segment: 0, MetersPerSecond: 5}}))
	m, err := g.Matrix(t.Context(), []geo.Point{west, east}, []geo.Point{east, west})
	require.NoError(t, err)
	for i, want := range []float64{37, 22} {
		_, d := m.At(i, i)
		assert.InDelta(t, want, d.Seconds(), 1e-3)
	}
}

func TestNewRefusesBadRules(t *testing.T) {
	turn := route.Restriction{Nodes: nodesAt(0, 0, 100, 0, 200, 0)}
	build := func(change func(*route.Way)) error {
		_, err := route.New(t.Context(), []route.Way{with(wayThrough(0, 0, 0, 100, 0, 200, 0), change), street(100, 0, 100, 50)}, nil)
		return err
	}
	restrictions := func(n int) func(*route.Way) {
		return func(w *route.Way) { w.Restrictions = slices.Repeat([]route.Restriction{turn}, n) }
	}
	require.NoError(t, build(restrictions(route.MaxRestrictionsAtNode)))
	for name, spoil := range map[string]func(*route.Way){
		"too many restrictions": restrictions(route.MaxRestrictionsAtNode + 1),
		"short restriction":     func(w *route.Way) { w.Restrictions = []route.Restriction{{Nodes: w.Nodes[:2]}} },
		"wait off the way":      func(w *route.Way) { w.Waits = []route.Wait{{Point: 3}} },
		"negative wait":         func(w *route.Way) { w.Waits = []route.Wait{{Backward: -1}} },
	} {
		assert.ErrorIs(t, build(spoil), route.ErrInvalid, name)
	}
}

func TestMatrixShapesAndErrors(t *testing.T) {
	g, far := graphOf(t, street(0, 0, 3000, 0)), geo.Point{Lat: 1}
	many := make([]geo.Point, 2500) // more columns than are searched at once
	for j := range many {
		many[j] = metersFromOrigin(float64(j), 3)
	}
	m, err := g.Matrix(t.Context(), []geo.Point{far, {}}, many)
	require.NoError(t, err)
	for j := range many {
		meters, d := m.At(1, j)
		require.InDelta(t, j, meters, 0.01)
		require.InDelta(t, meters/10, d.Seconds(), 0.01)
	}
	for _, at := range [][2]int{{0, 0}, {-1, 0}, {2, 0}, {0, len(many)}} {
		meters, d := m.At(at[0], at[1])
		assert.Zero(t, meters)
		assert.Equal(t, route.Unreachable, d)
	}

	_, err = g.Matrix(t.Context(), many, nil)
	require.NoError(t, err)
	_, err = g.Matrix(t.Context(), many, []geo.Point{{Lat: 91}})
	require.ErrorIs(t, err, route.ErrInvalid)
	_, err = g.Matrix(t.Context(), many, make([]geo.Point, route.MaxMatrixCells/len(many)+1))
	require.ErrorIs(t, err, route.ErrInvalid)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = g.Matrix(ctx, many, many)
	require.ErrorIs(t, err, context.Canceled)
}

func TestALoopOverSegmentsKeepsItsSpeeds(t *testing.T) {
	g := graphOf(t, street(0, 0, 100, 0, 200, 0, 300, 0, 400, 0))
	for s := range g.Segments() {
		require.Equal(t, 10.0, s.Forward)
		require.NoError(t, g.SetSpeeds(t.Context(), []route.Speed{{Segment: 3, MetersPerSecond: 1}}))
	}
}
