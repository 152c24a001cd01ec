package main

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/timeline"
)

type redisFacts struct {
	PingTime time.Time
	Keys     []redisKey
}

type redisKey struct {
	Name string // without the prefix
	TTL  time.Duration
	Dump []byte
}

func writeRedisNode() {
	client := redis.NewClient(must(redis.ParseURL(os.Getenv("GATHUNI_REDIS"))))
	facts := redisFacts{PingTime: writeRedis(client), Keys: takeKeys(client)}
	saveJSON("redis-node.json", facts)
}

func writeRedisCluster() {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: strings.Split(os.Getenv("GATHUNI_REDIS_CLUSTER"), ",")})
	facts := redisFacts{PingTime: writeRedis(client)}
	var mu sync.Mutex
	check(client.ForEachMaster(ctx, func(_ context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		facts.Keys = append(facts.Keys, takeKeys(node)...)
		return nil
	}))
	saveJSON("redis-cluster.json", facts)
}

// takeKeys dumps and deletes the keys that the writer made on one server.
func takeKeys(node *redis.Client) (keys []redisKey) {
	for _, name := range slices.Sorted(slices.Values(must(node.Keys(ctx, scratchName+":*").Result()))) {
		keys = append(keys, redisKey{
			Name: strings.TrimPrefix(name, scratchName),
			TTL:  max(must(node.PTTL(ctx, name).Result()), 0),
			Dump: must(node.Dump(ctx, name).Bytes()),
		})
		check(node.Del(ctx, name).Err())
	}
	return keys
}

func writeRedis(client redis.UniversalClient) (pingTime time.Time) {
	store := must(redisstore.New(client, &redisstore.Options{Prefix: scratchName}))

	// Half of the adds are sealed by a flush that never finished, and half are open.
	counters := must(store.Counters("views", &redisstore.CountersOptions{Shards: 3}))
	for i := range 20 {
		check(counters.Add(ctx, "video:{1}", 2))
		if i == 9 {
			check(counters.Seal(ctx))
		}
	}

	feed := must(timeline.New(timeline.NewMemoryPosts(), timeline.NewMemoryFollows(), must(store.Timelines(nil)), nil))
	check(feed.Follow(ctx, 1, 2))
	must(feed.Post(ctx, 2, 101))
	must(feed.Home(ctx, 1, timeline.Query{}))
	must(feed.User(ctx, 2, timeline.Query{}))
	must(feed.Post(ctx, 2, 102))

	// With a period of a century, what is spent is still spent whenever the tests run.
	for _, algorithm := range []ratelimit.Algorithm{ratelimit.TokenBucket, ratelimit.SlidingWindow, ratelimit.FixedWindow} {
		options := &ratelimit.Options{Name: "api", Algorithm: algorithm, Store: must(store.Limits(nil))}
		limiter := must(ratelimit.New(ratelimit.Limit{Count: 4, Per: ratelimit.MaxPer}, options))
		must(limiter.AllowN(ctx, "trisha", 3))
	}

	must(must(store.Leases("drivers")).Acquire(ctx, 7, "old token", time.Hour))

	pingTime = time.Now().Truncate(time.Millisecond)
	drivers := must(redisstore.NewGeo[string](store, "drivers", &redisstore.GeoOptions{RememberRemovals: time.Hour}))
	check(drivers.Set(ctx, "jamal", banani, pingTime))
	check(drivers.Split(ctx, "wh0r"))
	check(drivers.Set(ctx, "rafiq", gulshan, pingTime))
	check(drivers.Set(ctx, "far away", geo.Point{Lat: 22.3569, Lng: 91.7832}, pingTime))
	check(drivers.Set(ctx, "offline", banani, pingTime.Add(-time.Second)))
	must(drivers.Remove(ctx, "offline", pingTime))
	return pingTime
}
