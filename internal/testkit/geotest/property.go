package geotest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

// anchors are where indexes go wrong: the poles, the antimeridian, and the
// corners of the largest cells.
var anchors = []geo.Point{
	banani, pt(90, 0), pt(-90, 135), pt(89.9, 180), pt(-85, -90), pt(0, 180),
	pt(-16.8, -180), pt(0, 0), pt(45, 90), pt(60, 10),
}

// scatter returns a point up to the given degrees from p on each axis. A step
// past a pole comes down on its far side.
func scatter(rng *rand.Rand, p geo.Point, degrees float64) geo.Point {
	lat, lng := p.Lat+(2*rng.Float64()-1)*degrees, p.Lng+(2*rng.Float64()-1)*degrees
	if math.Abs(lat) > 90 {
		lat, lng = math.Copysign(180, lat)-lat, lng+180
	}
	return pt(lat, math.Remainder(lng, 360))
}

// spread returns from 1e-7 to 100 degrees, each order of magnitude as likely.
func spread(rng *rand.Rand) float64 { return math.Pow(10, 9*rng.Float64()-7) }

// Points draws points at every scale of distance from the poles, the
// antimeridian and the edges of cells, and exactly on them.
func Points() *rapid.Generator[geo.Point] { return around(anchors) }

func around(places []geo.Point) *rapid.Generator[geo.Point] {
	return rapid.Custom(func(t *rapid.T) geo.Point {
		p := rapid.SampledFrom(places).Draw(t, "anchor")
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		if rng.IntN(8) == 0 {
			return p
		}
		return scatter(rng, p, spread(rng))
	})
}

// Radii draws radii in metres, from zero to no bound.
func Radii() *rapid.Generator[float64] {
	return rapid.OneOf(
		rapid.Map(rapid.Uint64(), func(seed uint64) float64 { return 3e5 * spread(rand.New(rand.NewPCG(seed, 1))) }),
		rapid.Float64Range(0, 4.1e7),
		rapid.SampledFrom([]float64{0, 500, math.Pi / 2 * geo.EarthRadius, math.Pi * geo.EarthRadius, math.Inf(1)}),
	)
}

// compare asks q by the most specific method that can, and checks the answer.
func compare(ix Index, twin *Scan, q query) error {
	var hits []hit
	var err error
	switch {
	case q.Filter != nil:
		hits, err = ix.Search(nil, q)
	case q.K == math.MaxInt:
		hits, err = ix.Within(nil, q.Center, q.Meters)
		slices.SortFunc(hits, byMeters)
	default:
		hits, err = ix.Nearest(nil, q.Center, q.K, q.Meters)
	}
	if err != nil {
		return err
	}
	return twin.Check(q, hits)
}

func agreesWithScan(outer *testing.T, open opener) {
	const crowd = 300
	rapid.Check(outer, func(t *rapid.T) {
		ix, twin, start := open(outer, Options{}), NewScan(), time.Now().Add(-time.Hour)
		places := rapid.SliceOfN(rapid.SampledFrom(anchors), 1, 3).Draw(t, "places")
		points, someID := around(places), rapid.Uint64Range(0, crowd)
		times := rapid.Map(rapid.IntRange(0, 40), func(n int) time.Time { return start.Add(time.Duration(n) * ms / 2) })
		set := func(t *rapid.T, id uint64, p geo.Point, at time.Time) {
			require.ErrorIs(t, ix.Set(id, p, at), twin.Set(id, p, at))
		}
		remove := func(t *rapid.T, id uint64, at time.Time) {
			require.Equal(t, twin.Remove(id, at), ix.Remove(id, at))
		}
		ask := func(t *rapid.T) {
			q := query{
				Center: rapid.OneOf(points, Points()).Draw(t, "center"),
				Meters: Radii().Draw(t, "meters"),
				K:      rapid.OneOf(rapid.IntRange(-1, crowd), rapid.SampledFrom([]int{math.MaxInt, 10})).Draw(t, "k"),
			}
			if every := rapid.Uint64Range(0, 3).Draw(t, "filter"); every > 0 && q.K%2 == 1 && q.Meters > 0 {
				q.Filter = func(id uint64) bool { return id%(every*every) == 0 }
				require.NoError(t, compare(ix, twin, q))
				q.Filter = nil
			}
			require.NoError(t, compare(ix, twin, q))
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				set(t, someID.Draw(t, "id"), points.Draw(t, "point"), times.Draw(t, "at"))
			},
			"remove": func(t *rapid.T) { remove(t, someID.Draw(t, "id"), times.Draw(t, "at")) },
			// Crowds come and go, so that cells split and merge.
			"crowd": func(t *rapid.T) {
				rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 2))
				p, at, degrees, leave := points.Draw(t, "point"), times.Draw(t, "at"), spread(rng), rng.IntN(4) == 0
				for id := range rng.Uint64N(crowd) {
					if leave {
						remove(t, id, at)
					} else {
						set(t, id, scatter(rng, p, degrees), at)
					}
				}
			},
			"get": func(t *rapid.T) {
				id := someID.Draw(t, "id")
				want, wantOK := twin.Get(id)
				got, ok := ix.Get(id)
				require.Equal(t, wantOK, ok)
				require.True(t, got.At.Equal(want.At) && near(geo.Distance(got.Point, want.Point), 0), "got %v, want %v", got, want)
			},
			"search": ask,
			"":       func(t *rapid.T) { require.Equal(t, twin.Len(), ix.Len()) },
		})
		ask(t)
	})
}

func airports(t *testing.T, open opener) {
	var points []geo.Point
	for _, row := range publicdata.CSV(t, "points/airports.csv.gz") {
		lat, err := strconv.ParseFloat(row["lat"], 64)
		require.NoError(t, err)
		lng, err := strconv.ParseFloat(row["lon"], 64)
		require.NoError(t, err)
		points = append(points, pt(lat, lng))
	}
	ix := open(t, Options{})
	twin := fill(t, ix, points...)
	require.Equal(t, 28_291, ix.Len())

	centers := slices.Clone(anchors)
	for i := 0; i < len(points); i += 1500 {
		centers = append(centers, points[i])
	}
	for _, center := range centers {
		require.NoError(t, compare(ix, twin, query{Center: center, Meters: 3e6, K: 10}))
		require.NoError(t, compare(ix, twin, query{Center: center, Meters: 3e5, K: math.MaxInt}))
	}
	require.NoError(t, compare(ix, twin, query{Center: pt(-50, -130), Meters: math.Inf(1), K: 100}))
}
