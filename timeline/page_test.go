package timeline_test

import (
	"context"
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

func TestConsecutiveSnowflakeIDsAllPage(t *testing.T) {
	for _, top := range []int64{1<<60 + 100, math.MaxInt64} {
		r := newRig(t, timeline.Options{Cap: 50})
		r.follow(1, 2)
		require.Empty(t, r.home(1))
		r.post(2, down(top, top-99)...)
		require.Equal(t, down(top, top-99), r.home(1))
	}
}

func TestJSONHoldsIDsAsStrings(t *testing.T) {
	const big = 1<<53 + 1
	job := timeline.Job{Version: 1, Post: timeline.Post{ID: big, Author: big}, After: big, Created: time.Unix(0, 0).UTC()}
	raw, err := json.Marshal(job)
	require.NoError(t, err)
	require.JSONEq(t, `{"version":1,"post_id":"9007199254740993","author_id":"9007199254740993",
		"pulled":false,"after":"9007199254740993","created":"1970-01-01T00:00:00Z"}`, string(raw))

	raw, err = json.Marshal(newRig(t, timeline.Options{}).page(1, timeline.Query{After: big}))
	require.NoError(t, err)
	require.JSONEq(t, `{"items":[],"newer":"9007199254740993"}`, string(raw))
}

func TestPagesContinuePastTheCap(t *testing.T) {
	for name, threshold := range map[string]int64{"pushed": 2, "pulled": 1} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, timeline.Options{Threshold: threshold})
			r.follow(1, 2)
			r.follow(3, 2)
			r.post(2, 1)
			require.Len(t, r.home(1), 1)
			r.post(2, down(1000, 2)...)
			require.Equal(t, down(1000, 1), r.home(1))

			for _, id := range down(1000, 991) {
				require.NoError(t, r.Delete(ctx, 2, id))
			}
			r.post(2, 100) // redelivered from below the floor
			require.Equal(t, down(990, 1), r.home(1))
			require.Equal(t, down(990, 1), r.scroll(r.User, 2, timeline.Query{Limit: 20}))
		})
	}
}

func TestDeletedPostsDoNotEndTheScroll(t *testing.T) {
	for _, deleted := range []int64{1, 20, 200} {
		r := newRig(t, timeline.Options{})
		r.follow(1, 2)
		r.post(2, down(300, 1)...)
		require.Len(t, r.home(1), 300)
		for _, id := range down(300, 301-deleted) {
			require.NoError(t, r.Delete(ctx, 2, id))
		}
		r.reads.Store(0)
		require.Equal(t, down(300-deleted, 281-deleted), ids(r.page(1, timeline.Query{})))
		require.LessOrEqual(t, r.reads.Load(), int64(6))
		require.Equal(t, down(300-deleted, 1), r.home(1))
	}
}

func TestPollsOverlapToCatchALatePost(t *testing.T) {
	r := newRig(t, timeline.Options{})
	r.follow(1, 2)
	r.post(2, 100, 102, 103)
	first := r.page(1, timeline.Query{})
	r.post(2, 101)
	poll := r.page(1, timeline.Query{After: first.Newer, Limit: 1})
	require.Equal(t, down(103, 100), ids(poll))
	require.EqualValues(t, 103, poll.Newer)
}

func TestPollsLeaveNoGap(t *testing.T) {
	r := newRig(t, timeline.Options{Overlap: 2, Cap: 8})
	r.post(1, down(40, 1)...)
	for _, after := range down(40, 3) {
		q := timeline.Query{After: after, Limit: 5}
		require.Equal(t, down(40, after-1), r.scroll(r.Home, 1, q))
		require.EqualValues(t, 40, r.page(1, q).Newer)
	}
}

func TestStoreCallsDoNotGrowWithThePage(t *testing.T) {
	r := newRig(t, timeline.Options{Threshold: 1, Recheck: time.Hour})
	r.follow(1, 2, 3, 4)
	r.follow(9, 3, 4)
	for _, id := range down(700, 1) {
		r.post(2+id%3, id)
	}
	require.Len(t, r.home(1), 700)
	for _, limit := range []int{1, 20, 500} {
		fresh := r.process()
		for _, want := range []int{3, 1} {
			r.reads.Store(0)
			require.Len(t, fresh.page(1, timeline.Query{Limit: limit}).Items, limit)
			require.EqualValues(t, want, r.reads.Load())
		}
	}
}

func TestHydrate(t *testing.T) {
	r := newRig(t, timeline.Options{})
	r.post(1, 1, 2, 3)
	page := r.page(1, timeline.Query{Limit: 2})
	var calls [][]int64
	load := func(_ context.Context, ids []int64) (map[int64]string, error) {
		calls = append(calls, ids)
		return map[int64]string{3: "three", 99: "not asked for"}, nil
	}
	full, err := timeline.Hydrate(ctx, page, load)
	require.NoError(t, err)
	require.Equal(t, []timeline.Entry[string]{{Post: page.Items[0], Value: "three"}}, full.Items)
	require.EqualValues(t, 2, full.Older)

	_, err = timeline.Hydrate(ctx, r.page(2, timeline.Query{}), load)
	require.NoError(t, err)
	require.Equal(t, [][]int64{{3, 2}}, calls)

	_, err = timeline.Hydrate(ctx, page, func(context.Context, []int64) (map[int64]string, error) { return nil, errDown })
	require.ErrorIs(t, err, errDown)
	_, err = timeline.Hydrate[string](ctx, page, nil)
	require.ErrorIs(t, err, timeline.ErrInvalid)
}
