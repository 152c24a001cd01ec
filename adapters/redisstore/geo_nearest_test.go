package redisstore_test

import (
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestGeoNearestTakesOneRoundTripOnANode(t *testing.T) {
	b, ctx, now := nodeBackend(t, servers.Redis(t)), t.Context(), time.Now()
	var roundTrips geoRoundTrips
	b.client.AddHook(&roundTrips)
	g, twin, rng := openGeo(t, b.store, nil), geotest.NewScan(), rand.New(rand.NewPCG(1, 3))
	set := func(id uint64, p geo.Point) {
		require.NoError(t, g.Set(ctx, id, p, now))
		require.NoError(t, twin.Set(id, p, now))
	}
	// They stand on both sides of a region's edge, too thinly for a first circle of 125 m.
	edge := geo.Point{Lat: 23.8, Lng: 90.3515625}
	around := func(degrees float64) geo.Point {
		return geo.Point{Lat: edge.Lat + (rng.Float64()-0.5)*degrees, Lng: edge.Lng + (rng.Float64()-0.5)*degrees}
	}
	for id := range uint64(100) {
		set(id, around(0.01))
	}
	q := geo.Query[uint64]{Center: banani, Meters: 2000, K: 10}
	findDrivers(t, g, q) // loads the script
	roundTrips.Store(0)
	for range 20 {
		q.Center = around(0.004)
		require.NoError(t, twin.Check(q, findDrivers(t, g, q)))
	}
	assert.EqualValues(t, 20, roundTrips.Load())

	// The script leaves a crowd to the usual search, which finds the nearest of them too.
	for id := range uint64(600) {
		set(100+id, geo.Point{Lat: edge.Lat, Lng: edge.Lng + 1e-4 - float64(id)*1e-7})
	}
	q.Center = edge
	require.NoError(t, twin.Check(q, findDrivers(t, g, q)))
}

func TestGeoReadsFromTheReplicaOfANode(t *testing.T) {
	primary, ctx := servers.StartRedis(t).Addr, t.Context()
	b := nodeBackend(t, "redis://"+primary)
	require.NoError(t, b.client.ConfigSet(ctx, "repl-diskless-sync-delay", "0").Err())
	replica := redis.NewClient(&redis.Options{Addr: servers.StartRedis(t).Addr})
	defer replica.Close()
	host, port, err := net.SplitHostPort(primary)
	require.NoError(t, err)
	require.NoError(t, replica.Do(ctx, "replicaof", host, port).Err())

	g := openGeo(t, b.store, &redisstore.GeoOptions{Replicas: replica})
	require.NoError(t, g.Set(ctx, 1, banani, time.Now()))
	require.Eventually(t, func() bool {
		hits, _ := g.Search(ctx, nil, geo.Query[uint64]{Center: banani, Meters: 10, K: 1})
		return len(hits) == 1
	}, 30*time.Second, 20*time.Millisecond)
	assert.Contains(t, noError(replica.Info(ctx, "commandstats").Result())(t), "cmdstat_evalsha_ro")
}
