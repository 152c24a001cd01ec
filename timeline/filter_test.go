package timeline_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/timeline"
)

// hideIf makes a Filter.HidePosts of a rule.
func hideIf(hides func(id int64) bool) func(context.Context, []timeline.Post) ([]int64, error) {
	return func(_ context.Context, posts []timeline.Post) (hidden []int64, _ error) {
		for _, p := range posts {
			if hides(p.ID) {
				hidden = append(hidden, p.ID)
			}
		}
		return hidden, nil
	}
}

func TestNoisyMutedAuthorLeavesAFullPage(t *testing.T) {
	for _, threshold := range []int64{1, 10} { // pulled, then pushed
		r := newRig(t, timeline.Options{Threshold: threshold})
		r.follow(1, 2, 3)
		r.follow(4, 3)
		r.post(2, down(30, 1)...)
		r.post(3, down(100+timeline.MaxScan, 100)...)
		page := r.page(1, timeline.Query{Filter: &timeline.Filter{HideAuthors: []int64{3}}})
		require.Equal(t, down(30, 11), ids(page))
		require.Len(t, r.home(1), 31+timeline.MaxScan, "the filter must leave the cached lists whole")
	}
}

func TestHidePostsStopsAtMaxScanAndLeadsOn(t *testing.T) {
	const top = timeline.MaxScan + 100
	r := newRig(t, timeline.Options{})
	r.follow(1, 2)
	r.post(2, down(top, 1)...)
	offered := 0
	q := timeline.Query{Filter: &timeline.Filter{HidePosts: hideIf(func(id int64) bool { offered++; return id > 30 })}}
	page := r.page(1, q)
	require.Equal(t, timeline.Page[timeline.Post]{Items: []timeline.Post{}, Older: 101, Newer: top}, page)
	require.Equal(t, timeline.MaxScan, offered)

	n, more, err := r.Unread(ctx, 1, q)
	require.NoError(t, err)
	require.Zero(t, n)
	require.True(t, more)

	q.Before = page.Older
	require.Equal(t, down(30, 11), ids(r.page(1, q)))
}

func TestFilteredPagesPollsAndUnreadAgreeWithAScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		overlap := rapid.IntRange(1, 30).Draw(t, "overlap")
		r := newRig(t, timeline.Options{Cap: rapid.IntRange(1, 100).Draw(t, "cap"), Threshold: 1, Overlap: overlap})
		r.follow(1, 2, 3, 4)
		r.follow(5, 4) // so 4 is pulled
		authors := rapid.SliceOfN(rapid.Int64Range(1, 5), 30, 200).Draw(t, "authors")
		for i, author := range authors {
			r.post(author, int64(i+1))
		}
		oneIn := rapid.Int64Range(1, 9).Draw(t, "keep one in")
		hides := func(id int64) bool { return id%oneIn != 0 }
		filter := &timeline.Filter{HideAuthors: rapid.SliceOfN(rapid.Int64Range(1, 5), 0, 5).Draw(t, "muted")}
		if oneIn > 1 {
			filter.HidePosts = hideIf(hides)
		}
		q := timeline.Query{
			Limit:  rapid.IntRange(1, 25).Draw(t, "limit"),
			After:  rapid.Int64Range(0, int64(len(authors))).Draw(t, "after"),
			Filter: filter,
		}

		var want, wantHidden []int64
		unread, old := 0, 0
		all := down(int64(len(authors)), 1)
		for _, id := range all {
			author := authors[id-1]
			muted := slices.Contains(filter.HideAuthors, author)
			if muted || hides(id) {
				wantHidden = append(wantHidden, id)
			}
			if author == 5 || muted {
				continue
			}
			if id <= q.After {
				old++
			}
			if !hides(id) && old <= overlap {
				want = append(want, id)
				if id > q.After && author != 1 {
					unread++
				}
			}
		}

		n, more, err := r.Unread(ctx, 1, q)
		require.NoError(t, err)
		require.Equal(t, min(unread, q.Limit), n)
		require.Equal(t, unread > q.Limit, more)
		require.Equal(t, want, r.scroll(r.Home, 1, q))
		hidden, err := r.Hidden(ctx, filter, append(all, 1, 999))
		require.NoError(t, err)
		require.ElementsMatch(t, wantHidden, hidden)
	})
}

func TestFailingOrOversizedFilter(t *testing.T) {
	r := newRig(t, timeline.Options{})
	r.post(1, 1)
	failing := &timeline.Filter{HidePosts: func(context.Context, []timeline.Post) ([]int64, error) { return nil, errDown }}
	_, err := r.Home(ctx, 1, timeline.Query{Filter: failing})
	require.ErrorIs(t, err, errDown)
	_, err = r.User(ctx, 1, timeline.Query{Filter: &timeline.Filter{HideAuthors: down(timeline.MaxFollowing+1, 1)}})
	require.ErrorIs(t, err, timeline.ErrInvalid)
	_, err = r.Hidden(ctx, nil, down(timeline.MaxScan+1, 1))
	require.ErrorIs(t, err, timeline.ErrInvalid)
	_, _, err = r.Unread(ctx, 0, timeline.Query{})
	require.ErrorIs(t, err, timeline.ErrInvalid)
}
