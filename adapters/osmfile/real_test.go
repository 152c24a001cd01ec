package osmfile_test

import (
	"encoding/xml"
	"math/rand/v2"
	"os"
	"path/filepath"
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

func TestRealMapsAgreeWithDijkstra(t *testing.T) {
	t.Parallel()
	dir := publicdata.Path(t, "roads")
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Greater(t, len(files), 1)
	for _, f := range files {
		if filepath.Ext(f.Name()) != ".csv" {
			t.Run(f.Name(), func(t *testing.T) { agreesWithDijkstra(t, filepath.Join(dir, f.Name()), 12) })
		}
	}
}

// agreesWithDijkstra checks random routes before and after a change of speeds.
func agreesWithDijkstra(t *testing.T, path string, routes int) {
	t.Helper()
	g, err := osmfile.Load(t.Context(), path)
	require.NoError(t, err)
	t.Logf("%+v", g.Stats())
	rng := rand.New(rand.NewPCG(6, 6))
	point := func() geo.Point {
		s, _ := g.Segment(rng.IntN(g.Stats().Segments))
		return geo.Point{Lat: (s.From.Lat + s.To.Lat) / 2, Lng: (s.From.Lng + s.To.Lng) / 2}
	}
	check := func() {
		twin, found := routetest.New(g), 0
		for range routes {
			from, to := point(), point()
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
