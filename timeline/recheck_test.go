package timeline_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

const defaultRecheck = 2 * time.Second

// readsOf returns how many calls a user's first page makes, those of the recheck aside.
func (r rig) readsOf(user int64, want ...int64) int64 {
	r.reads.Store(0)
	require.Equal(r.t, want, ids(r.page(user, timeline.Query{})))
	return r.reads.Load()
}

func TestAReturningReaderCostsOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, timeline.Options{Threshold: 1})
		r.follow(1, 2)
		r.follow(8, 9)
		r.follow(7, 9)
		r.post(2, 10)
		require.EqualValues(t, 4, r.readsOf(1, 10), "the follows, the posts once, and the list twice")
		time.Sleep(time.Hour)
		r.post(9, 11, 12) // a celebrity's first posts
		r.follow(3, 2)
		require.EqualValues(t, 1, r.readsOf(1, 10))
	})
}

func TestChangesThatNobodyAnnouncedShowWithinRecheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, timeline.Options{Threshold: 1})
		other := r.process()
		r.follow(1, 2, 3, 4)
		r.post(2, 10, 11)
		r.post(3, 12)
		r.post(5, 13)
		require.Equal(t, []int64{12, 11, 10}, other.home(1))
		for _, step := range []struct {
			write func() error
			want  []int64
		}{
			{func() error { return r.posts.Delete(ctx, 2, 11) }, []int64{12, 10}},
			{func() error { return r.follows.Unfollow(ctx, 1, 3) }, []int64{10}},
			{func() error { return r.follows.Follow(ctx, 1, 5) }, []int64{13, 10}},
			{func() error { return errOf(r.posts.Add(ctx, timeline.Post{ID: 14, Author: 4, Pulled: true})) }, []int64{14, 13, 10}},
		} {
			require.NoError(t, step.write())
			time.Sleep(defaultRecheck)
			require.Equal(t, step.want, other.home(1))
		}
	})
}

func TestTooManyChangesToListAreNotMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, timeline.Options{})
		r.post(1, 10, 11)
		require.Equal(t, []int64{11, 10}, r.home(1))
		require.NoError(t, r.posts.Delete(ctx, 1, 11))
		r.commit(2, 12)
		for range 2 * timeline.MaxChanges {
			_ = r.posts.Delete(ctx, 2, 12) // each repeat counts as a change
		}
		time.Sleep(defaultRecheck)
		require.Equal(t, []int64{10}, r.home(1))
	})
}

func TestMorePulledAuthorsThanAProcessKeeps(t *testing.T) {
	const last = 10_003
	r := newRig(t, timeline.Options{Threshold: 1, Recheck: time.Hour})
	for _, author := range down(last-1, 2) {
		require.NoError(t, errOf(r.posts.Add(ctx, timeline.Post{ID: author, Author: author, Pulled: true})))
	}
	r.follow(1, last-1, last)
	r.follow(2, last)
	require.Equal(t, []int64{last - 1}, r.home(1))
	r.post(last, last)
	require.Equal(t, []int64{last, last - 1}, r.home(1))
}

func TestInHome(t *testing.T) {
	r := newRig(t, timeline.Options{})
	other := r.process()
	r.follow(1, 2)
	r.post(1, 10)
	r.post(2, 11, 12)
	r.post(3, 13)
	require.NoError(t, r.Delete(ctx, 2, 12))
	require.Equal(t, []int64{11, 10}, other.home(1))
	found, err := other.InHome(ctx, 1, []int64{14, 13, 12, 11, 11, 10, -1})
	require.NoError(t, err)
	require.ElementsMatch(t, []int64{10, 11}, found)

	r.post(2, 14)
	require.Equal(t, []int64{14, 11, 10}, other.home(1), "asking about a post too early does not hide it")
	require.ErrorIs(t, errOf(r.InHome(ctx, 0, nil)), timeline.ErrInvalid)
	require.ErrorIs(t, errOf(r.InHome(ctx, 1, make([]int64, timeline.MaxScan+1))), timeline.ErrInvalid)
}
