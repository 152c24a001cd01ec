package peers

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/geo"
)

// A redisCity is a fleet, loaded into an index.
type redisCity struct {
	index           *redisstore.Geo[int]
	drivers         []geo.Point
	moved           []geo.Point // where each driver is one ping later
	riders          []geo.Point
	start           time.Time
	pings, searches int
}

// newRedisCity loads n clustered drivers, or puts them and the riders on one spot.
func newRedisCity(b *testing.B, store *redisstore.Store, n int, oneSpot bool) *redisCity {
	fleet, err := workload.NewFleet(1, n)
	require.NoError(b, err)
	c := &redisCity{start: time.Now().Add(-time.Hour)}
	c.index, err = redisstore.NewGeo[int](store, "drivers", nil)
	require.NoError(b, err)
	for i := range n {
		c.drivers, c.riders = append(c.drivers, fleet.Point(i)), append(c.riders, fleet.Rider())
		c.moved = append(c.moved, fleet.Move(i))
		if oneSpot {
			c.drivers[i], c.moved[i], c.riders[i] = c.drivers[0], c.drivers[0], c.drivers[0]
		}
	}
	redisShare(b, n, func(i int) error { return c.index.Set(b.Context(), i, c.drivers[i], c.start) })
	return c
}

func (c *redisCity) nearest(b *testing.B, dst []geo.Hit[int], rider geo.Point) []geo.Hit[int] {
	hits, err := c.index.Search(b.Context(), dst[:0], geo.Query[int]{Center: rider, Meters: 2000, K: 10})
	require.NoError(b, err)
	return hits
}

func (c *redisCity) search(b *testing.B) {
	b.ReportAllocs()
	var hits []geo.Hit[int]
	for ; b.Loop(); c.searches++ { // a repeated run goes on to new riders
		hits = c.nearest(b, hits, c.riders[c.searches%len(c.riders)])
	}
}

// ping moves the drivers in turn, there and back.
func (c *redisCity) ping(b *testing.B) {
	b.ReportAllocs()
	n := len(c.drivers)
	redisShare(b, b.N, func(i int) error {
		id, round := (c.pings+i)%n, (c.pings+i)/n+1
		to := [2][]geo.Point{c.drivers, c.moved}[round%2][id]
		err := c.index.Set(b.Context(), id, to, c.start.Add(time.Duration(round)*time.Millisecond))
		if errors.Is(err, geo.ErrStale) { // a caller was overtaken by a whole round
			return nil
		}
		return err
	})
	c.pings += b.N
}

// One op is one caller's search for the nearest 10 of 100,000 drivers within 2 km.
func BenchmarkRedisNearest(b *testing.B) {
	client, store := redisStart(b)
	city := newRedisCity(b, store, redisSize(100_000), false)
	places := make([]*redis.GeoLocation, len(city.drivers))
	for i, p := range city.drivers {
		places[i] = &redis.GeoLocation{Name: strconv.Itoa(i), Latitude: p.Lat, Longitude: p.Lng}
	}
	require.NoError(b, client.GeoAdd(b.Context(), "plain", places...).Err())
	plain := func(b *testing.B, rider geo.Point) []string {
		ids, err := client.GeoSearch(b.Context(), "plain", &redis.GeoSearchQuery{
			Latitude: rider.Lat, Longitude: rider.Lng, Radius: 2, RadiusUnit: "km", Sort: "ASC", Count: 10,
		}).Result()
		require.NoError(b, err)
		return ids
	}

	// Redis rounds positions, so it may swap drivers who are almost equally far.
	for _, rider := range city.riders[len(city.riders)-100:] {
		hits, ids := city.nearest(b, nil, rider), plain(b, rider)
		require.Len(b, hits, len(ids))
		for i, text := range ids {
			id, err := strconv.Atoi(text)
			require.NoError(b, err)
			require.InDelta(b, geo.Distance(rider, city.drivers[id]), hits[i].Meters, 1)
		}
	}

	b.Run("impl=gathuni", city.search)
	i := 0
	b.Run("impl=geosearch", func(b *testing.B) {
		b.ReportAllocs()
		for ; b.Loop(); i++ {
			plain(b, city.riders[i%len(city.riders)])
		}
	})
}

// One op is one ping, from any of 64 callers, that moves one of 20,000 drivers.
func BenchmarkRedisPing(b *testing.B) {
	_, store := redisStart(b)
	b.Run("impl=gathuni", newRedisCity(b, store, redisSize(20_000), false).ping)
}

// One op is one search or ping, among 3,000 drivers and then 30,000.
func BenchmarkGrowthRedisGeo(b *testing.B) {
	for _, shape := range []string{"crowd", "one-spot"} {
		cities := map[int]*redisCity{}
		for _, times := range []int{1, 10} {
			_, store := redisStart(b)
			cities[times] = newRedisCity(b, store, times*redisSize(3000), shape == "one-spot")
		}
		b.Run("work="+shape+"-search/size=1x", cities[1].search)
		b.Run("work="+shape+"-search/size=10x", cities[10].search)
		b.Run("work="+shape+"-ping/size=1x", cities[1].ping)
		b.Run("work="+shape+"-ping/size=10x", cities[10].ping)
	}
}
