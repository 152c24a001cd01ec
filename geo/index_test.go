package geo_test

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
)

func newIndex(t *testing.T, opts *geo.Options) *geo.Index[uint64] {
	ix, err := geo.NewIndex[uint64](opts)
	require.NoError(t, err)
	return ix
}

// newCrowd returns an index of points about 10 m apart around Trisha.
func newCrowd(t *testing.T) *geo.Index[uint64] {
	ix := newIndex(t, nil)
	for id := range uint64(900) {
		p := pt(trisha.Lat+(float64(id/30)-15)*1e-4, trisha.Lng+(float64(id%30)-15)*1e-4)
		require.NoError(t, ix.Set(id, p, time.Now()))
	}
	return ix
}

func TestIndex(t *testing.T) {
	geotest.Run(t, func(t *testing.T, o geotest.Options) geotest.Index {
		return newIndex(t, &geo.Options{TTL: o.TTL, RememberRemovals: o.RememberRemovals})
	})
}

func TestBadOptions(t *testing.T) {
	for _, opts := range []geo.Options{{TTL: -1}, {RememberRemovals: -1}, {MaxPoints: -1}} {
		_, err := geo.NewIndex[string](&opts)
		assert.ErrorIs(t, err, geo.ErrInvalid)
	}
}

func TestMaxPoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ix := newIndex(t, &geo.Options{MaxPoints: 1, TTL: time.Minute})
		require.NoError(t, ix.Set(1, jamal, time.Now()))
		assert.ErrorIs(t, ix.Set(2, rafiq, time.Now()), geo.ErrFull)
		time.Sleep(time.Second)
		assert.NoError(t, ix.Set(1, trisha, time.Now()), "a move needs no room")
		assert.True(t, ix.Remove(1, time.Now()))
		assert.NoError(t, ix.Set(2, rafiq, time.Now()), "a removal makes room")
		assert.ErrorIs(t, ix.Set(1, jamal, time.Now().Add(time.Second)), geo.ErrFull)
		assert.ErrorIs(t, ix.Set(1, jamal, time.Now()), geo.ErrStale, "a refusal forgets no removal")
		time.Sleep(2 * time.Minute)
		assert.NoError(t, ix.Set(3, jamal, time.Now()), "expiry makes room")
		assert.Equal(t, geo.Stats{Points: 1, Removals: 1, Stale: 1, Expired: 1}, ix.Stats())
	})
}

func TestWritesSweepWithoutRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ix, start := newIndex(t, &geo.Options{TTL: time.Minute, RememberRemovals: time.Minute, MaxPoints: 61}), time.Now()
		for id := range uint64(1000) {
			require.NoError(t, ix.Set(2*id, jamal, time.Now()))
			ix.Remove(2*id+1, time.Now())
			time.Sleep(time.Second)
		}
		assert.NoError(t, ix.Set(1801, jamal, start), "the removal is forgotten")
		assert.Equal(t, geo.Stats{Points: 60, Removals: 60, Expired: 941}, ix.Stats())
	})
}

// However many points expire at once, no call has to free them all.
func TestExpiryIsPaidInSteps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ix := newIndex(t, &geo.Options{TTL: time.Minute, RememberRemovals: time.Minute})
		for id := range uint64(3000) {
			require.NoError(t, ix.Set(id, jamal, time.Now().Add(time.Duration(id/2990)*time.Minute)))
			ix.Remove(id+3000, time.Now())
		}
		time.Sleep(time.Minute + time.Millisecond)
		stats := ix.Stats()
		assert.Equal(t, geo.Stats{Points: 10, Expired: stats.Expired}, stats)
		assert.Less(t, stats.Expired, uint64(1000))
	})
}

// The filter writes, which would never end if the search still held the lock.
func TestLongSearchReadsASnapshot(t *testing.T) {
	const n = 17_000
	ix, now := newIndex(t, nil), time.Now()
	for id := range uint64(n) {
		require.NoError(t, ix.Set(id, jamal, now))
	}
	asked := 0
	hits, err := ix.Search(nil, geo.Query[uint64]{Center: jamal, Meters: 1, K: math.MaxInt, Filter: func(uint64) bool {
		if asked++; asked == n {
			assert.True(t, ix.Remove(n-1, now))
		}
		return true
	}})
	require.NoError(t, err)
	assert.Len(t, hits, n)
	assert.Equal(t, n-1, ix.Len())
}

func TestOddIDsAndTimes(t *testing.T) {
	ix, err := geo.NewIndex[float64](nil)
	require.NoError(t, err)
	assert.ErrorIs(t, ix.Set(math.NaN(), jamal, time.Now()), geo.ErrInvalid)
	assert.False(t, ix.Remove(math.NaN(), time.Now()))
	assert.Zero(t, ix.Stats())

	require.NoError(t, ix.Set(1, jamal, time.Unix(-1e16, 0)))
	assert.NoError(t, ix.Set(1, rafiq, time.Now()), "an ancient time must not wrap into the future")
}

func TestExplain(t *testing.T) {
	ix := newCrowd(t)
	q := geo.Query[uint64]{Center: trisha, Meters: 2000, K: math.MaxInt}
	hits, cells, err := ix.Explain(nil, q)
	require.NoError(t, err)
	nine, err := geo.NineCells(trisha, 2000)
	require.NoError(t, err)
	assert.Len(t, hits, 900)
	assert.Equal(t, nine, cells)

	q.K = 10
	hits, cells, err = ix.Explain(nil, q)
	require.NoError(t, err)
	require.Len(t, hits, 10)
	assert.Len(t, cells, 9)
	for _, h := range hits {
		assert.Contains(t, cells, encode(t, h.Point, 7), "a crowd ends the search in small cells")
	}

	q.Meters = -1
	_, _, err = ix.Explain(nil, q)
	assert.ErrorIs(t, err, geo.ErrInvalid)
}

func TestQueriesDoNotAllocate(t *testing.T) {
	ix, dst := newCrowd(t), make([]geo.Hit[uint64], 0, 900)
	assert.Zero(t, testing.AllocsPerRun(5, func() {
		dst, _ = ix.Nearest(dst[:0], pt(0, 0), 10, math.Inf(1))
		dst, _ = ix.Within(dst[:0], trisha, 500)
	}))
	assert.Len(t, dst, 900)
}

// The four spots are a centimetre apart, so some share a geohash.
func TestSearchSkipsOnlyTheCrowdsThatAreTooFar(t *testing.T) {
	ix, err := geo.NewIndex[int](nil)
	require.NoError(t, err)
	spot := func(n int) geo.Point { return pt(float64(n%2)/1e7, float64(n/2%2)/1e7) }
	for id := range 400 {
		require.NoError(t, ix.Set(id, spot(id), time.Now()))
	}
	for n := range 4 {
		hits, err := ix.Nearest(nil, spot(n), 100, 1)
		require.NoError(t, err)
		require.Len(t, hits, 100)
		for _, h := range hits {
			require.Equal(t, n, h.ID%4)
		}
	}
}
