package peers

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
)

type geoRemover interface {
	harness.Index
	Remove(id uint64, at time.Time) bool
	Len() int
}

func BenchmarkGrowthQuadtree(b *testing.B) {
	geoGrowth(b, 100_000, func() (geoRemover, error) { return quadtree.New[uint64](nil) })
}

func BenchmarkGrowthGeo(b *testing.B) {
	geoGrowth(b, 20_000, func() (geoRemover, error) { return geo.NewIndex[uint64](nil) })
}

func geoGrowth(b *testing.B, usual int, open func() (geoRemover, error)) {
	for i, size := range []string{"1x", "10x"} {
		drivers := usual * []int{1, 10}[i]
		b.Run("work=fleet/size="+size, harness.MixBenchmark(func(geo.Box, int) geoRemover {
			index, err := open()
			if err != nil {
				panic(err)
			}
			return index
		}, nil, drivers))

		fleet, err := workload.NewFleet(1, scaleSize(drivers))
		require.NoError(b, err)
		spot := fleet.Rider()
		geoChurn(b, "work=one-spot/size="+size, fleet.Len(), open, func(int) geo.Point { return spot })
		geoChurn(b, "work=new-ids/size="+size, fleet.Len(), open, fleet.Point)
	}
}

// geoChurn keeps n points in an index. One op adds an id that was never seen,
// removes the oldest, and finds the nearest ten to the new one.
func geoChurn(b *testing.B, name string, n int, open func() (geoRemover, error), place func(i int) geo.Point) {
	var index geoRemover
	next, at := 0, time.Now()
	add := func(b *testing.B) geo.Point {
		p := place(next % n)
		if err := index.Set(uint64(next), p, at); err != nil {
			b.Fatal(err)
		}
		next++
		return p
	}
	b.Run(name, func(b *testing.B) {
		var err error
		if index == nil {
			index, err = open()
			require.NoError(b, err)
			for range n {
				add(b)
			}
		}
		const k = 10
		hits := make([]geoHit, 0, k)
		b.ReportAllocs()
		for b.Loop() {
			removed := index.Remove(uint64(next-n), at)
			hits, err = index.Nearest(hits[:0], add(b), k, 50_000)
			if err != nil || !removed || len(hits) != k {
				b.Fatalf("removed: %v; %d hits; error: %v", removed, len(hits), err)
			}
		}
		require.Equal(b, n, index.Len())
	})
}
