package geotest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

func hardPlaces(t *testing.T, open opener) {
	for _, tc := range []struct {
		name   string
		center geo.Point
		meters float64
		points []geo.Point
		want   []float64 // the distance of each point, nearest first
	}{
		{"narrow northern cells", pt(60, 9.9974), 700, []geo.Point{pt(60, 10.009)}, []float64{645}},
		{"east over the antimeridian", pt(-16.8, 179.99), 3000, []geo.Point{pt(-16.8, -179.99)}, []float64{2129}},
		{"west over the antimeridian", pt(-16.8, -179.99), 3000, []geo.Point{pt(-16.8, 179.99)}, []float64{2129}},
		{"180 from -180", pt(5, -180), 1, []geo.Point{pt(5, 180)}, []float64{0}},
		{"-180 from 180", pt(5, 180), 1, []geo.Point{pt(5, -180)}, []float64{0}},
		{"metres, not degrees", pt(61, 10), 500, []geo.Point{pt(61, 10.0016), pt(61.001, 10)}, []float64{86, 111}},
		{"over the North Pole", pt(89.999, 10), 300, []geo.Point{pt(90, 77), pt(89.999, -170)}, []float64{111, 222}},
		{"on the South Pole", pt(-90, 0), 300, []geo.Point{pt(-90, 180), pt(-89.999, -120)}, []float64{0, 111}},
		{"the antipode", pt(0, 0), math.Inf(1), []geo.Point{pt(0, 180)}, []float64{20_015_114}},
		{"Jamal and Rafiq", banani, 2000, []geo.Point{pt(23.7940, 90.4072), pt(23.7940, 90.3960)}, []float64{297, 845}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			ix := open(t, Options{})
			fill(t, ix, tc.points...)
			hits, err := ix.Nearest(nil, tc.center, 10, tc.meters)
			require.NoError(t, err)
			require.Len(t, hits, len(tc.want))
			for i, h := range hits {
				assert.Equal(t, uint64(i), h.ID)
				assert.InDelta(t, tc.want[i], h.Meters, 0.5)
			}
			within, err := ix.Within(nil, tc.center, tc.meters)
			require.NoError(t, err)
			assert.ElementsMatch(t, hits, within)
		})
	}
}

// Nine cells of a fixed six characters miss half of a 2 km circle.
func noDriverMissed(t *testing.T, open opener) {
	rng := rand.New(rand.NewPCG(1, 1))
	points := make([]geo.Point, 3000)
	for i := range points {
		points[i] = scatter(rng, banani, 0.03)
	}
	ix := open(t, Options{})
	twin := fill(t, ix, points...)
	for _, k := range []int{1, 10, 500, math.MaxInt} {
		require.NoError(t, compare(ix, twin, query{Center: banani, Meters: 2000, K: k}))
	}

	// The edge is included: a hit's own distance is radius enough to find it.
	for _, h := range search(t, ix, query{Center: banani, Meters: 2000, K: 100}) {
		hits, err := ix.Within(nil, banani, h.Meters)
		require.NoError(t, err)
		require.Contains(t, ids(hits), h.ID)
	}
}

// Work that is quadratic in the crowd would take minutes here.
func oneSpot(t *testing.T, open opener) {
	for _, n := range []int{50, 100_000} {
		ix, now := open(t, Options{}), time.Now()
		for id := range uint64(n) {
			if err := ix.Set(id, banani, now); err != nil {
				t.Fatal(err)
			}
		}
		hits, err := ix.Within(nil, banani, 1)
		require.NoError(t, err)
		found := ids(hits)
		slices.Sort(found)
		require.Equal(t, n, len(hits))
		require.Equal(t, n, len(slices.Compact(found)))
		require.Len(t, search(t, ix, query{Center: banani, Meters: 1, K: 10}), 10)
		for id := range uint64(n) {
			if !ix.Remove(id, now) {
				t.Fatalf("id %d was not there to remove", id)
			}
		}
		require.Zero(t, ix.Len())
	}
}

func filterBeforeCounting(t *testing.T, open opener) {
	ix := open(t, Options{})
	points := make([]geo.Point, 25)
	for i := range points {
		points[i] = pt(banani.Lat+float64(i*i)*1e-4, banani.Lng)
	}
	fill(t, ix, points...)
	q := query{Center: banani, Meters: math.Inf(1), K: 10, Filter: func(id uint64) bool { return id >= 10 }}
	assert.Equal(t, []uint64{10, 11, 12, 13, 14, 15, 16, 17, 18, 19}, ids(search(t, ix, q)))
	q.Filter = func(uint64) bool { return false }
	assert.Empty(t, search(t, ix, q))
}

func anyKAndRadius(t *testing.T, open opener) {
	ix, center := open(t, Options{}), pt(10, 20)
	assert.Empty(t, search(t, ix, query{Center: center, Meters: math.Inf(1), K: math.MaxInt}))
	fill(t, ix, center, pt(10, 21), pt(-10, -160))
	kept := hit{ID: 99, Meters: 1e9}
	for _, tc := range []struct {
		k      int
		meters float64
		want   []uint64
	}{
		{math.MinInt, 1e9, []uint64{99}},
		{0, 1e9, []uint64{99}},
		{5, 0, []uint64{99, 0}},
		{2, math.Inf(1), []uint64{99, 0, 1}},
		{math.MaxInt, 2e7, []uint64{99, 0, 1}},
		{math.MaxInt, 4e7, []uint64{99, 0, 1, 2}},
		{math.MaxInt, math.MaxFloat64, []uint64{99, 0, 1, 2}},
	} {
		hits, err := ix.Nearest([]hit{kept}, center, tc.k, tc.meters)
		require.NoError(t, err)
		assert.Equal(t, tc.want, ids(hits), "k %d, %v m", tc.k, tc.meters)
	}
	hits, err := ix.Within([]hit{kept}, center, 0)
	require.NoError(t, err)
	assert.Equal(t, []uint64{99, 0}, ids(hits))
}

func badInput(t *testing.T, open opener) {
	ix, nan, inf := open(t, Options{}), math.NaN(), math.Inf(1)
	twin := fill(t, ix, banani)
	refused := func(center geo.Point, meters float64) {
		t.Helper()
		dst := []hit{{ID: 99}}
		hits, err := ix.Nearest(dst, center, 1, meters)
		assert.ErrorIs(t, err, geo.ErrInvalid)
		assert.Equal(t, dst, hits)
		hits, err = ix.Within(dst, center, meters)
		assert.ErrorIs(t, err, geo.ErrInvalid)
		assert.Equal(t, dst, hits)
		_, err = ix.Store().Search(t.Context(), nil, query{Center: center, Meters: meters, K: 1})
		assert.ErrorIs(t, err, geo.ErrInvalid)
	}
	for _, p := range []geo.Point{pt(90.000001, 0), pt(-91, 0), pt(0, 180.000001), pt(0, -181), pt(nan, 0), pt(0, nan), pt(inf, 0), pt(0, -inf)} {
		assert.ErrorIs(t, ix.Set(0, p, time.Now().Add(time.Second)), geo.ErrInvalid)
		refused(p, 100)
	}
	for _, meters := range []float64{-1, -inf, nan} {
		refused(banani, meters)
	}
	for _, forgot := range []query{{Center: banani, K: 5}, {Center: banani, Meters: 100}} {
		_, err := ix.Search(nil, forgot)
		assert.ErrorIs(t, err, geo.ErrInvalid)
	}
	assert.NoError(t, compare(ix, twin, query{Center: banani, Meters: inf, K: 5}))
}
