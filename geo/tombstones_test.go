package geo

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMaxRemovals(t *testing.T) {
	ix, err := NewIndex[int](nil)
	require.NoError(t, err)
	require.Equal(t, MaxRemovals, ix.removed.capacity)

	const capacity = 50
	for _, removals := range []int{capacity, capacity + 1, 100 * capacity} {
		ts := newTombstones[int](capacity)
		for id := range removals {
			ts.add(id, 1, 2)
		}
		require.Len(t, ts.byID, capacity)
		require.Equal(t, capacity, ts.byExpiry.Len())
		for id := removals - capacity; id < removals; id++ {
			require.True(t, ts.blocks(id, 1, 1), "the newest are remembered")
		}
	}
}
