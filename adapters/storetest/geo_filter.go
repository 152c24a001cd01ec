package storetest

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
)

// These cases cover [geo.Query.FilterBatch].

func (c geoCase) filterBatchAgreesWithScan() {
	for id := range uint64(400) {
		require.NoError(c.t, c.set(id, c.nearBanani(c.rng, 0.02), c.start))
	}
	for range 40 {
		q := geoQuery{
			Center: c.nearBanani(c.rng, 0.02),
			Meters: []float64{300, 2000, math.Inf(1)}[c.rng.IntN(3)],
			K:      []int{1, 10, 100, math.MaxInt}[c.rng.IntN(4)],
		}
		keepEvery := []uint64{1, 3, 50, 1000}[c.rng.IntN(4)]
		passesFilter := func(id uint64) bool { return id%7 != 0 }
		passesBatch := func(id uint64) bool { return id%keepEvery == 0 }
		inBatches := geotest.InBatches(c.t, func(id uint64) bool {
			require.True(c.t, passesFilter(id), "Filter comes first")
			return passesBatch(id)
		})

		calls := 0
		q.Filter = passesFilter
		q.FilterBatch = func(ctx context.Context, ids []uint64) ([]bool, error) {
			calls++
			return inBatches(ctx, ids)
		}
		earlier := geo.Hit[uint64]{ID: 1000, Meters: math.Inf(1)}
		hits, err := c.store.Search(c.t.Context(), []geo.Hit[uint64]{earlier}, q)
		require.NoError(c.t, err)
		require.Equal(c.t, earlier, hits[0])
		require.LessOrEqual(c.t, calls, 10, "the ids come in batches")

		q.Filter = func(id uint64) bool { return passesFilter(id) && passesBatch(id) }
		require.NoError(c.t, c.twin.Check(q, hits[1:]))
	}
}

func (c geoCase) filterBatchFails() {
	for id := range uint64(100) {
		require.NoError(c.t, c.set(id, c.nearBanani(c.rng, 0.001), c.start))
	}
	search := func(ctx context.Context, filter func(context.Context, []uint64) ([]bool, error)) error {
		dst := []geo.Hit[uint64]{{ID: 1000}}
		hits, err := c.store.Search(ctx, dst, geoQuery{Center: geoBanani, Meters: 1000, K: 5, FilterBatch: filter})
		require.Equal(c.t, dst, hits)
		return err
	}

	errDown := errors.New("down")
	require.ErrorIs(c.t, search(c.t.Context(), func(_ context.Context, ids []uint64) ([]bool, error) {
		return slices.Repeat([]bool{true}, len(ids)), errDown
	}), errDown)

	for _, extra := range []int{-1, 1} {
		require.ErrorIs(c.t, search(c.t.Context(), func(_ context.Context, ids []uint64) ([]bool, error) {
			return make([]bool, len(ids)+extra), nil
		}), geo.ErrInvalid)
	}

	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	require.ErrorIs(c.t, search(ctx, func(ctx context.Context, ids []uint64) ([]bool, error) {
		require.NoError(c.t, ctx.Err(), "no call follows the end of the context")
		cancel()
		require.Error(c.t, ctx.Err(), "the filter gets the search's context")
		return make([]bool, len(ids)), nil
	}), context.Canceled)
}

// The filter moves each id that it sees, which would deadlock under a lock of the store's.
func (c geoCase) filterBatchMayCallTheStore() {
	for id := range uint64(100) {
		require.NoError(c.t, c.set(id, c.nearBanani(c.rng, 0.01), c.start))
	}
	q := geoQuery{Center: geoBanani, Meters: 5000, K: 10}
	q.FilterBatch = geotest.InBatches(c.t, func(id uint64) bool {
		require.NoError(c.t, c.set(id, c.nearBanani(c.rng, 0.01), c.at(1)))
		return id%10 == 0
	})
	hits, err := c.store.Search(c.t.Context(), nil, q)
	require.NoError(c.t, err)
	require.ElementsMatch(c.t, []uint64{0, 10, 20, 30, 40, 50, 60, 70, 80, 90}, geoHitIDs(hits))
}
