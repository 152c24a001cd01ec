package geo_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
)

var trisha, jamal, rafiq = pt(23.7937, 90.4043), pt(23.7940, 90.4072), pt(23.7940, 90.3960)

func pt(lat, lng float64) geo.Point { return geo.Point{Lat: lat, Lng: lng} }

func TestDistance(t *testing.T) {
	assert.InDelta(t, 296.9, geo.Distance(trisha, jamal), 0.05)
	assert.InDelta(t, 845.1, geo.Distance(trisha, rafiq), 0.05)
	assert.Zero(t, geo.Distance(pt(10, 180), pt(10, -180)))
	rapid.Check(t, func(t *rapid.T) {
		a, b := geotest.Points().Draw(t, "a"), geotest.Points().Draw(t, "b")
		want := slowDistance(a, b)
		require.InDelta(t, want, geo.Distance(a, b), 1e-6+want*2e-8)
		require.InDelta(t, geo.Distance(b, a), geo.Distance(a, b), 1e-6+want*2e-8)
	})
}

func TestShortDistancesAreExactToRounding(t *testing.T) {
	const radians = math.Pi / 180
	cos := func(lat float64) float64 { return math.Sin((90 - math.Abs(lat)) * radians) }
	for lat := -90.0; lat <= 89; lat += 0.25 {
		for step := 1e-7; step < 0.7; step *= 1.3 {
			a, b := pt(lat, 0), pt(lat+step, step*1.5)
			y, x := math.Sin((b.Lat-a.Lat)/2*radians), math.Sin(b.Lng/2*radians)
			want := 2 * geo.EarthRadius * math.Asin(math.Sqrt(y*y+cos(a.Lat)*cos(b.Lat)*x*x))
			require.InEpsilon(t, want, geo.Distance(a, b), 4e-15, "%v to %v", a, b)
			require.Equal(t, geo.Distance(a, b), geo.Distance(b, a))
		}
	}
}

func TestMeasureIsDistance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		center := geotest.Points().Draw(t, "center")
		hits := []geo.Hit[int]{{Point: center}, {Point: pt(center.Lat*0.999, center.Lng*0.999)}}
		for _, p := range rapid.SliceOf(geotest.Points()).Draw(t, "points") {
			hits = append(hits, geo.Hit[int]{Point: p})
		}
		geo.Measure(center, hits)
		for _, h := range hits {
			require.Equal(t, geo.Distance(center, h.Point), h.Meters)
		}
	})
}

func TestValidateNamesTheCause(t *testing.T) {
	assert.NoError(t, pt(-90, 180).Validate())
	assert.ErrorContains(t, pt(90.4, 23.8).Validate(), "latitude 90.4")
	assert.ErrorContains(t, pt(0, math.NaN()).Validate(), "longitude NaN")
}

func TestBox(t *testing.T) {
	fiji := geo.Box{South: -20, West: 176, North: -16, East: -178}
	require.NoError(t, fiji.Validate())
	assert.Equal(t, pt(-18, 179), fiji.Center())
	assert.Equal(t, pt(0, -175), geo.Box{West: 170, East: -160}.Center())
	for p, want := range map[geo.Point]bool{
		pt(-20, 176): true, pt(-16, -178): true, pt(-18, 180): true, pt(-18, -180): true,
		pt(-18, 0): false, pt(-15, 179): false, pt(-21, 179): false, pt(-18, math.NaN()): false,
	} {
		assert.Equal(t, want, fiji.Contains(p), "%v", p)
	}
	east := geo.Box{North: 10, West: 170, East: 180}
	assert.True(t, east.Contains(pt(5, -180)))
	assert.False(t, east.Contains(pt(5, -179)))
	for _, b := range []geo.Box{{South: 1}, {North: 91}, {West: -181}, {East: math.NaN()}} {
		assert.ErrorIs(t, b.Validate(), geo.ErrInvalid, "%v", b)
	}
}
