package storetest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

// TimelineFollows checks a [timeline.Follows]. To reach [timeline.MaxFollowing]
// quickly it uses the store's Import method, if it has one like sqlstore's.
func TimelineFollows(t *testing.T, open func(t *testing.T) timeline.Follows) {
	const user, a, b = pastFloat, pastFloat + 1, math.MaxInt64
	t.Run("VersionRisesOnlyWithAChange", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		var version int64
		for i, step := range []struct {
			write   func(context.Context, int64, int64) error
			author  int64
			changed bool
			want    []int64
		}{
			{s.Unfollow, a, false, nil}, {s.Follow, b, true, []int64{b}}, {s.Follow, b, false, []int64{b}},
			{s.Follow, a, true, []int64{a, b}}, {s.Unfollow, b, true, []int64{a}},
			{s.Unfollow, b, false, []int64{a}}, {s.Unfollow, a, true, nil},
		} {
			before := call(s.FollowersVersion(ctx, step.author)).ok(t)
			cursor := call(s.FollowChanges(ctx, "")).ok(t).Cursor
			require.NoError(t, step.write(ctx, user, step.author))
			if step.changed {
				require.Contains(t, call(s.FollowChanges(ctx, cursor)).ok(t).IDs, user, "step %d", i)
			}
			after := call(s.FollowersVersion(ctx, step.author)).ok(t)
			require.GreaterOrEqual(t, after, before, "step %d", i)
			require.Equal(t, step.changed, after > before, "step %d", i)
			got := call(s.Following(ctx, user)).ok(t)
			require.Equal(t, step.want, append([]int64(nil), got.Authors...), "step %d", i)
			require.GreaterOrEqual(t, got.Version, version, "step %d", i)
			require.Equal(t, step.changed, got.Version > version, "step %d", i)
			call(s.Counts(ctx, user)).is(t, timeline.Counts{Following: int64(len(step.want))})
			version = got.Version
		}
	})
	t.Run("FollowChangesMissNothing", func(t *testing.T) {
		s := open(t)
		changesMissNothing(t, s.FollowChanges, func(id int64) error { return s.Follow(t.Context(), id, 7) })
	})
	t.Run("BadArguments", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		require.NoError(t, s.Follow(ctx, user, a))
		for _, bad := range []int64{0, -1} {
			for _, write := range []func(context.Context, int64, int64) error{s.Follow, s.Unfollow} {
				require.ErrorIs(t, write(ctx, user, bad), timeline.ErrInvalid)
				require.ErrorIs(t, write(ctx, bad, a), timeline.ErrInvalid)
			}
			require.Empty(t, call(s.Following(ctx, bad)).ok(t).Authors)
			require.Empty(t, call(s.Followers(ctx, a, 0, int(bad))).ok(t))
			call(s.Counts(ctx, bad)).is(t, timeline.Counts{})
		}
	})
	t.Run("FollowersComeInPages", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for _, follower := range []int64{b, 3, user, 20} {
			require.NoError(t, s.Follow(ctx, follower, a))
		}
		require.ErrorIs(t, s.Follow(endedContext(t), 4, a), context.Canceled)
		call(s.Followers(ctx, a, 0, 3)).is(t, []int64{3, 20, user})
		call(s.Followers(ctx, a, user, math.MaxInt)).is(t, []int64{b})
		require.Empty(t, call(s.Followers(ctx, a, b, 3)).ok(t))
		call(s.Counts(ctx, a)).is(t, timeline.Counts{Followers: 4})
		call(s.Counts(ctx, 99)).is(t, timeline.Counts{})
		require.Zero(t, call(s.Following(ctx, a)).ok(t).Version)
	})
	t.Run("RacingMutualFollowsKeepCountsExact", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		eightWorkers(t, func(w int) (err error) {
			r := rand.New(rand.NewPCG(1, uint64(w)))
			for i := 0; i < 30 && err == nil; i++ {
				pair, write := r.Perm(3), s.Follow
				if r.IntN(2) == 0 {
					write = s.Unfollow
				}
				err = write(ctx, int64(pair[0]+1), int64(pair[1]+1))
			}
			return err
		})
		for u := int64(1); u <= 3; u++ {
			call(s.Counts(ctx, u)).is(t, timeline.Counts{
				Followers: int64(len(call(s.Followers(ctx, u, 0, 9)).ok(t))),
				Following: int64(len(call(s.Following(ctx, u)).ok(t).Authors)),
			})
		}
	})
	t.Run("FollowingIsOneSnapshot", func(t *testing.T) {
		s, ctx, seen := open(t), t.Context(), make([]timeline.Following, 80)
		eightWorkers(t, func(w int) (err error) {
			for i := w; i < len(seen) && err == nil; i += 8 {
				if err = s.Follow(ctx, user, int64(i+1)); err == nil {
					seen[i], err = s.Following(ctx, user)
				}
			}
			return err
		})
		byVersion := map[int64][]int64{}
		for _, f := range seen {
			if other, ok := byVersion[f.Version]; ok {
				require.Equal(t, other, f.Authors, "version %d", f.Version)
			}
			byVersion[f.Version] = f.Authors
		}
	})
	t.Run("RacersStopAtTheLimit", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		require.NoError(t, followMany(ctx, s, user, timeline.MaxFollowing-3))
		var refused atomic.Int64
		eightWorkers(t, func(w int) error {
			err := s.Follow(ctx, user, a+int64(w))
			if errors.Is(err, timeline.ErrFull) {
				refused.Add(1)
				return nil
			}
			return err
		})
		require.EqualValues(t, 5, refused.Load())
		require.NoError(t, s.Follow(ctx, user, 1), "already followed")
		require.ErrorIs(t, s.Follow(ctx, user, b), timeline.ErrFull)
		call(s.Counts(ctx, b)).is(t, timeline.Counts{})
		require.NoError(t, s.Unfollow(ctx, user, 1))
		require.NoError(t, s.Follow(ctx, user, b))
		require.Len(t, call(s.Following(ctx, user)).ok(t).Authors, timeline.MaxFollowing)
	})
}

// followMany has user follow the authors 1 to n.
func followMany(ctx context.Context, s timeline.Follows, user, n int64) error {
	edges := func(yield func(user, author int64) bool) {
		for author := int64(1); author <= n; author++ {
			if !yield(user, author) {
				return
			}
		}
	}
	if bulk, ok := s.(interface {
		Import(context.Context, iter.Seq2[int64, int64]) error
	}); ok {
		return bulk.Import(ctx, edges)
	}
	for user, author := range edges {
		if err := s.Follow(ctx, user, author); err != nil {
			return fmt.Errorf("follow %d: %w", author, err)
		}
	}
	return nil
}
