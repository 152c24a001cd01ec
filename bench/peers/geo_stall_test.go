package peers

import (
	"context"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
)

type stallIndex interface {
	geoRemover
	Run(ctx context.Context) error
	Within(dst []geo.Hit[uint64], p geo.Point, meters float64) ([]geo.Hit[uint64], error)
}

// BenchmarkStallQuadtree reports the slowest single call at each stage of a fleet's life.
func BenchmarkStallQuadtree(b *testing.B) {
	geoStalls(b, func(ttl time.Duration) (stallIndex, error) {
		// Run sweeps often if removals are soon forgotten.
		return quadtree.New[uint64](&quadtree.Options{TTL: ttl, RememberRemovals: time.Millisecond})
	})
}

// BenchmarkStallGeo is BenchmarkStallQuadtree for the nine-cell index.
func BenchmarkStallGeo(b *testing.B) {
	geoStalls(b, func(ttl time.Duration) (stallIndex, error) { return geo.NewIndex[uint64](&geo.Options{TTL: ttl}) })
}

func geoStalls(b *testing.B, open func(ttl time.Duration) (stallIndex, error)) {
	const ttl, lifetime = time.Hour, 3 * time.Second
	fleet, err := workload.NewFleet(1, scaleSize(200_000))
	require.NoError(b, err)
	n, worst := fleet.Len(), map[string]time.Duration{}
	timed := func(stage string, call func() error) {
		start := time.Now()
		err := call()
		worst[stage] = max(worst[stage], time.Since(start))
		scaleCheck(b, err)
	}

	for b.Loop() {
		index, err := open(ttl)
		require.NoError(b, err)
		expiry := time.Now().Add(lifetime)
		for i := range n {
			timed("adding", func() error { return index.Set(uint64(i), fleet.Point(i), expiry.Add(-ttl)) })
		}

		// ping sends one more driver all over town, while other work goes on.
		at := time.Now().Add(-ttl / 2)
		ping := func(stage string, d time.Duration, work func(context.Context) error) {
			ctx, cancel := context.WithTimeout(b.Context(), d)
			defer cancel()
			var wg sync.WaitGroup
			wg.Go(func() { err = work(ctx) })
			for ; ctx.Err() == nil; time.Sleep(20 * time.Microsecond) {
				at = at.Add(time.Millisecond)
				timed(stage, func() error { return index.Set(uint64(n), fleet.Rider(), at) })
			}
			wg.Wait()
			require.NoError(b, err)
		}
		hits := make([]geo.Hit[uint64], 0, n+1)
		ping("beside-search-for-all", 300*time.Millisecond, func(ctx context.Context) (err error) {
			for ctx.Err() == nil && err == nil {
				_, err = index.Within(hits, geo.Point{}, math.Inf(1))
			}
			return err
		})

		time.Sleep(time.Until(expiry) + 2*time.Millisecond)
		timed("len-after-expiry", func() error {
			require.Equal(b, 1, index.Len())
			return nil
		})
		timed("nearest-after-expiry", func() error {
			_, err := index.Nearest(hits, fleet.Rider(), 10, 2000)
			return err
		})
		timed("add-after-expiry", func() error { return index.Set(uint64(n+1), fleet.Rider(), time.Now()) })
		ping("beside-sweep", 1500*time.Millisecond, index.Run)

		index, err = open(0)
		require.NoError(b, err)
		for i := range n {
			timed("one-spot", func() error { return index.Set(uint64(i), fleet.Point(0), at) })
		}
		for i := range n {
			timed("one-spot", func() error { index.Remove(uint64(i), at); return nil })
		}
	}
	b.ReportMetric(0, "ns/op")
	for stage, d := range worst {
		b.ReportMetric(1000*d.Seconds(), stage+"-ms")
	}
}
