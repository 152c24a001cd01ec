package peers

import (
	"fmt"
	"runtime"
	"testing"
)

// scaleSize returns a full size, or a hundredth of it under -short.
func scaleSize(n int) int {
	if testing.Short() {
		return max(1, n/100)
	}
	return n
}

// scaleUp runs a job of n items, and then of ten times as many. prepare is not
// timed. Jobs run whole and are reported by the item, so that equal figures mean
// linear growth.
func scaleUp(b *testing.B, work string, n int, prepare func(b *testing.B, n int) (job func())) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprintf("work=%s/size=%dx", work, times), func(b *testing.B) {
			n := times * scaleSize(n)
			job := prepare(b, n)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				job()
			}
			runtime.ReadMemStats(&after)
			items := float64(b.N) * float64(n)
			b.ReportAllocs()
			b.ReportMetric(float64(b.Elapsed())/items, "ns/op")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/items, "B/op")
			b.ReportMetric(float64(after.Mallocs-before.Mallocs)/items, "allocs/op")
		})
	}
}

// scaleCheck fails on an error. Unlike require, it is cheap enough for a timed loop.
func scaleCheck(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}
