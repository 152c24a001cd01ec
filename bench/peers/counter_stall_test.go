package peers

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/counter"
)

// BenchmarkStallCounter reports the slowest add of a new key, first while the store grows
// to a million keys and then while those are flushed.
func BenchmarkStallCounter(b *testing.B) {
	ctx, n := b.Context(), scaleSize(1_000_000)
	var growing, flushing time.Duration
	for b.Loop() {
		store, err := counter.NewMemoryStore(&counter.MemoryStoreOptions{MaxKeys: 4 * n})
		require.NoError(b, err)
		c, err := counter.New(counter.NewMemorySink(), &counter.Options{Store: store})
		require.NoError(b, err)
		timedAdd := func(i int) time.Duration {
			key, start := strconv.Itoa(i), time.Now()
			scaleCheck(b, c.Add(ctx, key, 1))
			return time.Since(start)
		}
		for i := range n {
			growing = max(growing, timedAdd(i))
		}
		var flushed atomic.Bool
		go func() {
			err = c.Flush(ctx)
			flushed.Store(true)
		}()
		for i := n; !flushed.Load(); i++ {
			flushing = max(flushing, timedAdd(i))
			time.Sleep(20 * time.Microsecond)
		}
		require.NoError(b, err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*growing.Seconds(), "growing-ms")
	b.ReportMetric(1000*flushing.Seconds(), "flushing-ms")
}
