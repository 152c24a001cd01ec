package peers

import (
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/puzpuzpuz/xsync/v4"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/counter"
)

// One number has no key, and so is outside the harness's contract.
func BenchmarkCounter(b *testing.B) {
	b.Run("impl=gathuni", func(b *testing.B) {
		c := new(counter.Striped)
		b.ReportAllocs()
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				c.Inc()
			}
		})
		require.EqualValues(b, b.N, c.Value())
	})
	b.Run("impl=xsync", func(b *testing.B) {
		c := xsync.NewCounter()
		b.ReportAllocs()
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				c.Inc()
			}
		})
		require.EqualValues(b, b.N, c.Value())
	})
}

// counterStripes is an xsync.Map of the peer's striped counters.
type counterStripes struct {
	counts *xsync.Map[string, *xsync.Counter]
}

func (c counterStripes) Add(key string, delta int64) {
	n, ok := c.counts.Load(key)
	if !ok {
		n, _ = c.counts.LoadOrStore(key, xsync.NewCounter())
	}
	n.Add(delta)
}

func (c counterStripes) Count(key string) int64 {
	if n, ok := c.counts.Load(key); ok {
		return n.Value()
	}
	return 0
}

// counterWords is an xsync.Map of plain atomic words.
type counterWords struct {
	counts *xsync.Map[string, *atomic.Int64]
}

func (c counterWords) Add(key string, delta int64) {
	n, ok := c.counts.Load(key)
	if !ok {
		n, _ = c.counts.LoadOrStore(key, new(atomic.Int64))
	}
	n.Add(delta)
}

func (c counterWords) Count(key string) int64 {
	if n, ok := c.counts.Load(key); ok {
		return n.Load()
	}
	return 0
}

func BenchmarkKeyedCounter(b *testing.B) {
	harness.Bench(b,
		harness.ForCounter("xsync", func() counterStripes {
			return counterStripes{xsync.NewMap[string, *xsync.Counter]()}
		}).Only("goroutines=2"), // stripes gain nothing on one
		harness.ForCounter("xsync-atomic", func() counterWords {
			return counterWords{xsync.NewMap[string, *atomic.Int64]()}
		}),
	)
}

func BenchmarkGrowthCounter(b *testing.B) {
	scaleUp(b, "counter-new-keys", 20_000, func(b *testing.B, n int) func() {
		return func() {
			ctx := b.Context()
			c, err := counter.New(counter.NewMemorySink(), nil)
			scaleCheck(b, err)
			for i := range n {
				scaleCheck(b, c.Add(ctx, strconv.Itoa(i), 1))
			}
			scaleCheck(b, c.Flush(ctx))
			count, err := c.Count(ctx, strconv.Itoa(n-1))
			require.NoError(b, err)
			require.EqualValues(b, 1, count)
		}
	})
}
