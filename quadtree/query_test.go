package quadtree_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
	"github.com/gathuni/gathuni/quadtree"
)

// drawTree returns a tree, its twin, and the points as they keep them.
func drawTree(t *rapid.T) (*tree, *geotest.Scan, []geo.Point) {
	tr, twin, now := open(t, quadtree.Options{Capacity: rapid.IntRange(1, 8).Draw(t, "capacity")}), geotest.NewScan(), time.Now()
	n := rapid.IntRange(1, 100).Draw(t, "n")
	points := rapid.SliceOfN(geotest.Points(), n, n).Draw(t, "points")
	for i, p := range points {
		require.NoError(t, tr.Set(uint64(i), p, now))
		require.NoError(t, twin.Set(uint64(i), p, now))
		pos, _ := twin.Get(uint64(i))
		points[i] = pos.Point
	}
	return tr, twin, points
}

func TestInBoxAgreesWithScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr, _, points := drawTree(t)
		corners := rapid.OneOf(geotest.Points(), rapid.SampledFrom(points))
		for range 10 {
			p, q := corners.Draw(t, "west"), corners.Draw(t, "east")
			box := geo.Box{South: min(p.Lat, q.Lat), West: p.Lng, North: max(p.Lat, q.Lat), East: q.Lng}
			want := []hit{{ID: 999}}
			for i, p := range points {
				if box.Contains(p) {
					want = append(want, hit{ID: uint64(i), Point: p, Meters: geo.Distance(box.Center(), p)})
				}
			}
			got, err := tr.InBox([]hit{{ID: 999}}, box)
			require.NoError(t, err)
			slices.SortFunc(got[1:], func(a, b hit) int { return int(a.ID) - int(b.ID) })
			require.Equal(t, want, got)
		}
	})
}

func area(leaves []quadtree.Leaf) (squareDegrees float64) {
	for _, l := range leaves {
		squareDegrees += (l.Bounds.North - l.Bounds.South) * (l.Bounds.East - l.Bounds.West)
	}
	return squareDegrees
}

func TestLeavesTileTheEarth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr, _, points := drawTree(t)
		leaves := tr.Leaves(nil)
		require.InDelta(t, 360*180, area(leaves), 1e-6)
		for _, leaf := range leaves {
			b, want := leaf.Bounds, 0
			for _, p := range points {
				if b.South <= p.Lat && (p.Lat < b.North || b.North == 90) && b.West <= p.Lng && (p.Lng < b.East || b.East == 180) {
					want++
				}
			}
			// A leaf of one spot can end on the Earth's edge and not hold it.
			if b.Validate() != nil || leaf.Count != want && b.North < 90 && b.East < 180 {
				t.Fatalf("%+v should count %d", leaf, want)
			}
		}
		total := 0
		for _, leaf := range leaves {
			total += leaf.Count
		}
		require.Equal(t, len(points), total)
	})
}

func TestNearbyAgreesWithScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr, twin, _ := drawTree(t)
		q := geo.Query[uint64]{Center: geotest.Points().Draw(t, "center"), K: math.MaxInt}
		for _, q.Meters = range []float64{geotest.Radii().Draw(t, "meters"), math.Inf(1)} {
			nearby, err := tr.Nearby(q.Center, q.Meters)
			require.NoError(t, err)
			require.NoError(t, twin.Check(q, slices.Collect(nearby)))
		}
	})
}

// A grid is full of distances that differ only by rounding.
func TestNearbyOrdersTies(t *testing.T) {
	tr := open(t, quadtree.Options{})
	setAll(t, tr, 41*41, time.Now(), func(id uint64) geo.Point {
		return geo.Point{Lat: (float64(id/41) - 20) * 1e-4, Lng: 90 + (float64(id%41)-20)*1e-4}
	})
	nearby, err := tr.Nearby(geo.Point{Lng: 90}, math.Inf(1))
	require.NoError(t, err)
	for range 2 {
		var meters []float64
		for h := range nearby {
			meters = append(meters, h.Meters)
		}
		assert.Len(t, meters, 41*41)
		assert.True(t, slices.IsSorted(meters))
	}
}

func TestNearbyLetsTheLoopChangeTheTree(t *testing.T) {
	tr, later := city(t, quadtree.Options{Capacity: 4}, 500), time.Now().Add(time.Second)
	nearby, err := tr.Nearby(banani, math.Inf(1))
	require.NoError(t, err)
	seen := map[uint64]bool{}
	for h := range nearby {
		require.False(t, seen[h.ID])
		seen[h.ID] = true
		require.NoError(t, tr.Set(h.ID, geo.Point{Lat: h.Point.Lat + 1, Lng: h.Point.Lng}, later))
	}
	assert.Len(t, seen, 500)
}

func TestNearbyIsLazy(t *testing.T) {
	tr := city(t, quadtree.Options{}, 5000)
	nearby, err := tr.Nearby(banani, math.Inf(1))
	require.NoError(t, err)
	assert.Less(t, testing.AllocsPerRun(5, func() {
		for range nearby {
			break
		}
	}), 8.0)
}

func TestBoxesHideExpiredPoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := city(t, quadtree.Options{TTL: time.Second}, 10)
		time.Sleep(2 * time.Second)
		require.NoError(t, tr.Set(3, banani, time.Now()))
		hits, err := tr.InBox(nil, earth)
		require.NoError(t, err)
		assert.Len(t, hits, 1)
		assert.Equal(t, []quadtree.Leaf{{Bounds: earth, Count: 1}}, tr.Leaves(nil))
	})
}

func TestBadQueries(t *testing.T) {
	tr := open(t, quadtree.Options{})
	for _, box := range []geo.Box{{South: 1}, {North: 91}, {West: math.NaN()}} {
		_, err := tr.InBox(nil, box)
		assert.ErrorIs(t, err, geo.ErrInvalid)
		_, err = tr.LeavesIn(nil, box)
		assert.ErrorIs(t, err, geo.ErrInvalid)
	}
	_, err := tr.Nearby(banani, -1)
	assert.ErrorIs(t, err, geo.ErrInvalid)
	_, err = tr.Nearby(geo.Point{Lat: 91}, 1)
	assert.ErrorIs(t, err, geo.ErrInvalid)
}

// Crowds of every size and latitude, so that guessed circles are both too small
// and too large, and the flat map both fine and too coarse.
func TestNearestInCrowdsAgreesWithScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr, twin, now := open(t, quadtree.Options{Capacity: rapid.IntRange(1, 300).Draw(t, "capacity")}), geotest.NewScan(), time.Now()
		center, rng := geotest.Points().Draw(t, "center"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		spread := math.Pow(10, -6*rng.Float64())
		around := func() geo.Point {
			d := spread * rng.ExpFloat64()
			return geo.Point{
				Lat: min(max(center.Lat+d*rng.NormFloat64(), -90), 90),
				Lng: math.Remainder(center.Lng+d*rng.NormFloat64(), 360),
			}
		}
		for id := range uint64(300) {
			p := around()
			require.NoError(t, tr.Set(id, p, now))
			require.NoError(t, twin.Set(id, p, now))
		}
		for _, k := range []int{1, 10, 32, 33, math.MaxInt} {
			q := geo.Query[uint64]{Center: around(), Meters: spread * 2e5 * rng.ExpFloat64(), K: k}
			hits, err := tr.Search(nil, q)
			require.NoError(t, err)
			require.NoError(t, twin.Check(q, hits))
		}
	})
}

func TestExplain(t *testing.T) {
	tr, q := city(t, quadtree.Options{Capacity: 4}, 2000), geo.Query[uint64]{Center: banani, Meters: 5000, K: 10}
	want, err := tr.Search(nil, q)
	require.NoError(t, err)
	hits, read, err := tr.Explain(nil, q)
	require.NoError(t, err)
	assert.Equal(t, want, hits)
	assert.True(t, read[0].Bounds.Contains(banani), "the search starts under its centre")
	assert.Less(t, len(read), 50)
	for _, leaf := range tr.Leaves(nil) {
		i := slices.Index(read, leaf)
		if i < 0 {
			assert.Greater(t, leaf.Bounds.Distance(banani), hits[9].Meters, "a leaf that was skipped")
			continue
		}
		read = slices.Delete(read, i, i+1)
	}
	assert.Empty(t, read, "each is a leaf of the tree, and comes once")

	_, _, err = tr.Explain(nil, geo.Query[uint64]{})
	assert.ErrorIs(t, err, geo.ErrInvalid)
}
