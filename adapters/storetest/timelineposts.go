package storetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

// TimelinePosts checks a [timeline.Posts].
func TimelinePosts(t *testing.T, open func(t *testing.T) timeline.Posts) {
	type posts = []timeline.Post
	a := timeline.Post{ID: pastFloat, Author: pastFloat}
	b := timeline.Post{ID: pastFloat + 1, Author: pastFloat + 1, Pulled: true}
	c := timeline.Post{ID: math.MaxInt64, Author: a.Author}
	ids, authors := []int64{a.ID, b.ID, c.ID, 7}, []int64{a.Author, b.Author, 7}
	filled := func(t *testing.T) (timeline.Posts, context.Context) {
		s := open(t)
		for _, p := range (posts{c, a, b}) {
			call(s.Add(t.Context(), p)).is(t, p)
		}
		return s, t.Context()
	}
	t.Run("TheFirstRecordStands", func(t *testing.T) {
		s, ctx := filled(t)
		call(s.Add(ctx, timeline.Post{ID: a.ID, Author: a.Author, Pulled: true})).is(t, a)
		call(s.Add(ctx, timeline.Post{ID: a.ID, Author: 7, Pulled: true})).fails(t, timeline.ErrConflict)
		call(s.Add(endedContext(t), timeline.Post{ID: 7, Author: 7})).fails(t, context.Canceled)
		require.ElementsMatch(t, posts{a, b, c}, call(s.Get(ctx, ids)).ok(t))
		call(s.Recent(ctx, authors, 0, math.MaxInt)).is(t, posts{c, b, a})
		call(s.Pulled(ctx, authors)).is(t, []int64{b.Author})
		require.Empty(t, call(s.Get(ctx, nil)).ok(t))
		require.Empty(t, call(s.Recent(ctx, nil, 0, 1)).ok(t))
		require.Empty(t, call(s.Pulled(ctx, nil)).ok(t))
	})
	t.Run("BadArguments", func(t *testing.T) {
		s, ctx := filled(t)
		for _, bad := range []int64{0, -1} {
			call(s.Add(ctx, timeline.Post{ID: bad, Author: 7})).fails(t, timeline.ErrInvalid)
			call(s.Add(ctx, timeline.Post{ID: 7, Author: bad})).fails(t, timeline.ErrInvalid)
			require.ErrorIs(t, s.Delete(ctx, bad, bad), timeline.ErrNotFound)
			require.NoError(t, s.Delivered(ctx, timeline.Post{ID: bad, Author: bad}))
			require.Empty(t, call(s.Get(ctx, []int64{bad})).ok(t))
			require.Empty(t, call(s.Recent(ctx, authors, 0, int(bad))).ok(t))
			require.Empty(t, call(s.Pending(ctx, int(bad))).ok(t))
		}
		require.Empty(t, call(s.Recent(ctx, authors, -1, 5)).ok(t))
	})
	t.Run("OneRacerSwapsTheCacheRecord", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		call(s.SwapCacheRecord(ctx, "other", "next")).is(t, "")
		old := ""
		for round := range 3 {
			seen := make([]string, 8)
			eightWorkers(t, func(w int) (err error) {
				seen[w], err = s.SwapCacheRecord(ctx, old, fmt.Sprint(round, w))
				return err
			})
			require.NotEqual(t, old, seen[0])
			require.Equal(t, slices.Repeat(seen[:1], 8), seen)
			old = seen[0]
		}
		call(s.SwapCacheRecord(ctx, old, old)).is(t, old)
		call(s.SwapCacheRecord(endedContext(t), old, "next")).fails(t, context.Canceled)
	})
	t.Run("DeleteIsForGood", func(t *testing.T) {
		s, ctx := filled(t)
		require.ErrorIs(t, s.Delete(ctx, b.Author, a.ID), timeline.ErrNotFound)
		require.ErrorIs(t, s.Delete(ctx, b.Author, 7), timeline.ErrNotFound)
		require.NoError(t, s.Delete(ctx, b.Author, b.ID))
		require.NoError(t, s.Delete(ctx, b.Author, b.ID))
		call(s.Add(ctx, b)).is(t, b)
		call(s.Add(ctx, timeline.Post{ID: b.ID, Author: 7})).fails(t, timeline.ErrConflict)
		require.ElementsMatch(t, posts{a, c}, call(s.Get(ctx, ids)).ok(t))
		call(s.Recent(ctx, authors, 0, 2)).is(t, posts{c, a})
		call(s.Pending(ctx, 9)).is(t, posts{a, c})
		call(s.Pulled(ctx, authors)).is(t, []int64{b.Author})
	})
	t.Run("PulledAuthorsAscend", func(t *testing.T) {
		s, ctx := filled(t)
		for _, id := range []int64{8, 9} {
			call(s.Add(ctx, timeline.Post{ID: id, Author: 7, Pulled: true})).ok(t)
		}
		require.NoError(t, s.Delete(ctx, b.Author, b.ID))
		call(s.PulledAuthors(ctx, math.MaxInt)).is(t, []int64{7, b.Author})
		call(s.PulledAuthors(ctx, 1)).is(t, []int64{7})
		require.Empty(t, call(s.PulledAuthors(ctx, -1)).ok(t))
	})
	t.Run("DeletionsMissNothing", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		changesMissNothing(t, s.Deletions, func(id int64) error {
			_, err := s.Add(ctx, timeline.Post{ID: id, Author: 7})
			return errors.Join(err, s.Delete(ctx, 7, id))
		})
	})
	t.Run("PendingUntilDelivered", func(t *testing.T) {
		s, ctx := filled(t)
		require.NoError(t, s.Delivered(ctx, timeline.Post{ID: a.ID, Author: 7}))
		call(s.Pending(ctx, 2)).is(t, posts{a, b})
		require.NoError(t, s.Delivered(ctx, a))
		call(s.Add(ctx, a)).is(t, a)
		call(s.Pending(ctx, 2)).is(t, posts{b, c})
		call(s.Get(ctx, ids[:1])).is(t, posts{a})
	})
	t.Run("RecentAgreesWithAScan", func(t *testing.T) {
		s, ctx, r := open(t), t.Context(), rand.New(rand.NewPCG(1, 2))
		var live posts // newest first
		for i := range int64(150) {
			p := timeline.Post{ID: pastFloat - i, Author: 1 + r.Int64N(1+r.Int64N(20)), Pulled: i%3 == 0}
			call(s.Add(ctx, p)).ok(t)
			if r.IntN(5) == 0 {
				require.NoError(t, s.Delete(ctx, p.Author, p.ID))
			} else {
				live = append(live, p)
			}
		}
		everyone := make([]int64, timeline.MaxFollowing+1)
		for i := range everyone {
			everyone[i] = int64(len(everyone) - i)
		}
		call(s.Recent(ctx, everyone, 0, 100)).is(t, live[:100])
		for range 100 {
			var some []int64
			for _, author := range r.Perm(22)[:1+r.IntN(22)] {
				some = append(some, int64(author+1))
			}
			before, n := pastFloat-r.Int64N(150), 1+r.IntN(1+r.IntN(60))
			want := slices.DeleteFunc(slices.Clone(live), func(p timeline.Post) bool {
				return p.ID >= before || !slices.Contains(some, p.Author)
			})
			require.Equal(t, want[:min(n, len(want))], append(posts{}, call(s.Recent(ctx, some, before, n)).ok(t)...))
		}
	})
	t.Run("RacersAgreeOnOneRecord", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for id := int64(1); id <= 10; id++ {
			added := make([]outcome[timeline.Post], 8)
			eightWorkers(t, func(w int) error {
				added[w] = call(s.Add(ctx, timeline.Post{ID: id, Author: int64(1 + w/4), Pulled: w%2 == 0}))
				if errors.Is(added[w].err, timeline.ErrConflict) {
					return nil
				}
				return added[w].err
			})
			stored := call(s.Get(ctx, []int64{id})).ok(t)
			require.Len(t, stored, 1)
			for w, result := range added {
				if int64(1+w/4) == stored[0].Author {
					result.is(t, stored[0])
				} else {
					result.fails(t, timeline.ErrConflict)
				}
			}
		}
	})
}
