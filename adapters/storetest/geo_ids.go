package storetest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

// GeoIDs checks that an empty [geo.Store] keeps up to 1,000 different ids apart, and gives
// each back as it was. Use it for a type of id other than the one that [GeoStore] tries.
func GeoIDs[ID comparable](t *testing.T, store geo.Store[ID], ids ...ID) {
	t.Helper()
	require.NotEmpty(t, ids)
	ctx, now := t.Context(), time.Now()
	for i, id := range ids { // each is 11 m further than the last
		require.NoError(t, store.Set(ctx, id, geo.Point{Lat: geoBanani.Lat + float64(i)*1e-4, Lng: geoBanani.Lng}, now))
	}
	q := geo.Query[ID]{Center: geoBanani, Meters: 20_000, K: len(ids)}
	require.Equal(t, ids, geoHitIDs(call(store.Search(ctx, nil, q)).ok(t)))

	var filtered []ID
	q.FilterBatch = func(_ context.Context, batch []ID) ([]bool, error) {
		filtered = append(filtered, batch...)
		return slices.Repeat([]bool{true}, len(batch)), nil
	}
	require.Equal(t, ids, geoHitIDs(call(store.Search(ctx, nil, q)).ok(t)))
	require.ElementsMatch(t, ids, filtered)

	for _, id := range ids {
		call(store.Get(ctx, id)).ok(t)
		call(store.Remove(ctx, id, now.Add(time.Second))).is(t, true)
		call(store.Get(ctx, id)).fails(t, geo.ErrNotFound)
	}
}

func geoHitIDs[ID comparable](hits []geo.Hit[ID]) []ID {
	ids := make([]ID, len(hits))
	for i, hit := range hits {
		ids[i] = hit.ID
	}
	return ids
}
