package timeline_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

func TestPushDoesNotReviveAnEvictedTimeline(t *testing.T) {
	r := newRig(t, timeline.Options{})
	r.follow(1, 2)
	require.Empty(t, r.home(1))
	r.post(2, 10)
	require.Equal(t, []int64{10}, r.home(1))
	require.EqualValues(t, 1, r.Stats().Rebuilds, "an empty timeline exists")

	require.NoError(t, r.cache.Drop(ctx, homeKey(1)))
	r.post(2, 11)
	require.Equal(t, []int64{11, 10}, r.home(1))
}

func TestFanOutDuringARebuildIsKept(t *testing.T) {
	for _, evict := range []bool{false, true} {
		r := newRig(t, timeline.Options{})
		r.follow(1, 2)
		r.post(2, down(150, 1)...)
		r.posts.afterRecent = func() {
			r.posts.afterRecent = nil
			r.post(2, down(300, 151)...)
			if evict { // and another process starts over, so the token differs
				assert.NoError(t, r.cache.Drop(ctx, homeKey(1)))
				assert.NoError(t, errOf(r.cache.Begin(ctx, homeKey(1), timeline.Build{Version: 1, Cap: 800, Timeout: time.Hour})))
			}
		}
		require.Equal(t, down(300, 1), r.home(1))
		require.Equal(t, evict, r.Stats().Fallbacks > 0)
	}
}

func TestIdleReadersGetNoPushes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		r := newRig(t, timeline.Options{MaxAge: 365 * day})
		for _, user := range []int64{1, 2} {
			r.follow(user, 9)
			require.Empty(t, r.home(user))
		}
		time.Sleep(29 * day)
		r.post(9, 10)
		require.Equal(t, []int64{10}, r.home(2))
		time.Sleep(day)
		r.post(9, 11)

		windows, err := r.cache.Read(ctx, []timeline.Key{homeKey(1), homeKey(2)}, timeline.Span{N: 5, Idle: day})
		require.NoError(t, err)
		require.False(t, windows[0].Ready)
		require.Equal(t, []int64{11, 10}, windows[1].IDs)
		require.Equal(t, []int64{11, 10}, r.home(1))
	})
}

func TestMissesShareBoundedRebuilds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, timeline.Options{Rebuilds: 3})
		var running, queries atomic.Int64
		r.posts.afterRecent = func() {
			queries.Add(1)
			assert.LessOrEqual(t, running.Add(1), int64(3))
			time.Sleep(50 * time.Millisecond)
			running.Add(-1)
		}
		for _, user := range down(10, 1) {
			r.post(user, user)
		}
		impatient, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		require.ErrorIs(t, errOf(r.Home(impatient, 1, timeline.Query{})), context.DeadlineExceeded)

		var wg sync.WaitGroup
		for i := range int64(200) {
			wg.Go(func() { assert.Equal(t, []int64{1 + i%10}, r.home(1+i%10)) })
		}
		wg.Wait()
		require.EqualValues(t, 10, queries.Load())
	})
}

// A lateCache gives the reply to its first read late.
type lateCache struct {
	timeline.Cache
	meanwhile func()
}

func (c *lateCache) Read(ctx context.Context, keys []timeline.Key, span timeline.Span) ([]timeline.Window, error) {
	windows, err := c.Cache.Read(ctx, keys, span)
	if meanwhile := c.meanwhile; meanwhile != nil {
		c.meanwhile = nil
		meanwhile()
	}
	return windows, err
}

func TestAMissFromBeforeARebuildStartsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, timeline.Options{})
		r.post(1, 10)
		late := r.process()
		r.cache.Cache = &lateCache{r.cache.Cache, func() { require.Equal(t, []int64{10}, r.home(1)) }}
		require.Equal(t, []int64{10}, late.home(1))
		require.EqualValues(t, 1, r.Stats().Rebuilds)
		require.Zero(t, late.Stats().Rebuilds)
		require.Zero(t, late.Stats().Fallbacks)
	})
}

func TestAbandonedRebuildExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, timeline.Options{})
		r.post(1, 10)
		require.NoError(t, errOf(r.cache.Begin(ctx, homeKey(1), timeline.Build{Cap: 800, Timeout: time.Second})))
		for _, rebuilds := range []int{0, 1} {
			require.Equal(t, []int64{10}, r.home(1))
			require.EqualValues(t, rebuilds, r.Stats().Rebuilds)
			time.Sleep(time.Second)
		}
	})
}

func TestManyColdPulledAuthors(t *testing.T) {
	r := newRig(t, timeline.Options{Threshold: 1})
	for _, author := range down(40, 11) {
		r.follow(1, author)
		r.follow(2, author)
		r.post(author, author)
	}
	for range 5 {
		require.Equal(t, down(40, 21), ids(r.page(1, timeline.Query{})))
	}
	require.EqualValues(t, 31, r.Stats().Rebuilds)
	require.EqualValues(t, 3, r.Stats().Fallbacks)
}

func TestMemoryCacheIsBounded(t *testing.T) {
	cache, err := timeline.NewMemoryCache(&timeline.MemoryCacheOptions{MaxLists: 128})
	require.NoError(t, err)
	feed, err := timeline.New(timeline.NewMemoryPosts(), timeline.NewMemoryFollows(), cache, nil)
	require.NoError(t, err)
	var keys []timeline.Key
	for _, user := range down(1000, 1) {
		require.NoError(t, errOf(feed.Home(ctx, user, timeline.Query{})))
		keys = append(keys, homeKey(user))
	}
	windows, err := cache.Read(ctx, keys, timeline.Span{N: 1, Idle: time.Hour})
	require.NoError(t, err)
	kept := 0
	for _, w := range windows {
		if w.Ready {
			kept++
		}
	}
	require.Equal(t, 128, kept)
}
