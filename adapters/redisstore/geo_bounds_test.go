package redisstore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/bounds"
)

func TestMaxGeoCellChars(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		g, ctx := openGeo(t, b.store, nil), t.Context()
		smallest, err := geo.Encode(banani, redisstore.MaxGeoCellChars)
		require.NoError(t, err)
		require.NoError(t, g.Split(ctx, smallest[:len(smallest)-1]))
		require.NoError(t, g.Set(ctx, 1, banani, time.Now()))
		require.EqualValues(t, 1, geoEntries(t, b, smallest))
		require.Len(t, findDrivers(t, g, geo.Query[uint64]{Center: banani, Meters: 100, K: 5}), 1)
		bounds.Text(t, "Split", redisstore.ErrInvalid, len(smallest)-1, func(cell string) error { return g.Split(ctx, cell) })
	})
}
