package quadtree_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
	"github.com/gathuni/gathuni/quadtree"
)

type (
	tree = quadtree.Tree[uint64]
	hit  = geo.Hit[uint64]
)

var (
	banani = geo.Point{Lat: 23.7937, Lng: 90.4043}
	earth  = geo.Box{South: -90, West: -180, North: 90, East: 180}
)

func open(t require.TestingT, opts quadtree.Options) *tree {
	tr, err := quadtree.New[uint64](&opts)
	require.NoError(t, err)
	return tr
}

// inCity returns a point of a city around Banani that thins out from its centre.
func inCity(rng *rand.Rand) geo.Point {
	return geo.Point{Lat: banani.Lat + rng.NormFloat64()*0.02, Lng: banani.Lng + rng.NormFloat64()*0.02}
}

// setAll sets ids 0 to n-1.
func setAll(t *testing.T, tr *tree, n uint64, at time.Time, place func(id uint64) geo.Point) {
	t.Helper()
	for id := range n {
		if err := tr.Set(id, place(id), at); err != nil {
			t.Fatal(err)
		}
	}
}

func city(t *testing.T, opts quadtree.Options, n uint64) *tree {
	tr, rng := open(t, opts), rand.New(rand.NewPCG(1, n))
	setAll(t, tr, n, time.Now(), func(uint64) geo.Point { return inCity(rng) })
	return tr
}

func TestSharedSuite(t *testing.T) {
	slow := map[string]bool{"OneSpot": true, "Airports": true}
	for _, capacity := range []int{1, 4, quadtree.DefaultCapacity} {
		t.Run(fmt.Sprint("capacity ", capacity), func(t *testing.T) {
			geotest.Run(t, func(t *testing.T, o geotest.Options) geotest.Index {
				if slow[path.Base(t.Name())] && capacity != quadtree.DefaultCapacity {
					t.Skip("runs at the default capacity")
				}
				return open(t, quadtree.Options{Capacity: capacity, TTL: o.TTL, RememberRemovals: o.RememberRemovals})
			})
		})
	}
}

func TestBadOptions(t *testing.T) {
	for _, o := range []quadtree.Options{
		{Capacity: -1}, {Capacity: quadtree.MaxCapacity + 1}, {TTL: -1}, {RememberRemovals: -1}, {MaxPoints: -1},
	} {
		_, err := quadtree.New[int](&o)
		assert.ErrorIs(t, err, geo.ErrInvalid, "%+v", o)
	}
}

func TestNaNID(t *testing.T) {
	tr, err := quadtree.New[float64](nil)
	require.NoError(t, err)
	assert.ErrorIs(t, tr.Set(math.NaN(), banani, time.Now()), geo.ErrInvalid)
	assert.False(t, tr.Remove(math.NaN(), time.Now()))
	assert.Zero(t, tr.Stats())
}

func TestFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := city(t, quadtree.Options{MaxPoints: 3, TTL: time.Minute}, 3)
		time.Sleep(time.Second)
		assert.ErrorIs(t, tr.Set(3, banani, time.Now()), geo.ErrFull)
		assert.NoError(t, tr.Set(0, banani, time.Now()), "a move needs no room")
		assert.True(t, tr.Remove(1, time.Now()))
		assert.NoError(t, tr.Set(3, banani, time.Now()))

		time.Sleep(time.Minute)
		assert.NoError(t, tr.Set(4, banani, time.Now()), "id 2 has expired")
		assert.ErrorIs(t, tr.Set(5, banani, time.Now()), geo.ErrFull)
	})
}

func TestSplitsAndMerges(t *testing.T) {
	tr := city(t, quadtree.Options{Capacity: 8}, 2000)
	for _, leaf := range tr.Leaves(nil) {
		require.LessOrEqual(t, leaf.Count, 8)
	}
	later := time.Now().Add(time.Second)
	setAll(t, tr, 2000, later, func(id uint64) geo.Point { return geo.Point{Lat: -30, Lng: float64(id) / 100} })
	left, err := tr.LeavesIn(nil, geo.Box{South: 1, West: 1, North: 90, East: 179})
	require.NoError(t, err)
	assert.Equal(t, []quadtree.Leaf{{Bounds: geo.Box{North: 90, East: 180}, Depth: 1}}, left)

	for id := range uint64(2000) {
		tr.Remove(id, later)
	}
	assert.Equal(t, []quadtree.Leaf{{Bounds: earth}}, tr.Leaves(nil))
	stats := tr.Stats()
	assert.Positive(t, stats.Splits)
	assert.Equal(t, stats.Splits, stats.Merges)
	assert.Equal(t, 2000, stats.Removals)
}

// A pile moves by one step, in leaves far smaller than it.
func TestPileMoves(t *testing.T) {
	const n = 5000
	tr, now, next := open(t, quadtree.Options{Capacity: 4}), time.Now(), geo.Point{Lat: banani.Lat + 1e-7, Lng: banani.Lng}
	for i, p := range []geo.Point{banani, next} {
		setAll(t, tr, n, now.Add(time.Duration(i)*time.Second), func(uint64) geo.Point { return p })
	}
	asked := 0
	hits, err := tr.Search(nil, geo.Query[uint64]{Center: banani, Meters: 1, K: 2, Filter: func(uint64) bool { asked++; return true }})
	require.NoError(t, err)
	require.Len(t, hits, 2)
	assert.Less(t, asked, 100)
	assert.InDelta(t, 0.0111, hits[0].Meters, 1e-4)
	assert.Equal(t, n, tr.Len())
	_, read, err := tr.Explain(nil, geo.Query[uint64]{Center: banani, Meters: 1, K: 2})
	require.NoError(t, err)
	pile := slices.MaxFunc(read, func(a, b quadtree.Leaf) int { return a.Count - b.Count })
	assert.Equal(t, quadtree.Leaf{Bounds: pile.Bounds, Depth: 32, Count: n}, pile)
	assert.Contains(t, tr.Leaves(nil), pile)
}

func heapBytes() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

func TestMemoryForEachPoint(t *testing.T) {
	const n = 62_000 // the id maps have just doubled, so they are at their emptiest
	before := heapBytes()
	tr, rng := city(t, quadtree.Options{TTL: time.Hour}, n), rand.New(rand.NewPCG(2, 2))
	setAll(t, tr, n, time.Now().Add(time.Second), func(uint64) geo.Point { return inCity(rng) })
	assert.LessOrEqual(t, (heapBytes()-before)/n, 80.0)
	runtime.KeepAlive(tr)
}

func TestMemoryIsBoundedWithoutRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := heapBytes()
		tr, rng := open(t, quadtree.Options{TTL: time.Second, RememberRemovals: time.Second}), rand.New(rand.NewPCG(3, 3))
		for id := range uint64(60_000) {
			if id%100 == 0 {
				time.Sleep(time.Second)
			}
			if id%2 == 0 {
				tr.Remove(id, time.Now())
			} else if err := tr.Set(id, inCity(rng), time.Now()); err != nil {
				t.Fatal(err)
			}
		}
		assert.Less(t, heapBytes()-before, 1e6)
		assert.Equal(t, 100, tr.Len())
	})
}

func TestAPingThatArrivesExpiredTakesNoRoom(t *testing.T) {
	tr, old := city(t, quadtree.Options{MaxPoints: 1, TTL: time.Hour}, 1), time.Now().Add(-2*time.Hour)
	assert.NoError(t, tr.Set(1, banani, old))
	tr.Remove(1, time.Now())
	assert.ErrorIs(t, tr.Set(1, banani, old), geo.ErrStale)
	assert.Equal(t, quadtree.Stats{Points: 1, Removals: 1}, tr.Stats())
}

// These cities are a multiple of 2²³ steps apart, so they compete for the same shortcuts.
func TestCitiesThatShareShortcuts(t *testing.T) {
	tr, twin, rng, now := open(t, quadtree.Options{Capacity: 4}), geotest.NewScan(), rand.New(rand.NewPCG(7, 7)), time.Now()
	inSomeCity := func() geo.Point {
		p := inCity(rng)
		p.Lng += float64(rng.IntN(3)<<23) / 1e7
		return p
	}
	for step := range 1500 {
		id, p, at := rng.Uint64N(100), inSomeCity(), now.Add(time.Duration(step)*time.Millisecond)
		if step/250%2 == 1 { // the cities empty, and their nodes merge
			require.Equal(t, twin.Remove(id, at), tr.Remove(id, at))
		} else {
			require.ErrorIs(t, tr.Set(id, p, at), twin.Set(id, p, at))
		}
		q := geo.Query[uint64]{Center: p, Meters: 20_000, K: 3}
		hits, err := tr.Search(nil, q)
		require.NoError(t, err)
		require.NoError(t, twin.Check(q, hits))
	}
	assert.Zero(t, tr.Stats().Retries)
}

// However many points expire at once, no call has to free them all.
func TestExpiryIsPaidInSteps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n = 5000
		tr := city(t, quadtree.Options{TTL: time.Minute, MaxPoints: n}, n)
		time.Sleep(2 * time.Minute)
		assert.Zero(t, tr.Len())
		assert.Zero(t, tr.Stats().Expired)
		require.NoError(t, tr.Set(n, banani, time.Now()))
		assert.Less(t, tr.Stats().Expired, uint64(1000))

		setAll(t, tr, n-1, time.Now(), func(uint64) geo.Point { return banani })
		assert.Equal(t, n, tr.Len())
		assert.ErrorIs(t, tr.Set(n+1, banani, time.Now()), geo.ErrFull)
	})
}

func TestRunFreesAQuietTree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := heapBytes()
		tr := city(t, quadtree.Options{TTL: time.Minute}, 20_000)
		tr.Remove(0, time.Now())
		go func() { assert.NoError(t, tr.Run(t.Context())) }()
		time.Sleep(11 * time.Minute)
		assert.Less(t, heapBytes()-before, 2e5)
		assert.Len(t, tr.Leaves(nil), 1)
		stats := tr.Stats()
		assert.Zero(t, stats.Removals)
		assert.EqualValues(t, 19_999, stats.Expired)
	})
}

func TestNoAllocation(t *testing.T) {
	tr, dst, at := city(t, quadtree.Options{TTL: time.Hour}, 5000), make([]hit, 0, 5000), time.Now()
	odd := geo.Query[uint64]{Center: banani, Meters: 5000, K: 100, Filter: func(id uint64) bool { return id%2 == 1 }}
	for name, ask := range map[string]func() ([]hit, error){
		"Nearest": func() ([]hit, error) { return tr.Nearest(dst, banani, 10, math.Inf(1)) },
		"Within":  func() ([]hit, error) { return tr.Within(dst, banani, 500) },
		"Search":  func() ([]hit, error) { return tr.Search(dst, odd) },
		"InBox":   func() ([]hit, error) { return tr.InBox(dst, earth) },
	} {
		var hits []hit
		assert.Zero(t, testing.AllocsPerRun(5, func() { hits, _ = ask() }), name)
		assert.NotEmpty(t, hits, name)
	}
	var err error
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		at = at.Add(time.Millisecond)
		err = tr.Set(0, banani, at)
	}))
	assert.NoError(t, err)
}
