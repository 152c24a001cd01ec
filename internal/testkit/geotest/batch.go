package geotest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

// InBatches returns keep as the FilterBatch of one search. It fails t if a batch is empty
// or too large, or if an id comes twice.
func InBatches(t *testing.T, keep func(uint64) bool) func(context.Context, []uint64) ([]bool, error) {
	asked := map[uint64]bool{}
	return func(_ context.Context, ids []uint64) ([]bool, error) {
		require.NotEmpty(t, ids)
		require.LessOrEqual(t, len(ids), geo.MaxFilterBatch)
		answers := make([]bool, len(ids))
		for i, id := range ids {
			require.False(t, asked[id], "asked about %d twice", id)
			asked[id] = true
			answers[i] = keep(id)
		}
		return answers, nil
	}
}
