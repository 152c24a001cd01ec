package quadtree_test

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
)

// Ids below still never move, those below lasting jump about the city, and the
// rest also come and go. With tiny leaves, cells split and merge all the time.
func TestQueriesUnderMoves(t *testing.T) {
	const still, lasting, all, writers = 30, 90, 120, 3
	tr := city(t, quadtree.Options{Capacity: 2}, all)
	var wg sync.WaitGroup
	var stop atomic.Bool
	finish := func() {
		stop.Store(true)
		wg.Wait()
	}
	defer finish()
	for w := range uint64(writers) {
		wg.Go(func() {
			rng, at := rand.New(rand.NewPCG(4, w)), time.Now()
			for n := 0; !stop.Load(); n++ {
				for id := still + w; id < all; id += writers {
					if id >= lasting && rng.IntN(2) == 0 {
						tr.Remove(id, at)
					} else if err := tr.Set(id, inCity(rng), at.Add(time.Millisecond)); err != nil {
						assert.ErrorIs(t, err, geo.ErrFuture)
					}
				}
				at = at.Add(time.Millisecond)
				runtime.Gosched()
			}
		})
	}

	check := func(hits []hit, err error) {
		t.Helper()
		require.NoError(t, err)
		var times [all]int
		for _, h := range hits {
			times[h.ID]++
		}
		if slices.Max(times[:]) > 1 || slices.Min(times[:lasting]) < 1 {
			t.Fatalf("times that each id was found: %v", times)
		}
	}
	// Yielding in the filter lets moves land in mid-query even on one core.
	yielding := geo.Query[uint64]{Center: banani, Meters: 1e5, K: all, Filter: func(id uint64) bool {
		if id%16 == 0 {
			runtime.Gosched()
		}
		return true
	}}
	for range 100 {
		check(tr.Search(nil, yielding))
		check(tr.Within(nil, banani, 1e5))
		require.GreaterOrEqual(t, tr.Len(), lasting)
		check(tr.InBox(nil, earth))
		nearby, err := tr.Nearby(banani, math.Inf(1))
		check(slices.Collect(nearby), err)
		require.InDelta(t, 360*180, area(tr.Leaves(nil)), 1e-6)
	}
	finish()
	stats := tr.Stats()
	assert.Positive(t, stats.Retries)
	hits, err := tr.InBox(nil, earth)
	check(hits, err)
	assert.Len(t, hits, stats.Points)
}

// In the middle of each attempt at a query, ids 0 and 1 jump both ways between a leaf that
// has been read and one that has not. The moves do not wait for the query, or this would
// never end.
func TestCrossingInMidQuery(t *testing.T) {
	north := func(degrees float64) geo.Point { return geo.Point{Lat: banani.Lat + degrees, Lng: banani.Lng} }
	ends := [2]geo.Point{north(0), north(40)}
	for _, k := range []int{3, math.MaxInt} {
		tr, at := open(t, quadtree.Options{Capacity: 1}), time.Now()
		// The others are a crowd between them, large enough to be filtered in mid-query.
		setAll(t, tr, 100, at, func(id uint64) geo.Point { return []geo.Point{ends[0], ends[1], north(5)}[min(id, 2)] })
		var swaps int
		var trigger uint64
		hits, err := tr.Search(nil, geo.Query[uint64]{Center: banani, Meters: math.Inf(1), K: k, Filter: func(id uint64) bool {
			if id > 2 && cmp.Or(trigger, id) == id {
				trigger, swaps, at = id, swaps+1, at.Add(time.Millisecond)
				elsewhere(func() {
					assert.NoError(t, tr.Set(0, ends[swaps%2], at))
					assert.NoError(t, tr.Set(1, ends[1-swaps%2], at))
				})
			}
			return id <= 2
		}})
		require.NoError(t, err)
		require.Len(t, hits, 3)
		assert.ElementsMatch(t, []uint64{0, 1, 2}, []uint64{hits[0].ID, hits[1].ID, hits[2].ID})
		assert.GreaterOrEqual(t, swaps, 2)
		assert.EqualValues(t, 1, tr.Stats().Retries)
	}
}

// Several writers race on each id, on two spots and around them, while leaves split and merge.
func TestRacingWritesKeepEachIDOnce(t *testing.T) {
	const ids, writers, rounds = 24, 4, 150
	tr, start := open(t, quadtree.Options{Capacity: 2}), time.Now()
	var wg sync.WaitGroup
	for w := range uint64(writers) {
		wg.Go(func() {
			rng := rand.New(rand.NewPCG(5, w))
			for round := range rounds + 1 {
				for id := range uint64(ids) {
					at := start.Add(time.Duration(round*writers+int(w)) * time.Millisecond)
					p := []geo.Point{banani, {Lat: 23.8, Lng: 90.4}, inCity(rng)}[rng.IntN(3)]
					if round < rounds && rng.IntN(4) == 0 {
						tr.Remove(id, at)
					} else if err := tr.Set(id, p, at); err != nil {
						assert.ErrorIs(t, err, geo.ErrStale)
					}
				}
			}
		})
	}
	wg.Wait()
	hits, err := tr.InBox(nil, earth)
	require.NoError(t, err)
	require.Len(t, hits, ids)
	require.Equal(t, ids, tr.Len())
	for _, hit := range hits {
		pos, _ := tr.Get(hit.ID)
		assert.Equal(t, hit.Point, pos.Point)
		assert.Equal(t, start.UnixMilli()+rounds*writers+writers-1, pos.At.UnixMilli())
	}
}

// Len stays exact while live points cross between leaves and Run frees expired ones.
func TestLenWhileMovingAndSweeping(t *testing.T) {
	const live, expired = 100, 3000
	tr, rng := open(t, quadtree.Options{Capacity: 4, TTL: time.Hour, RememberRemovals: time.Millisecond}), rand.New(rand.NewPCG(6, 6))
	synctest.Test(t, func(t *testing.T) { // whose clock is years behind
		setAll(t, tr, live+expired, time.Now(), func(uint64) geo.Point { return inCity(rng) })
	})
	at := time.Now()
	setAll(t, tr, live, at, func(uint64) geo.Point { return inCity(rng) })

	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { assert.NoError(t, tr.Run(ctx)) })
	wg.Go(func() {
		for n := uint64(0); ctx.Err() == nil; n++ {
			_ = tr.Set(n%live, inCity(rng), time.Now()) // which may be stale
		}
	})
	for done := false; !done; {
		stats := tr.Stats()
		require.Equal(t, live, stats.Points)
		done = stats.Expired == expired
	}
}

// elsewhere runs f on another goroutine, and waits for it.
func elsewhere(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

// A query that is stuck in one leaf blocks nothing a kilometre away.
func TestLocksAreLocalInOneCity(t *testing.T) {
	tr, now := city(t, quadtree.Options{}, 20_000), time.Now()
	away, ran := geo.Point{Lat: banani.Lat + 0.01, Lng: banani.Lng}, false
	_, err := tr.Search(nil, geo.Query[uint64]{Center: banani, Meters: 100, K: 1, Filter: func(uint64) bool {
		if !ran {
			ran = true
			elsewhere(func() {
				assert.NoError(t, tr.Set(1e6, away, now))
				assert.NoError(t, tr.Set(1e6, geo.Point{Lat: away.Lat, Lng: away.Lng + 0.01}, now.Add(time.Second)))
				hits, err := tr.Nearest(nil, away, 10, 500)
				assert.NoError(t, err)
				assert.Len(t, hits, 10)
			})
		}
		return true
	}})
	require.NoError(t, err)
	assert.True(t, ran)
}

func TestPanickingFilterLeavesNoLock(t *testing.T) {
	tr := city(t, quadtree.Options{}, 1)
	assert.Panics(t, func() {
		_, _ = tr.Search(nil, geo.Query[uint64]{Center: banani, Meters: 1e6, K: 1, Filter: func(uint64) bool { panic("filter") }})
	})
	assert.True(t, tr.Remove(0, time.Now()))
}
