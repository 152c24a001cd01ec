package redisstore_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/timeline"
)

const firstPost int64 = 1 << 62

func timelinesOn(tb testing.TB, store *redisstore.Store) *redisstore.Timelines {
	tb.Helper()
	return noError(store.Timelines(nil))(tb)
}

// fillList builds a list of the n ids after firstPost.
func fillList(tb testing.TB, cache timeline.Cache, key timeline.Key, n int) {
	tb.Helper()
	b := timeline.Build{Token: rand.Uint64(), Cap: timeline.DefaultCap, Timeout: time.Hour, Idle: time.Hour}
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = firstPost + int64(n-i)
	}
	require.True(tb, noError(cache.Begin(tb.Context(), key, b))(tb))
	require.NoError(tb, cache.Finish(tb.Context(), key, b, ids, 0))
}

func newestOfLast(t *testing.T, cache timeline.Cache, keys ...timeline.Key) []int64 {
	t.Helper()
	return noError(cache.Read(t.Context(), keys, timeline.Span{N: 1, Idle: time.Hour}))(t)[len(keys)-1].IDs
}

func TestTimelineCache(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		storetest.TimelineCache(t, func(t *testing.T) timeline.Cache { return timelinesOn(t, b.fresh(t).store) })
	})
}

func TestFullTimelineTakesUnderTwelveBytesAnID(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		cache, key := timelinesOn(t, b.store), timeline.Key{User: firstPost}
		usage := func() (bytes int64) {
			for _, names := range noError(b.keys("*:home:*"))(t) {
				for _, name := range names {
					bytes += noError(b.client.MemoryUsage(t.Context(), name).Result())(t)
				}
			}
			return bytes
		}
		fillList(t, cache, key, 0)
		require.Less(t, usage(), int64(400))
		for i := range int64(1000) {
			require.NoError(t, cache.Push(t.Context(), []timeline.Key{key}, firstPost+i))
		}
		t.Logf("%.2f bytes an id", float64(usage())/timeline.DefaultCap)
		require.InDelta(t, 10, float64(usage())/timeline.DefaultCap, 2)
	})
}

func TestCelebrityIsReadFromCopies(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		home, star := timeline.Key{User: 1}, timeline.Key{Kind: timeline.AuthorList, User: 2}
		writer, reader := timelinesOn(t, b.store), timelinesOn(t, b.store)
		fillList(t, writer, star, 1)
		require.Equal(t, []int64{firstPost + 1}, newestOfLast(t, writer, home, star))
		require.Equal(t, []int64{firstPost + 1}, newestOfLast(t, reader, home, star))

		require.NoError(t, writer.Push(t.Context(), []timeline.Key{star}, firstPost+2))
		require.Equal(t, []int64{firstPost + 2}, newestOfLast(t, reader, star), "the author's own view")
		require.Equal(t, []int64{firstPost + 2}, newestOfLast(t, writer, home, star), "a follower in the same process")
		require.Eventually(t, func() bool { return newestOfLast(t, reader, home, star)[0] == firstPost+2 }, 10*time.Second, 50*time.Millisecond)

		// With the list gone behind their backs, only a memo or a copy can answer.
		// They last a second, so a stalled attempt is made again.
		_, cluster := b.client.(*redis.ClusterClient)
		require.Eventually(t, func() bool {
			fillList(t, writer, star, 1)
			newestOfLast(t, writer, home, star)
			require.NoError(t, b.deleteKeys("*:author:*"))
			return len(newestOfLast(t, writer, home, star)) == 1 &&
				(!cluster || len(noError(b.keys("*:copy:*"))(t)) > 1 && len(newestOfLast(t, timelinesOn(t, b.store), home, star)) == 1)
		}, 10*time.Second, time.Millisecond)
	})
}
