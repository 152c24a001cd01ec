package redisstore_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

var (
	banani     = geo.Point{Lat: 23.7937, Lng: 90.4043} // in wh0r35
	chattogram = geo.Point{Lat: 22.3569, Lng: 91.7832}
	allDrivers = geo.Query[uint64]{Center: banani, Meters: math.Inf(1), K: math.MaxInt}
)

func openGeo(tb testing.TB, store *redisstore.Store, opts *redisstore.GeoOptions) *redisstore.Geo[uint64] {
	tb.Helper()
	g, err := redisstore.NewGeo[uint64](store, "drivers", opts)
	require.NoError(tb, err)
	return g
}

func findDrivers(tb testing.TB, g geo.Store[uint64], q geo.Query[uint64]) []geo.Hit[uint64] {
	tb.Helper()
	hits, err := g.Search(tb.Context(), nil, q)
	require.NoError(tb, err)
	return hits
}

func nearBanani(rng *rand.Rand, degrees float64) geo.Point {
	return geo.Point{Lat: banani.Lat + (2*rng.Float64()-1)*degrees, Lng: banani.Lng + (2*rng.Float64()-1)*degrees}
}

// geoEntries counts the entries in the cells that match a pattern.
func geoEntries(t *testing.T, b backend, cells string) int {
	t.Helper()
	return geoMembers(t, b, cells, "points")
}

// geoLastingEntries counts the entries that are not scheduled for deletion.
func geoLastingEntries(t *testing.T, b backend, cells string) int {
	t.Helper()
	return geoMembers(t, b, cells, "points") - geoMembers(t, b, cells, "ends")
}

func geoMembers(t *testing.T, b backend, cells, set string) (n int) {
	t.Helper()
	found, err := b.keys("v1:{geo:" + cells + "}:drivers:" + set)
	require.NoError(t, err)
	for _, keys := range found {
		for _, key := range keys {
			count, err := b.client.ZCard(t.Context(), key).Result()
			require.NoError(t, err)
			n += int(count)
		}
	}
	return n
}

// onCommand is a client hook that sees each command's arguments first, and can refuse it.
type onCommand func(args []any) error

func (h onCommand) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h onCommand) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if err := h(cmd.Args()); err != nil {
			cmd.SetErr(err)
			return err
		}
		return next(ctx, cmd)
	}
}

func (h onCommand) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		for _, cmd := range cmds {
			if err := h(cmd.Args()); err != nil {
				return err
			}
		}
		return next(ctx, cmds)
	}
}

func hookedGeo(t *testing.T, b backend, hook onCommand) *redisstore.Geo[uint64] {
	client := b.connect(nil)
	t.Cleanup(func() { _ = client.Close() })
	client.AddHook(hook)
	return openGeo(t, b.storeOn(t, client), nil)
}

func TestGeoStore(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		for name, cells := range map[string][]string{"regions": nil, "split": {"wh0r35", "s000", "zzzz", "8000"}} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				storetest.GeoStore(t, func(t *testing.T, opts geo.Options) geo.Store[uint64] {
					g := openGeo(t, b.fresh(t).store, &redisstore.GeoOptions{TTL: opts.TTL, RememberRemovals: opts.RememberRemovals})
					for _, cell := range cells {
						require.NoError(t, g.Split(t.Context(), cell))
					}
					return g
				})
			})
		}
	})
}

func TestGeoIDsAndSettings(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		type plate string
		ctx, now := t.Context(), time.Now()
		plates, err := redisstore.NewGeo[plate](b.store, "{a}:b", nil)
		require.NoError(t, err)
		want := []plate{"", "{x}", "a:b", "a%3Ab", "\x00\xff\r\n", "ঢাকা", plate(strings.Repeat("x", redisstore.MaxGeoTextBytes))}
		for _, id := range want {
			require.NoError(t, plates.Set(ctx, id, banani, now))
		}
		hits, err := plates.Search(ctx, nil, geo.Query[plate]{Center: banani, Meters: 1, K: 10})
		require.NoError(t, err)
		var got []plate
		for _, h := range hits {
			got = append(got, h.ID)
		}
		assert.ElementsMatch(t, want, got)
		assert.ErrorIs(t, plates.Set(ctx, want[6]+"x", banani, now), geo.ErrInvalid)

		numbers, err := redisstore.NewGeo[int64](b.store, "numbers", nil)
		require.NoError(t, err)
		require.NoError(t, numbers.Set(ctx, math.MinInt64, banani, now))
		signed, err := numbers.Search(ctx, nil, geo.Query[int64]{Center: banani, Meters: 1, K: 10})
		require.NoError(t, err)
		assert.Equal(t, []geo.Hit[int64]{{ID: math.MinInt64, Point: banani}}, signed)

		mistyped, err := redisstore.NewGeo[int64](b.store, "{a}:b", nil)
		require.NoError(t, err)
		_, err = mistyped.Search(ctx, nil, geo.Query[int64]{Center: banani, Meters: 1, K: 10})
		assert.ErrorContains(t, err, "ids of another type")

		for _, cell := range []string{"", "wh0", "wh0a", "wh0r35bb"} {
			assert.ErrorIs(t, numbers.Split(ctx, cell), redisstore.ErrInvalid)
		}
		_, err = redisstore.NewGeo[int](b.store, "", nil)
		assert.ErrorIs(t, err, redisstore.ErrInvalid)
		_, err = redisstore.NewGeo[int](b.store, "a", &redisstore.GeoOptions{TTL: -1})
		assert.ErrorIs(t, err, redisstore.ErrInvalid)
	})
}

func TestGeoSearchInACrowdStaysSmall(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		var widest float64
		var records int
		g := hookedGeo(t, b, func(args []any) error {
			switch args[0] {
			case "geosearch":
				widest = max(widest, args[6].(float64))
			case "evalsha_ro": // which ends with three radii, and reads the records itself
				widest = max(widest, args[len(args)-3].(float64))
			case "mget":
				records += len(args) - 1
			}
			return nil
		})
		twin, rng, now := geotest.NewScan(), rand.New(rand.NewPCG(1, 1)), time.Now()
		for id := range uint64(300) {
			p := nearBanani(rng, 0.003)
			require.NoError(t, g.Set(t.Context(), id, p, now))
			require.NoError(t, twin.Set(id, p, now))
		}
		q := geo.Query[uint64]{Center: banani, Meters: 2000, K: 10}
		require.NoError(t, twin.Check(q, findDrivers(t, g, q)))
		assert.InDelta(t, 125, widest, 2)
		assert.LessOrEqual(t, records, 10)

		widest = 0
		hits := findDrivers(t, g, q)
		require.NoError(t, twin.Check(q, hits))
		assert.InDelta(t, 1.4*hits[9].Meters, widest, 3, "the first search showed how far to look")

		for id := range uint64(295) {
			noError(g.Remove(t.Context(), id, now))(t)
		}
		assert.Len(t, findDrivers(t, g, q), 5, "the crowd has gone")
	})
}

func TestGeoFreesSilentDrivers(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		g, ctx := openGeo(t, b.store, &redisstore.GeoOptions{TTL: time.Hour}), t.Context()
		require.NoError(t, g.Set(ctx, 100, banani, time.Now()))
		fading := time.Now().Add(300*time.Millisecond - time.Hour)
		for id := range uint64(20) {
			require.NoError(t, g.Set(ctx, id, []geo.Point{banani, chattogram}[id%2], fading))
		}
		time.Sleep(time.Until(fading.Add(time.Hour + 50*time.Millisecond)))
		require.NoError(t, g.Set(ctx, 101, banani, time.Now()))
		assert.Equal(t, 2, geoEntries(t, b, "*"), "a ping sweeps its cell, and an idle cell expires whole")
		records, err := b.keys("v1:{geo-id:?}:*")
		require.NoError(t, err)
		assert.Empty(t, records)
	})
}

func TestGeoSplitUnderLoad(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		const still, movers = 40, 40
		reader, ctx, start := openGeo(t, b.store, nil), t.Context(), time.Now()
		rng, homes := rand.New(rand.NewPCG(2, 2)), make([]geo.Point, still+movers)
		for id := range homes {
			homes[id] = nearBanani(rng, 0.01)
			require.NoError(t, reader.Set(ctx, uint64(id), homes[id], start))
		}
		var wg sync.WaitGroup
		defer wg.Wait()
		wg.Go(func() {
			writer, splitter := openGeo(t, b.store, nil), openGeo(t, b.store, nil)
			for round, cell := range []string{"wh0r", "WH0R3", "wh0r35", "wh0r35"} {
				for id := still; id < len(homes); id++ {
					if id == still+movers/2 {
						assert.NoError(t, splitter.Split(ctx, cell))
					}
					assert.NoError(t, writer.Set(ctx, uint64(id), homes[id], start.Add(time.Duration(round+1)*time.Second)))
				}
			}
		})
		q := geo.Query[uint64]{Center: banani, Meters: 2000, K: math.MaxInt}
		for range 30 {
			require.Len(t, findDrivers(t, reader, q), len(homes))
		}
		wg.Wait()
		for id, p := range homes {
			require.NoError(t, reader.Set(ctx, uint64(id), p, start.Add(10*time.Second)))
		}
		assert.Zero(t, geoLastingEntries(t, b, "wh0r"), "one round of pings drains the region")
		assert.Equal(t, len(homes), geoLastingEntries(t, b, "*"))
		assert.Len(t, findDrivers(t, openGeo(t, b.store, nil), q), len(homes))
		if _, ok := b.client.(*redis.ClusterClient); ok {
			nodes, err := b.keys("*:points")
			require.NoError(t, err)
			assert.Greater(t, len(nodes), 1)
		}
	})
}

func TestGeoReadsFromReplicas(t *testing.T) {
	b := clusterBackend(t, servers.StartRedisCluster(t, 1).Addrs())
	replicas := redis.NewClusterClient(&redis.ClusterOptions{Addrs: b.client.(*redis.ClusterClient).Options().Addrs, ReadOnly: true})
	defer replicas.Close()
	g := openGeo(t, b.store, &redisstore.GeoOptions{Replicas: replicas})
	require.NoError(t, g.Set(t.Context(), 1, banani, time.Now()))
	require.Eventually(t, func() bool {
		// A replica is offered to clients only once the cluster has seen it take a write.
		replicas.ReloadState(t.Context())
		if hits, _ := g.Search(t.Context(), nil, geo.Query[uint64]{Center: banani, Meters: 10, K: 1}); len(hits) != 1 {
			return false
		}
		var served atomic.Bool
		err := replicas.ForEachSlave(t.Context(), func(ctx context.Context, node *redis.Client) error {
			stats, err := node.Info(ctx, "commandstats").Result()
			served.CompareAndSwap(false, strings.Contains(stats, "cmdstat_geosearch"))
			return err
		})
		return err == nil && served.Load()
	}, 30*time.Second, 50*time.Millisecond)
}

// The pings come out of order and some share a time. Every eighth bus is replayed.
func TestGeoReplaysAustinBuses(t *testing.T) {
	rows := publicdata.CSV(t, "points/austin-bus-gps-2015-03-07.csv.gz")
	eachBackend(t, func(t *testing.T, b backend) {
		g, twin, replayed := openGeo(t, b.store, nil), geotest.NewScan(), 0
		for _, row := range rows {
			id, err := strconv.ParseUint(row["vehicle_id"], 10, 64)
			require.NoError(t, err)
			if id%8 != 0 {
				continue
			}
			var p geo.Point
			_, err = fmt.Sscan(row["latitude"]+" "+row["longitude"], &p.Lat, &p.Lng)
			require.NoError(t, err)
			at, err := time.Parse(time.RFC3339, row["timestamp"])
			require.NoError(t, err)
			require.ErrorIs(t, g.Set(t.Context(), id, p, at), twin.Set(id, p, at))
			if replayed++; replayed == 1000 {
				require.NoError(t, g.Split(t.Context(), "9v6kp"))
			}
			if replayed%50 == 0 {
				q := geo.Query[uint64]{Center: p, Meters: 10_000, K: 5}
				require.NoError(t, twin.Check(q, findDrivers(t, g, q)))
			}
		}
		require.Greater(t, replayed, 1000)
		require.NoError(t, twin.Check(allDrivers, findDrivers(t, g, allDrivers)))
		assert.Equal(t, twin.Len(), geoLastingEntries(t, b, "*"))
	})
}
