//go:build !race

// The race detector makes real maps slow, and these tests share nothing between goroutines.

package osmfile_test

import (
	"encoding/xml"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/paulmach/osm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/osmfile"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
	"github.com/gathuni/gathuni/internal/testkit/routetest"
)

func TestMonacoRoutes(t *testing.T) {
	t.Parallel()
	g, err := osmfile.Load(t.Context(), publicdata.Path(t, "roads/monaco.osm.gz"))
	require.NoError(t, err)
	rows := publicdata.CSV(t, "roads/monaco-routes.csv")
	require.Len(t, rows, 10)
	for _, row := range rows {
		n := func(column string) float64 {
			f, err := strconv.ParseFloat(row[column], 64)
			require.NoError(t, err)
			return f
		}
		r, err := g.Shortest(geo.Point{Lat: n("from_lat"), Lng: n("from_lng")}, geo.Point{Lat: n("to_lat"), Lng: n("to_lng")})
		require.NoError(t, err)
		t.Logf("%.1f m, published as %s m", r.Meters, row["metres"])
		assert.InDelta(t, n("metres"), r.Meters, max(3, n("metres")/100), row)
	}
}

func TestRealMaps(t *testing.T) {
	t.Parallel()
	// The least number of 1,000 pairs that have a route. The roads of two maps are in pieces.
	for name, routed := range map[string]int{
		"andorra.osm.pbf": 990, "campo-grande.osm.gz": 970, "dhaka-buet.osm": 1000, "helsinki.osm.pbf": 990,
		"monaco.osm.gz": 990, "porto-alegre.osm.pbf": 980, "moscow.osm.gz": 900, "dhaka-division-west.overpass.json.gz": 450,
	} {
		t.Run(name, func(t *testing.T) { checkMap(t, publicdata.Path(t, "roads/"+name), routed, 8) })
	}
}

// checkMap requires that 1,000 random routes are legal, that enough of them exist, and that
// a few equal Dijkstra's.
func checkMap(t *testing.T, path string, minRouted, dijkstraRoutes int) {
	t.Helper()
	ways, err := osmfile.Ways(t.Context(), path, nil)
	require.NoError(t, err)
	g, err := route.New(t.Context(), ways, nil)
	require.NoError(t, err)
	routed, broken := judge(g, newChecker(t, path))
	t.Logf("%+v, %d routed", g.Stats(), routed)
	assert.Empty(t, broken)
	assert.GreaterOrEqual(t, routed, minRouted)
	agreesWithDijkstra(t, g, ways, dijkstraRoutes)
}

func TestBicycleRoutesAgreeWithDijkstra(t *testing.T) {
	t.Parallel()
	ways, err := osmfile.Ways(t.Context(), publicdata.Path(t, "roads/helsinki.osm.pbf"), &osmfile.Options{Profile: osmfile.Bicycle()})
	require.NoError(t, err)
	g, err := route.New(t.Context(), ways, nil)
	require.NoError(t, err)
	agreesWithDijkstra(t, g, ways, 20)
}

// judge asks for 1,000 routes, and returns how many exist and the rules that they break.
func judge(g *route.Graph, c *checker) (routed int, broken []error) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 1000 {
		r, err := g.Fastest(randomPoint(rng, g), randomPoint(rng, g))
		if err != nil {
			continue
		}
		routed++
		first, _ := g.Segment(r.From.Segment)
		last, _ := g.Segment(r.To.Segment)
		if err := c.check(r, first, last); err != nil {
			broken = append(broken, err)
		}
	}
	return routed, broken
}

func randomPoint(rng *rand.Rand, g *route.Graph) geo.Point {
	s, _ := g.Segment(rng.IntN(g.Stats().Segments))
	return geo.Point{Lat: (s.From.Lat + s.To.Lat) / 2, Lng: (s.From.Lng + s.To.Lng) / 2}
}

func TestTheCheckerCatchesEachIgnoredRule(t *testing.T) {
	t.Parallel()
	path := publicdata.Path(t, "roads/helsinki.osm.pbf")
	c := newChecker(t, path)
	for name, ignore := range map[string]func(*route.Way){
		"restrictions": func(w *route.Way) { w.Restrictions = nil },
		"barriers":     func(w *route.Way) { w.Barriers = nil },
		"local roads":  func(w *route.Way) { w.Local = false },
		"one-ways":     func(w *route.Way) { w.Backward = w.Forward + w.Backward },
	} {
		ways, err := osmfile.Ways(t.Context(), path, nil)
		require.NoError(t, err)
		for i := range ways {
			ignore(&ways[i])
		}
		g, err := route.New(t.Context(), ways, nil)
		require.NoError(t, err)
		_, broken := judge(g, c)
		t.Logf("without %s, %d routes are illegal", name, len(broken))
		assert.NotEmpty(t, broken, name)
	}
}

// Most avenues of this map are pairs of one-way roads that run off its edge.
func TestPinsStayNearAtTheEdgeOfAMap(t *testing.T) {
	g, err := osmfile.Load(t.Context(), publicdata.Path(t, "roads/dhaka-buet.osm"))
	require.NoError(t, err)
	rng, missed := rand.New(rand.NewPCG(7, 7)), 0
	for range 200 {
		r, err := g.Fastest(randomPoint(rng, g), randomPoint(rng, g))
		require.NoError(t, err)
		if max(r.From.Meters, r.To.Meters) > 50 {
			missed++
		}
	}
	t.Logf("%d of 200 missed a pin", missed)
	assert.LessOrEqual(t, missed, 10)
}

// agreesWithDijkstra checks random routes before and after a change of speeds.
func agreesWithDijkstra(t *testing.T, g *route.Graph, ways []route.Way, routes int) {
	t.Helper()
	rng := rand.New(rand.NewPCG(6, 6))
	check := func() {
		twin, found := routetest.New(g, ways), 0
		for range routes {
			from, to := randomPoint(rng, g), randomPoint(rng, g)
			require.NoError(t, twin.Check(from, to))
			if _, err := g.Fastest(from, to); err == nil {
				found++
			}
		}
		require.Positive(t, found)
	}
	check()
	var speeds []route.Speed
	for s := range g.Segments() {
		if s.Forward > 0 && rng.IntN(3) == 0 {
			speeds = append(speeds, route.Speed{Segment: s.ID, MetersPerSecond: 1 + 30*rng.Float64()})
		}
		if s.Backward > 0 && rng.IntN(3) == 0 {
			speeds = append(speeds, route.Speed{Segment: s.ID, Backward: true, MetersPerSecond: 1 + 30*rng.Float64()})
		}
	}
	require.NoError(t, g.SetSpeeds(t.Context(), speeds))
	for range 4 { // small changes on top of the large one, which are applied in part
		speeds[rng.IntN(len(speeds))].MetersPerSecond = float64(rng.IntN(3) * 20)
		require.NoError(t, g.SetSpeeds(t.Context(), speeds))
	}
	check()
}

func TestPositionsMatchAnotherParser(t *testing.T) {
	const name = "roads/dhaka-buet.osm"
	var doc osm.OSM
	require.NoError(t, xml.NewDecoder(publicdata.Open(t, name)).Decode(&doc))
	want := map[int64]geo.Point{}
	for _, n := range doc.Nodes {
		want[int64(n.ID)] = geo.Point{Lat: n.Lat, Lng: n.Lon}
	}
	ways, err := osmfile.Ways(t.Context(), publicdata.Path(t, name), nil)
	require.NoError(t, err)
	for _, w := range ways {
		for i, id := range w.Nodes {
			require.Equal(t, want[id], w.Points[i])
		}
	}
}
