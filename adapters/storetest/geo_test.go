package storetest_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
)

func TestGeoStore(t *testing.T) {
	t.Run("memory/Index", func(t *testing.T) {
		storetest.GeoStore(t, func(t *testing.T, opts geo.Options) geo.Store[uint64] {
			index, err := geo.NewIndex[uint64](&opts)
			require.NoError(t, err)
			return index.Store()
		})
	})
	t.Run("memory/Quadtree", func(t *testing.T) {
		storetest.GeoStore(t, func(t *testing.T, opts geo.Options) geo.Store[uint64] {
			tree, err := quadtree.New[uint64](&quadtree.Options{TTL: opts.TTL, RememberRemovals: opts.RememberRemovals})
			require.NoError(t, err)
			return tree.Store()
		})
	})
}

func TestGeoIDs(t *testing.T) {
	index, err := geo.NewIndex[uuid.UUID](nil)
	require.NoError(t, err)
	storetest.GeoIDs(t, index.Store(), uuid.Nil, uuid.New(), uuid.Max)
	tree, err := quadtree.New[uuid.UUID](nil)
	require.NoError(t, err)
	storetest.GeoIDs(t, tree.Store(), uuid.Nil, uuid.New(), uuid.Max)
}

func TestFilterBatchInMemory(t *testing.T) {
	const points = 5 * geo.MaxFilterBatch
	index, err := geo.NewIndex[int](nil)
	require.NoError(t, err)
	tree, err := quadtree.New[int](nil)
	require.NoError(t, err)
	largest, asked := 0, 0
	q := geo.Query[int]{Meters: math.Inf(1), K: 1, FilterBatch: func(_ context.Context, ids []int) ([]bool, error) {
		largest = max(largest, len(ids))
		asked += len(ids)
		return make([]bool, len(ids)), nil
	}}
	for _, ix := range []geo.LocalIndex[int]{index, tree} {
		for id := range points {
			require.NoError(t, ix.Set(id, geo.Point{Lat: float64(id) / 1e4}, time.Now()))
		}
		_, err := ix.Search(nil, q)
		require.ErrorIs(t, err, geo.ErrInvalid, "a search with no context must not ignore the filter")

		largest, asked = 0, 0
		hits, err := geo.AsStore(ix).Search(t.Context(), nil, q)
		require.NoError(t, err)
		require.Empty(t, hits)
		require.Equal(t, geo.MaxFilterBatch, largest)
		require.Equal(t, points, asked)
	}
}
