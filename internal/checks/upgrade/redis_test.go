package upgrade_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/released"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/timeline"
)

type redisFacts struct {
	PingTime time.Time
	Keys     []struct {
		Name string
		TTL  time.Duration
		Dump []byte
	}
}

func TestReleasedRedisNode(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		client := redis.NewClient(must(redis.ParseURL(servers.Redis(t)))(t))
		defer client.Close()
		prefix := servers.Prefix()
		defer func() { assert.NoError(t, deleteKeys(t.Context(), client, prefix)) }()
		testRedis(t, client, prefix, released.Facts[redisFacts](t, data, "redis-node"))
	})
}

func TestReleasedRedisCluster(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: servers.RedisCluster(t)})
		defer client.Close()
		prefix := servers.Prefix()
		defer func() {
			assert.NoError(t, client.ForEachMaster(t.Context(), func(ctx context.Context, node *redis.Client) error {
				return deleteKeys(ctx, node, prefix)
			}))
		}()
		testRedis(t, client, prefix, released.Facts[redisFacts](t, data, "redis-cluster"))
	})
}

func deleteKeys(ctx context.Context, node *redis.Client, prefix string) error {
	keys := node.Scan(ctx, 0, prefix+":*", 1000).Iterator()
	for key := range keys.Vals(ctx) {
		if err := node.Del(ctx, key).Err(); err != nil {
			return err
		}
	}
	return keys.Err()
}

func testRedis(t *testing.T, client redis.UniversalClient, prefix string, facts redisFacts) {
	ctx := t.Context()
	for _, key := range facts.Keys {
		require.NoError(t, client.Restore(ctx, prefix+key.Name, key.TTL, string(key.Dump)).Err())
	}
	store := must(redisstore.New(client, &redisstore.Options{Prefix: prefix}))(t)

	t.Run("counters", func(t *testing.T) {
		const key = "video:{1}"
		sink := counter.NewMemorySink()
		shards := must(store.Counters("views", &redisstore.CountersOptions{Shards: 3}))(t)
		views := must(counter.New(sink, &counter.Options{Store: shards}))(t)
		assert.EqualValues(t, 40, must(views.Count(ctx, key))(t))
		require.NoError(t, views.Add(ctx, key, 5))
		require.NoError(t, views.Add(ctx, key, -3))
		for range 2 {
			require.NoError(t, views.Flush(ctx))
			assert.EqualValues(t, 42, must(views.Count(ctx, key))(t))
		}
		assert.EqualValues(t, 42, must(must(counter.New(sink, nil))(t).Count(ctx, key))(t), "all of it is in the sink")
	})

	// A list that was built on another server is rebuilt, so it must not hide post 103.
	t.Run("timelines", func(t *testing.T) {
		posts, follows := timeline.NewMemoryPosts(), timeline.NewMemoryFollows()
		require.NoError(t, follows.Follow(ctx, 1, 2))
		for _, id := range []int64{101, 102, 103} {
			must(posts.Add(ctx, timeline.Post{ID: id, Author: 2}))(t)
		}
		feed := must(timeline.New(posts, follows, must(store.Timelines(nil))(t), nil))(t)
		assert.Equal(t, []int64{103, 102, 101}, home(t, feed, 1))
		must(feed.Post(ctx, 2, 104))(t)
		assert.Equal(t, []int64{104, 103, 102, 101}, home(t, feed, 1))
		assert.Len(t, must(feed.User(ctx, 2, timeline.Query{}))(t).Items, 4)
		assert.Zero(t, feed.Stats().CacheErrors)
	})

	t.Run("rate limits", func(t *testing.T) {
		for _, algorithm := range []ratelimit.Algorithm{ratelimit.TokenBucket, ratelimit.SlidingWindow, ratelimit.FixedWindow} {
			options := &ratelimit.Options{Name: "api", Algorithm: algorithm, Store: must(store.Limits(nil))(t), Timeout: time.Minute}
			limiter := must(ratelimit.New(ratelimit.Limit{Count: 4, Per: ratelimit.MaxPer}, options))(t)
			assert.True(t, must(limiter.Allow(ctx, "trisha"))(t).Allowed, algorithm)
			assert.False(t, must(limiter.Allow(ctx, "trisha"))(t).Allowed, algorithm)
		}
	})

	t.Run("leases", func(t *testing.T) {
		leases := must(store.Leases("drivers"))(t)
		assert.False(t, must(leases.Acquire(ctx, 7, "new token", time.Minute))(t))
		require.NoError(t, leases.Release(ctx, 7, "old token"))
		assert.True(t, must(leases.Acquire(ctx, 7, "new token", time.Minute))(t))
	})

	t.Run("drivers", func(t *testing.T) {
		drivers := must(redisstore.NewGeo[string](store, "drivers", nil))(t)
		within := func(meters float64) (ids []string) {
			for _, hit := range must(drivers.Search(ctx, nil, geo.Query[string]{Center: banani, Meters: meters, K: 10}))(t) {
				ids = append(ids, hit.ID)
			}
			return ids
		}
		jamal := must(drivers.Get(ctx, "jamal"))(t)
		assert.Less(t, geo.Distance(banani, jamal.Point), 0.02)
		assert.WithinDuration(t, facts.PingTime, jamal.At, 0)
		assert.Equal(t, []string{"jamal", "rafiq"}, within(2000))
		assert.Equal(t, []string{"jamal", "rafiq", "far away"}, within(math.Inf(1)))

		late := facts.PingTime.Add(-time.Millisecond)
		assert.ErrorIs(t, drivers.Set(ctx, "jamal", gulshan, late), geo.ErrStale)
		assert.ErrorIs(t, drivers.Set(ctx, "offline", gulshan, late), geo.ErrStale)

		require.NoError(t, drivers.Set(ctx, "jamal", geo.Point{Lat: 23, Lng: 91}, facts.PingTime.Add(time.Second)))
		assert.Equal(t, []string{"rafiq", "jamal", "far away"}, within(math.Inf(1)))
	})
}
