package redisstore_test

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

// geoRoundTrips is a client hook that counts commands and pipelines. On a cluster, a
// pipeline goes to its nodes at the same time and counts once.
type geoRoundTrips struct{ atomic.Int64 }

func (*geoRoundTrips) DialHook(next redis.DialHook) redis.DialHook { return next }

func (c *geoRoundTrips) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		c.Add(1)
		return next(ctx, cmd)
	}
}

func (c *geoRoundTrips) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		c.Add(1)
		return next(ctx, cmds)
	}
}

// One driver in a hundred has a car, and the filter has to ask Redis which.
func TestGeoSelectiveSearchTakesFewRoundTrips(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, rng := t.Context(), rand.New(rand.NewPCG(1, 2))
		client := b.connect(nil)
		t.Cleanup(func() { _ = client.Close() })
		var roundTrips geoRoundTrips
		client.AddHook(&roundTrips)
		g, cars := openGeo(t, b.storeOn(t, client), nil), b.prefix+":cars"
		for id := range uint64(1500) {
			p := geo.Point{Lat: banani.Lat + (rng.Float64()-0.5)/25, Lng: banani.Lng + (rng.Float64()-0.5)/25}
			require.NoError(t, g.Set(ctx, id, p, time.Now()))
			if id%100 == 0 {
				require.NoError(t, client.SAdd(ctx, cars, id).Err())
			}
		}

		q := geo.Query[uint64]{Center: banani, Meters: 5000, K: 10}
		q.Filter = func(id uint64) bool { return client.SIsMember(ctx, cars, id).Val() }
		roundTrips.Store(0)
		want := findDrivers(t, openGeo(t, b.storeOn(t, client), nil), q)
		oneByOne := roundTrips.Swap(0)

		q.Filter = nil
		q.FilterBatch = func(ctx context.Context, ids []uint64) ([]bool, error) {
			members := make([]any, len(ids))
			for i, id := range ids {
				members[i] = id
			}
			return client.SMIsMember(ctx, cars, members...).Result()
		}
		require.Equal(t, want, findDrivers(t, g, q))
		require.Len(t, want, 10)
		t.Logf("%d round trips with Filter, and %d with FilterBatch", oneByOne, roundTrips.Load())
		require.LessOrEqual(t, roundTrips.Load(), int64(15))
	})
}
