package dispatch_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

func TestMaxExamined(t *testing.T) {
	// Only the farthest driver can reach the pickup.
	for drivers, want := range map[int]int64{dispatch.MaxExamined: dispatch.MaxExamined, dispatch.MaxExamined + 1: 0} {
		inWorld(t, func(t *testing.T, w *world) {
			asked := 0
			w.eta = func(meters int) time.Duration {
				if asked++; meters < 200 {
					return -1
				}
				return time.Minute
			}
			w.park(append(slices.Repeat([]float64{100}, drivers-1), 300)...)
			w.node(nil).run().ask(1)
			require.Equal(t, want, w.offeredTo(1))
			require.Equal(t, dispatch.MaxExamined, asked)
		})
	}
}
