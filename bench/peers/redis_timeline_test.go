package peers

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/timeline"
)

// redisPost returns the id of post n, which is as long as a Snowflake id.
func redisPost(n int) int64 { return 1<<62 + int64(n)<<22 }

// redisPosts returns the ids of posts 1 to n, newest first.
func redisPosts(n int) []int64 {
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = redisPost(n - i)
	}
	return ids
}

// redisFill builds a list that ids fill.
func redisFill(ctx context.Context, cache timeline.Cache, key timeline.Key, ids []int64) error {
	build := timeline.Build{Token: 1, Cap: len(ids), Timeout: time.Hour, Idle: time.Hour}
	if _, err := cache.Begin(ctx, key, build); err != nil {
		return err
	}
	return cache.Finish(ctx, key, build, ids, 0)
}

// redisLists are full timelines, which hold the posts up to newest.
type redisLists struct {
	cache  *redisstore.Timelines
	keys   []timeline.Key
	newest int
}

func newRedisLists(b *testing.B, store *redisstore.Store, lists, length int) *redisLists {
	cache, err := store.Timelines(nil)
	require.NoError(b, err)
	l := &redisLists{cache: cache, keys: make([]timeline.Key, lists), newest: length}
	ids := redisPosts(length)
	redisShare(b, lists, func(i int) error {
		l.keys[i] = timeline.Key{User: int64(i + 1)}
		return redisFill(b.Context(), cache, l.keys[i], ids)
	})
	return l
}

// redisFanOut times the fan-out of whole posts, and reports the time of one insert.
func redisFanOut(b *testing.B, lists int, post func() error) {
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%lists == 0 {
			require.NoError(b, post())
		}
	}
	posts := (b.N + lists - 1) / lists
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(posts*lists), "ns/op")
}

// redisBytesPerID returns the MEMORY USAGE of a full list whose key matches.
func redisBytesPerID(b *testing.B, client *redis.Client, pattern string) float64 {
	keys, err := client.Keys(b.Context(), pattern).Result()
	require.NoError(b, err)
	require.Len(b, keys, 1)
	bytes, err := client.MemoryUsage(b.Context(), keys[0], 0).Result()
	require.NoError(b, err)
	return float64(bytes) / timeline.DefaultCap
}

// One op is one insert, as a post goes to 1,000 full timelines in one round trip.
func BenchmarkRedisFanOut(b *testing.B) {
	client, store := redisStart(b)
	ctx, lists := b.Context(), newRedisLists(b, store, redisSize(1000), timeline.DefaultCap)
	ours := func() error {
		lists.newest++
		return lists.cache.Push(ctx, lists.keys, redisPost(lists.newest))
	}

	// A score cannot hold a 64-bit id, so it is the post's time.
	member := func(n int) redis.Z { return redis.Z{Score: float64(n), Member: redisPost(n)} }
	sets, members := make([]string, len(lists.keys)), make([]redis.Z, timeline.DefaultCap)
	for i := range members {
		members[i] = member(i + 1)
	}
	redisShare(b, len(sets), func(i int) error {
		sets[i] = "set:" + strconv.Itoa(i+1)
		return client.ZAdd(ctx, sets[i], members...).Err()
	})
	newest := timeline.DefaultCap
	peer := func() error {
		newest++
		pipe, z := client.Pipeline(), member(newest)
		for _, set := range sets {
			pipe.ZAdd(ctx, set, z)
			pipe.ZRemRangeByRank(ctx, set, 0, -timeline.DefaultCap-1)
		}
		_, err := pipe.Exec(ctx)
		return err
	}

	for range 60 { // enough for our lists to be trimmed
		require.NoError(b, ours())
		require.NoError(b, peer())
	}
	windows, err := lists.cache.Read(ctx, lists.keys[:10], timeline.Span{N: timeline.DefaultCap, Idle: time.Hour})
	require.NoError(b, err)
	for i, window := range windows {
		var want []int64
		require.NoError(b, client.ZRangeArgs(ctx, redis.ZRangeArgs{Key: sets[i], Start: 0, Stop: -1, Rev: true}).ScanSlice(&want))
		require.Equal(b, want, window.IDs)
	}

	b.Run("impl=gathuni", func(b *testing.B) {
		redisFanOut(b, len(sets), ours)
		b.ReportMetric(redisBytesPerID(b, client, "*:home:1"), "B/item")
	})
	b.Run("impl=zadd", func(b *testing.B) {
		redisFanOut(b, len(sets), peer)
		b.ReportMetric(redisBytesPerID(b, client, "set:1"), "B/item")
	})
}

// One op is one insert: into 500 lists and then 5,000, or into lists of 800 ids
// and then 8,000.
func BenchmarkGrowthRedisTimelines(b *testing.B) {
	inOrder := func(l *redisLists) func(*testing.B) {
		return func(b *testing.B) {
			redisFanOut(b, len(l.keys), func() error {
				l.newest++
				return l.cache.Push(b.Context(), l.keys, redisPost(l.newest))
			})
		}
	}
	redisGrow(b, "followers", 500, func(b *testing.B, store *redisstore.Store, n int) func(*testing.B) {
		return inOrder(newRedisLists(b, store, n, timeline.DefaultCap))
	})
	redisGrow(b, "length", timeline.DefaultCap, func(b *testing.B, store *redisstore.Store, n int) func(*testing.B) {
		return inOrder(newRedisLists(b, store, 100, n))
	})
	// Each run of n posts arrives newest first, so an id lands behind up to n others.
	redisGrow(b, "reverse-ids", timeline.DefaultCap, func(b *testing.B, store *redisstore.Store, n int) func(*testing.B) {
		l, sent := newRedisLists(b, store, 2, n), 0
		return func(b *testing.B) {
			redisFanOut(b, n*len(l.keys), func() error {
				sent += n
				for i := range n {
					if err := l.cache.Push(b.Context(), l.keys, redisPost(n+sent-i)); err != nil {
						return err
					}
				}
				return nil
			})
		}
	})
}
