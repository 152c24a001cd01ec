package timeline_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

func TestAuthorsSeeTheirPostBeforeFanOut(t *testing.T) {
	r := newRig(t, timeline.Options{})
	r.follow(1, 2)
	require.Empty(t, append(r.home(1), r.home(2)...))
	_, err := r.Submit(ctx, 2, 10)
	require.NoError(t, err)
	require.Equal(t, []int64{10}, r.home(2))
	require.Empty(t, r.home(1))
	require.NoError(t, r.Drain(ctx))
	require.Equal(t, []int64{10}, r.home(1))
}

func TestCrossingTheThresholdEitherWay(t *testing.T) {
	r := newRig(t, timeline.Options{Threshold: 1})
	r.follow(1, 9)
	require.Empty(t, r.home(1))
	r.post(9, 10)
	r.follow(2, 9)
	r.post(9, 11, 10) // a resend keeps its first choice
	require.NoError(t, r.Unfollow(ctx, 2, 9))
	r.post(9, 12, 11)
	require.Equal(t, []timeline.Post{{ID: 12, Author: 9}, {ID: 11, Author: 9, Pulled: true}, {ID: 10, Author: 9}},
		r.page(1, timeline.Query{}).Items)
	require.EqualValues(t, 4, r.Stats().Pushes, "10 to one follower and then two, and 12 to one")
}

func TestUnfollowWhileAPushIsInFlight(t *testing.T) {
	r := newRig(t, timeline.Options{})
	r.follow(1, 2)
	r.follows.afterFollowers = func() {
		require.NoError(t, r.Unfollow(ctx, 1, 2))
		require.Empty(t, r.home(1))
	}
	r.post(2, 10)
	require.Empty(t, r.home(1))
}

func TestFollowBackfillsInEveryProcess(t *testing.T) {
	r := newRig(t, timeline.Options{Recheck: time.Hour})
	other := r.process()
	r.post(2, 10, 11)
	require.Empty(t, other.home(1))
	r.follow(1, 2)
	require.Equal(t, []int64{11, 10}, r.home(1))
	require.Equal(t, []int64{11, 10}, other.home(1))
}

func TestCacheOutage(t *testing.T) {
	r := newRig(t, timeline.Options{})
	r.follow(1, 2)
	r.post(2, 10)
	r.post(3, 11)
	require.Equal(t, []int64{10}, r.home(1))

	r.cache.down.Store(true)
	r.follow(1, 3)
	require.NoError(t, r.Delete(ctx, 2, 10))
	p, err := r.Post(ctx, 2, 12)
	require.ErrorIs(t, err, timeline.ErrPending)
	require.ErrorIs(t, err, errDown)
	require.EqualValues(t, 12, p.ID)
	require.Equal(t, []int64{12, 11}, r.home(1))
	require.Positive(t, r.Stats().CacheErrors)

	r.cache.down.Store(false)
	require.NoError(t, r.Drain(ctx))
	require.Equal(t, []int64{12, 11}, r.home(1))
}

func TestLostCacheWriteHealsByMaxAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, timeline.Options{})
		require.Empty(t, r.home(1))
		require.NoError(t, r.posts.Delivered(ctx, r.commit(1, 10)))
		require.Empty(t, r.home(1))
		time.Sleep(24*time.Hour + time.Second)
		require.Equal(t, []int64{10}, r.home(1))
	})
}

func TestDeleteIsForGoodAndOnlyByTheAuthor(t *testing.T) {
	r := newRig(t, timeline.Options{})
	r.post(1, 10)
	_, err := r.Post(ctx, 2, 10)
	require.ErrorIs(t, err, timeline.ErrConflict)
	require.ErrorIs(t, r.Delete(ctx, 2, 10), timeline.ErrNotFound)
	require.ErrorIs(t, r.Delete(ctx, 1, 11), timeline.ErrNotFound)
	require.Equal(t, []int64{10}, r.home(1))
	for range 2 {
		require.NoError(t, r.Delete(ctx, 1, 10))
		r.post(1, 10)
		require.Empty(t, r.home(1))
	}
}

func TestFollowingLimit(t *testing.T) {
	r := newRig(t, timeline.Options{})
	for _, author := range down(timeline.MaxFollowing+1, 2) {
		require.NoError(t, r.follows.Follow(ctx, 1, author))
	}
	r.follow(1, 1, 2) // oneself and a repeat add nothing
	require.ErrorIs(t, r.Follow(ctx, 1, timeline.MaxFollowing+2), timeline.ErrFull)
	r.post(timeline.MaxFollowing+1, 10)
	require.Equal(t, []int64{10}, r.home(1))
}

func TestBadInput(t *testing.T) {
	r := newRig(t, timeline.Options{})
	errs := []error{
		errOf(timeline.New(nil, r.follows, r.cache, nil)),
		errOf(timeline.NewMemoryCache(&timeline.MemoryCacheOptions{MaxLists: -1})),
		errOf(timeline.NewPostCreated(timeline.Post{})),
		errOf(r.Handler(nil)),
		errOf(r.Post(ctx, 0, 1)),
		errOf(r.Submit(ctx, 1, -1)),
		r.Posted(ctx, timeline.Post{}),
		r.Follow(ctx, 1, 0),
		r.Unfollow(ctx, -1, 1),
		r.Delete(ctx, 1, 0),
		errOf(r.User(ctx, 0, timeline.Query{})),
	}
	for _, q := range []timeline.Query{{Limit: -1}, {Limit: timeline.MaxLimit + 1}, {Before: -1}, {After: -1}} {
		errs = append(errs, errOf(r.Home(ctx, 1, q)))
	}
	for _, o := range []timeline.Options{{Cap: timeline.MaxCap + 1}, {Threshold: -1}, {Batch: timeline.MaxBatch + 1}, {Idle: -1}} {
		errs = append(errs, errOf(timeline.NewMemoryFeed(&o)))
	}
	for i, err := range errs {
		require.ErrorIs(t, err, timeline.ErrInvalid, "case %d", i)
	}
}

func TestCancelledContext(t *testing.T) {
	r := newRig(t, timeline.Options{})
	require.Empty(t, r.home(1))
	ended, cancel := context.WithCancel(ctx)
	cancel()
	for i, err := range []error{
		errOf(r.Home(ended, 1, timeline.Query{})), errOf(r.Post(ended, 1, 1)),
		r.Follow(ended, 1, 2), r.Delete(ended, 1, 1), r.Drain(ended),
	} {
		require.ErrorIs(t, err, context.Canceled, "case %d", i)
	}
	require.Zero(t, r.Stats().CacheErrors)
}

func errOf[T any](_ T, err error) error { return err }

func TestFeedsWithACacheEachSeeEachOthersPosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const bound = 4 * time.Second // twice the default Recheck
		r := newRig(t, timeline.Options{Threshold: 1})
		other := r
		other.cache = newRig(t, r.opts).cache
		other = other.process()
		r.follow(1, 8, 9)
		r.follow(2, 9) // so that 9 is pulled
		var want []int64
		for i, pause := range []time.Duration{0, time.Second, time.Minute, 0, time.Hour, 11 * time.Second} {
			writer, reader := r, other
			if i%3 == 0 {
				writer, reader = other, r
			}
			require.Equal(t, want, writer.home(1))
			time.Sleep(pause)
			require.Equal(t, want, reader.home(1))
			id := int64(i + 1)
			writer.post(8+id%2, id)
			want = append([]int64{id}, want...)
			time.Sleep(bound)
			require.Equal(t, want, reader.home(1), "step %d", i)
		}

		// Once the other feed has stopped, lists last again.
		time.Sleep(time.Minute)
		r.home(1)
		time.Sleep(time.Minute)
		r.home(1)
		rebuilds := r.Stats().Rebuilds
		time.Sleep(time.Hour)
		require.Equal(t, want, r.home(1))
		require.Equal(t, rebuilds, r.Stats().Rebuilds)
	})
}
