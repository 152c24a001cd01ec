package storetest

import (
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
)

// GeoStore checks a [geo.Store]. The store that open returns must honour the
// TTL and RememberRemovals of opts, and have a clock in step with this process.
func GeoStore(t *testing.T, open func(t *testing.T, opts geo.Options) geo.Store[uint64]) {
	const brief = 300 * time.Millisecond
	for _, test := range []struct {
		name string
		opts geo.Options
		run  func(geoCase)
	}{
		{"HardPlaces", geo.Options{}, geoCase.hardPlaces},
		{"NoDriverMissed", geo.Options{}, geoCase.noDriverMissed},
		{"Rims", geo.Options{}, geoCase.rims},
		{"OneSpot", geo.Options{}, geoCase.oneSpot},
		{"FilterBeforeCounting", geo.Options{}, geoCase.filterBeforeCounting},
		{"FilterBatchAgreesWithScan", geo.Options{}, geoCase.filterBatchAgreesWithScan},
		{"FilterBatchFails", geo.Options{}, geoCase.filterBatchFails},
		{"FilterBatchMayCallTheStore", geo.Options{}, geoCase.filterBatchMayCallTheStore},
		{"BadInput", geo.Options{}, geoCase.badInput},
		{"ExtremeTimes", geo.Options{}, geoCase.extremeTimes},
		{"LatePings", geo.Options{}, geoCase.latePings},
		{"FuturePings", geo.Options{}, geoCase.futurePings},
		{"Removals", geo.Options{}, geoCase.removals},
		{"RemovalsAreForgotten", geo.Options{RememberRemovals: brief}, geoCase.removalsAreForgotten},
		{"Expiry", geo.Options{TTL: time.Hour}, geoCase.expiry},
		{"RacingPings", geo.Options{}, geoCase.racingPings},
		{"SearchWhileMoving", geo.Options{TTL: time.Hour}, geoCase.searchWhileMoving},
		{"AgreesWithScan", geo.Options{}, geoCase.agreesWithScan},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(geoCase{t, open(t, test.opts), geotest.NewScan(), time.Now().Truncate(time.Millisecond), rand.New(rand.NewPCG(1, 2))})
		})
	}
}

// A geoCase is one test's store, and the linear scan that it must agree with.
type geoCase struct {
	t     *testing.T
	store geo.Store[uint64]
	twin  *geotest.Scan
	start time.Time
	rng   *rand.Rand
}

type geoQuery = geo.Query[uint64]

var (
	geoBanani   = geo.Point{Lat: 23.7937, Lng: 90.4043}
	geoEveryone = geoQuery{Center: geoBanani, Meters: math.Inf(1), K: math.MaxInt}
)

// at returns a time some milliseconds after the test began.
func (c geoCase) at(ms int) time.Time { return c.start.Add(time.Duration(ms) * time.Millisecond) }

func (c geoCase) nearBanani(rng *rand.Rand, degrees float64) geo.Point {
	return geo.Point{Lat: geoBanani.Lat + (2*rng.Float64()-1)*degrees, Lng: geoBanani.Lng + (2*rng.Float64()-1)*degrees}
}

// set writes to the store and the twin, and returns the error that they agree on.
func (c geoCase) set(id uint64, p geo.Point, at time.Time) error {
	c.t.Helper()
	err, want := c.store.Set(c.t.Context(), id, p, at), c.twin.Set(id, p, at)
	require.ErrorIs(c.t, err, want, "Set(%d, %v, %v)", id, p, at)
	return err
}

func (c geoCase) remove(id uint64, at time.Time) bool {
	c.t.Helper()
	removed, err := c.store.Remove(c.t.Context(), id, at)
	require.NoError(c.t, err)
	require.Equal(c.t, c.twin.Remove(id, at), removed, "Remove(%d, %v)", id, at)
	return removed
}

func (c geoCase) get(id uint64) {
	c.t.Helper()
	got, err := c.store.Get(c.t.Context(), id)
	want, ok := c.twin.Get(id)
	if !ok {
		require.ErrorIs(c.t, err, geo.ErrNotFound)
		return
	}
	require.NoError(c.t, err)
	require.True(c.t, got.At.Equal(want.At) && geo.Distance(got.Point, want.Point) < 1e-5, "got %v, want %v", got, want)
}

func (c geoCase) search(q geoQuery) []geo.Hit[uint64] {
	c.t.Helper()
	hits, err := c.store.Search(c.t.Context(), nil, q)
	require.NoError(c.t, err)
	require.NoError(c.t, c.twin.Check(q, hits))
	return hits
}

func (c geoCase) hardPlaces() {
	for i, tc := range []struct{ lat, lng, radius, pointLat, pointLng, want float64 }{
		{60, 9.9974, 700, 60, 10.009, 645},
		{-16.8, 179.99, 3000, -16.8, -179.99, 2129},
		{-26.8, -179.99, 3000, -26.8, 179.99, 1985},
		{5, -180, 1, 5, 180, 0},
		{6, 180, 1, 6, -180, 0},
		{7, 179.999, 200, 7, 179.99999999, 110},
		{61, 10, 500, 61, 10.0016, 86},
		{86, 10, 200, 86.001, 10, 111},
		{89.999, 10, 300, 90, 77, 111},
		{-90, 0, 300, -89.999, -120, 111},
	} {
		id := math.MaxUint64 - uint64(i)
		require.NoError(c.t, c.set(id, geo.Point{Lat: tc.pointLat, Lng: tc.pointLng}, c.start))
		c.get(id)
		hits := c.search(geoQuery{Center: geo.Point{Lat: tc.lat, Lng: tc.lng}, Meters: tc.radius, K: 10})
		require.Len(c.t, hits, 1, "%+v", tc)
		assert.InDelta(c.t, tc.want, hits[0].Meters, 0.5, "%+v", tc)
	}
	assert.Len(c.t, c.search(geoEveryone), 10)
}

func (c geoCase) noDriverMissed() {
	for id := range uint64(300) {
		require.NoError(c.t, c.set(1<<53+id, c.nearBanani(c.rng, 0.03), c.start))
	}
	for _, k := range []int{1, 10, 50, math.MaxInt} {
		c.search(geoQuery{Center: geoBanani, Meters: 2000, K: k})
	}
	// The edge is included: a hit's own distance is radius enough to find it.
	for i, h := range c.search(geoQuery{Center: geoBanani, Meters: 2000, K: 20}) {
		assert.Len(c.t, c.search(geoQuery{Center: geoBanani, Meters: h.Meters, K: 20}), i+1)
	}
	kept := geo.Hit[uint64]{ID: 99, Meters: 1e9}
	hits, err := c.store.Search(c.t.Context(), []geo.Hit[uint64]{kept}, geoQuery{Center: geoBanani, Meters: 2000, K: 2})
	require.NoError(c.t, err)
	require.Len(c.t, hits, 3)
	assert.Equal(c.t, kept, hits[0])
}

// A store that rounds, or bounds a circle by too small a box, loses the points on its rim.
func (c geoCase) rims() {
	const degree = math.Pi / 180
	for step := range 60 {
		center := geo.Point{Lat: []float64{0, 45, 65.9, -78.9, 84.9}[step%5], Lng: []float64{179.9999, -179.9, 360*c.rng.Float64() - 180}[step%3]}
		meters := math.Pow(10, 1+3.7*c.rng.Float64())
		sinLat, cosLat := math.Sincos(center.Lat * degree)
		sinArc, cosArc := math.Sincos((meters - 0.02) / geo.EarthRadius)
		for id := range uint64(8) {
			east, north := math.Sincos(float64(id) * 45 * degree)
			sin := sinLat*cosArc + cosLat*sinArc*north
			lng := center.Lng + math.Atan2(east*sinArc*cosLat, cosArc-sinLat*sin)/degree
			require.NoError(c.t, c.set(id, geo.Point{Lat: math.Asin(sin) / degree, Lng: math.Remainder(lng, 360)}, c.at(step)))
		}
		assert.Len(c.t, c.search(geoQuery{Center: center, Meters: meters, K: math.MaxInt}), 8)
	}
}

func (c geoCase) oneSpot() {
	for id := range uint64(50) {
		require.NoError(c.t, c.set(id, geoBanani, c.start))
	}
	assert.Len(c.t, c.search(geoQuery{Center: geoBanani, Meters: 1, K: 100}), 50)
	assert.Len(c.t, c.search(geoQuery{Center: geoBanani, Meters: 1, K: 10}), 10)
}

func (c geoCase) filterBeforeCounting() {
	for id := range uint64(25) {
		require.NoError(c.t, c.set(id, geo.Point{Lat: geoBanani.Lat + float64(id*id)*1e-4, Lng: geoBanani.Lng}, c.start))
	}
	q := geoQuery{Center: geoBanani, Meters: math.Inf(1), K: 10, Filter: func(id uint64) bool { return id >= 10 }}
	assert.Len(c.t, c.search(q), 10)
	q.Filter = func(uint64) bool { return false }
	assert.Empty(c.t, c.search(q))
}

func (c geoCase) latePings() {
	require.NoError(c.t, c.set(1, geo.Point{Lat: 1.23456786, Lng: -1.23456784}, c.start))
	for _, late := range []time.Duration{-time.Hour, -time.Millisecond, 0, time.Millisecond - 1} {
		assert.ErrorIs(c.t, c.set(1, geoBanani, c.start.Add(late)), geo.ErrStale)
	}
	c.get(1)
	// Any time in the past is valid, so that recorded pings can be replayed.
	for _, at := range []time.Time{{}, time.Unix(-1, 0), time.Unix(0, 0), c.start} {
		require.NoError(c.t, c.set(2, geoBanani, at))
		c.get(2)
	}
	assert.ErrorIs(c.t, c.set(2, geoBanani, c.start), geo.ErrStale, "the same ping again")
	assert.Len(c.t, c.search(geoEveryone), 2)
}

func (c geoCase) futurePings() {
	for _, at := range []time.Time{c.start.Add(time.Hour), c.start.AddDate(8000, 0, 0), time.Unix(1<<60, 0)} {
		assert.ErrorIs(c.t, c.set(1, geoBanani, at), geo.ErrFuture)
	}
	require.NoError(c.t, c.set(1, geoBanani, c.at(30_000)))
	// A removal from a wrong clock removes, and blocks no later ping.
	assert.True(c.t, c.remove(1, c.start.Add(time.Hour)))
	assert.ErrorIs(c.t, c.set(1, geoBanani, c.at(30_000)), geo.ErrStale)
	assert.NoError(c.t, c.set(1, geoBanani, c.at(30_001)))
}

func (c geoCase) removals() {
	require.NoError(c.t, c.set(1, geoBanani, c.start))
	assert.False(c.t, c.remove(1, c.at(-1)), "a late removal")
	assert.True(c.t, c.remove(1, c.start), "a removal at the last ping's time")
	assert.False(c.t, c.remove(1, c.at(5)), "a second removal")
	assert.False(c.t, c.remove(1, c.at(-5)))
	assert.ErrorIs(c.t, c.set(1, geoBanani, c.at(5)), geo.ErrStale)
	assert.False(c.t, c.remove(2, c.start), "a removal that overtakes the first ping")
	assert.ErrorIs(c.t, c.set(2, geoBanani, c.at(-1)), geo.ErrStale)
	c.get(1)
	assert.Empty(c.t, c.search(geoEveryone))
	require.NoError(c.t, c.set(1, geoBanani, c.at(6)))
	assert.Len(c.t, c.search(geoEveryone), 1)
}

func (c geoCase) removalsAreForgotten() {
	c.remove(1, c.start)
	require.NoError(c.t, c.set(1, geoBanani, c.at(1)))
	c.remove(2, c.start)
	require.Eventually(c.t, func() bool {
		return c.store.Set(c.t.Context(), 2, geoBanani, c.start) == nil
	}, 30*time.Second, 20*time.Millisecond)
	c.get(1) // an id that came back outlives the memory of its removal
}

func (c geoCase) expiry() {
	// These ten are nearest, and have a quarter of a second left. The twin never hears of them.
	fading := time.Now().Add(250*time.Millisecond - time.Hour)
	for id := range uint64(10) {
		require.NoError(c.t, c.store.Set(c.t.Context(), id, geoBanani, fading))
	}
	require.NoError(c.t, c.set(0, c.nearBanani(c.rng, 0.01), c.start))
	require.NoError(c.t, c.set(10, c.nearBanani(c.rng, 0.01), c.start))
	time.Sleep(time.Until(fading.Add(time.Hour + 50*time.Millisecond)))
	assert.Len(c.t, c.search(geoQuery{Center: geoBanani, Meters: 5000, K: 2}), 2)
	c.get(1)
	assert.False(c.t, c.remove(2, c.start), "an expired id is not there to remove")
	// An expired position makes no ping stale, whether or not the store has freed it yet.
	for id := uint64(9); id >= 3; id-- {
		for _, at := range []time.Time{fading, {}, fading} {
			assert.NoError(c.t, c.store.Set(c.t.Context(), id, geoBanani, at), "a ping that arrives expired")
		}
	}
	assert.Len(c.t, c.search(geoEveryone), 2)
}

// Whatever the order in which an id's writes land, the newest decides.
func (c geoCase) racingPings() {
	var wg sync.WaitGroup
	for id := range uint64(100) {
		for n := range 4 {
			// The newest ping is sent twice.
			n = min(n, 2)
			p := geo.Point{Lat: float64(n * 30), Lng: float64(n * 80)}
			_ = c.twin.Set(id, p, c.at(n))
			wg.Go(func() {
				err := c.store.Set(c.t.Context(), id, p, c.at(n))
				assert.True(c.t, err == nil || errors.Is(err, geo.ErrStale), "Set: %v", err)
			})
		}
		if id%2 == 1 {
			c.twin.Remove(id, c.at(3))
			wg.Go(func() {
				_, err := c.store.Remove(c.t.Context(), id, c.at(3))
				assert.NoError(c.t, err)
			})
		}
		wg.Wait()
	}
	assert.Len(c.t, c.search(geoEveryone), 50)
}

// While others cross the edges of cells, a search finds every still point, and no id twice.
func (c geoCase) searchWhileMoving() {
	const still, movers = 40, 4
	for id := range uint64(still) {
		require.NoError(c.t, c.set(id, c.nearBanani(c.rng, 0.3), c.start))
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	for id := range uint64(movers) {
		wg.Go(func() {
			rng := rand.New(rand.NewPCG(3, id))
			for n := range 60 {
				assert.NoError(c.t, c.store.Set(c.t.Context(), still+id, c.nearBanani(rng, 0.3), c.at(n)))
			}
		})
	}
	for range 20 {
		hits, err := c.store.Search(c.t.Context(), nil, geoEveryone)
		require.NoError(c.t, err)
		found := map[uint64]int{}
		for _, h := range hits {
			found[h.ID]++
		}
		require.Len(c.t, found, len(hits))
		for id := range uint64(still) {
			require.Equal(c.t, 1, found[id])
		}
	}
}

func (c geoCase) agreesWithScan() {
	points, radii := geotest.Points(), geotest.Radii()
	for step := range 900 {
		id, at := 1<<63+c.rng.Uint64N(250), c.at(step/10-c.rng.IntN(30))
		switch n := c.rng.IntN(10); {
		case n < 6:
			_ = c.set(id, points.Example(step), at)
		case n < 7:
			c.remove(id, at)
		case n < 8:
			c.get(id)
		default:
			c.search(geoQuery{Center: points.Example(step), Meters: max(radii.Example(step), 1e-9), K: []int{1, 3, 10, math.MaxInt}[c.rng.IntN(4)]})
		}
	}
}
