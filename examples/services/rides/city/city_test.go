package city_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/rides/city"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

var (
	trisha = geo.Point{Lat: 23.7937, Lng: 90.4043}
	jamal  = geo.Point{Lat: 23.7940, Lng: 90.4072}
	rafiq  = geo.Point{Lat: 23.7940, Lng: 90.3960}
)

func generated(t *testing.T) *city.Map {
	t.Helper()
	m, err := city.Generated(t.Context())
	require.NoError(t, err)
	return m
}

func TestRafiqArrivesFirstUnlessHisAvenueIsJammed(t *testing.T) {
	g := generated(t).Graph
	etas := func() (byJamal, byRafiq time.Duration) {
		d, err := g.ETAs(t.Context(), nil, []geo.Point{jamal, rafiq}, trisha)
		require.NoError(t, err)
		require.Positive(t, min(d[0], d[1]))
		t.Logf("Jamal %v, Rafiq %v", d[0], d[1])
		return d[0], d[1]
	}
	require.Less(t, geo.Distance(jamal, trisha), geo.Distance(rafiq, trisha))
	byJamal, byRafiq := etas()
	require.Less(t, byRafiq, byJamal)

	var jam []route.Speed
	for s := range g.Segments() {
		if s.Name == "Kemal Ataturk Avenue" && s.To.Lng > rafiq.Lng && s.From.Lng < trisha.Lng {
			jam = append(jam, route.Speed{Segment: s.ID, MetersPerSecond: 4})
		}
	}
	require.NoError(t, g.SetSpeeds(t.Context(), jam))
	byJamal, byRafiq = etas()
	assert.Less(t, byJamal, byRafiq)
}

func TestEveryPointOfTheGeneratedMapHasARoute(t *testing.T) {
	g := generated(t).Graph
	b := g.Bounds()
	for i := range 41 {
		for j := range 41 {
			p := geo.Point{Lat: b.South + (b.North-b.South)*float64(i)/40, Lng: b.West + (b.East-b.West)*float64(j)/40}
			_, err := g.Fastest(p, trisha)
			require.NoError(t, err)
		}
	}
}

func TestGeneratedDrawing(t *testing.T) {
	d := generated(t).Drawing()
	assert.Equal(t, d, generated(t).Drawing(), "every instance has the same map")
	assert.True(t, d.Generated)
	assert.Contains(t, d.Name, "generated")
	assert.Empty(t, d.Attribution)
	assert.Len(t, d.Water, 2)
	assert.NotEmpty(t, d.Labels)
}

func TestRandomPointsReachEachOther(t *testing.T) {
	for _, name := range []string{"dhaka-buet.osm", "dhaka-division-west.overpass.json.gz", "helsinki.osm.pbf"} {
		var lines []string
		m, err := city.Load(t.Context(), publicdata.Path(t, "roads/"+name), func(s string) { lines = append(lines, s) })
		require.NoError(t, err)
		assert.Contains(t, lines, "reading roads: 100%")
		rng, distinct := rand.New(rand.NewPCG(1, 2)), map[int]bool{}
		for from, n := m.Center, 0; n < 200; n++ {
			to := m.RandomPoint(rng)
			r, err := m.Graph.Fastest(from, to)
			require.NoError(t, err, name)
			require.Less(t, r.To.Meters, 1.0)
			from, distinct[r.To.Segment] = to, true
		}
		assert.Greater(t, len(distinct), 50, name)
	}
}

// loadRows loads parallel streets that run east, each of 1,000 points.
func loadRows(t *testing.T, rows int, tags func(row int) string) *city.Map {
	t.Helper()
	var ways []string
	for row := range rows {
		points := make([]string, 1000)
		for i := range points {
			points[i] = fmt.Sprintf(`{"lat":%de-2,"lon":%de-4}`, row, i)
		}
		ways = append(ways, fmt.Sprintf(`{"type":"way","tags":{%s},"geometry":[%s]}`, tags(row), strings.Join(points, ",")))
	}
	path := filepath.Join(t.TempDir(), "rows.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"elements":[`+strings.Join(ways, ",")+`]}`), 0o600))
	m, err := city.Load(t.Context(), path, nil)
	require.NoError(t, err)
	return m
}

func TestALoadedDrawingIsBoundedAndCredited(t *testing.T) {
	const rows = city.MaxDrawnPoints/1000 + 10
	d := loadRows(t, rows, func(row int) string {
		if row == 0 {
			return `"highway":"primary","oneway":"-1"`
		}
		return `"highway":"residential"`
	}).Drawing()
	require.Len(t, d.Roads, city.MaxDrawnPoints/1000)
	var primary city.Road
	for _, r := range d.Roads {
		require.Len(t, r.Points, 1000)
		if r.Class == "primary" {
			primary = r
		}
	}
	require.True(t, primary.Oneway, "the far main road outlasts nearer streets")
	assert.Equal(t, city.Coord{0, 0.0999}, primary.Points[0])

	d.Roads = nil
	encoded, err := json.Marshal(d)
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `"generated":false,"attribution":"© OpenStreetMap contributors"`)
	assert.Contains(t, string(encoded), `"water":[],"labels":[]`)
}
