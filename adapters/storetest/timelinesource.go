package storetest

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

// TimelineTables is a [timeline.Source] with the writes that a test needs, done as your
// application does them. All ids fit 32 bits, and users have ids from 1 to 20.
type TimelineTables interface {
	timeline.Source
	// AddPost commits a post with the given id.
	AddPost(ctx context.Context, author, id int64) error
	// DeletePost deletes a post that is live, or marks it as deleted.
	DeletePost(ctx context.Context, id int64) error
	// SetFollow adds a follow that is not there, or removes one that is. The two users differ.
	SetFollow(ctx context.Context, user, author int64, follows bool) error
}

// TimelineSource checks the queries of a [timeline.Source] against a scan of the same rows.
func TimelineSource(t *testing.T, open func(t *testing.T) TimelineTables) {
	const users, posts = 20, 150
	filled := func(t *testing.T) (TimelineTables, *slowTables) {
		s, slow, r := open(t), newSlowTables(), rand.New(rand.NewPCG(1, 2))
		for _, i := range r.Perm(posts) { // ids do not commit in order
			slow.changeAtRandom(t, r, users, int64(i+1), s)
		}
		return s, slow
	}
	t.Run("EmptyTables", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		require.Empty(t, call(s.Get(ctx, []int64{1, math.MaxInt64})).ok(t))
		require.Empty(t, call(s.Recent(ctx, []int64{1, math.MaxInt64}, math.MaxInt64, 1)).ok(t))
		require.Empty(t, call(s.Latest(ctx, math.MaxInt64, 1)).ok(t))
		require.Empty(t, call(s.Following(ctx, math.MaxInt64)).ok(t))
		require.Empty(t, call(s.Followers(ctx, math.MaxInt64, 0, 1)).ok(t))
	})
	t.Run("QueriesAgreeWithAScan", func(t *testing.T) {
		s, slow := filled(t)
		ctx, r := t.Context(), rand.New(rand.NewPCG(3, 4))
		for range 60 {
			ids, authors := someIDs(r, posts+5), someIDs(r, users+2)
			maxID, n := r.Int64N(posts+5), 1+r.IntN(1+r.IntN(60))
			require.ElementsMatch(t, call(slow.Get(ctx, ids)).ok(t), call(s.Get(ctx, ids)).ok(t), "Get")
			sameList(t, "Recent", call(slow.Recent(ctx, authors, maxID, n)), call(s.Recent(ctx, authors, maxID, n)))
			sameList(t, "Latest", call(slow.Latest(ctx, maxID, n)), call(s.Latest(ctx, maxID, n)))

			user, after, few := authors[0], r.Int64N(users), 1+r.IntN(4)
			sameList(t, "Followers", call(slow.Followers(ctx, user, after, few)), call(s.Followers(ctx, user, after, few)))
			want := authorsOf(call(slow.Following(ctx, user)).ok(t))
			require.ElementsMatch(t, want, authorsOf(call(s.Following(ctx, user)).ok(t)), "Following")
		}

		// More ids than a statement may have placeholders.
		everyone := make([]int64, timeline.MaxFollowing+1)
		for i := range everyone {
			everyone[i] = int64(i + 1)
		}
		all := call(slow.Latest(ctx, math.MaxInt64, posts))
		sameList(t, "Recent", all, call(s.Recent(ctx, everyone, math.MaxInt64, timeline.MaxCap+1)))
		require.ElementsMatch(t, all.ok(t), call(s.Get(ctx, everyone[:timeline.MaxScan])).ok(t), "Get")
	})
	t.Run("AFollowMadeAgainHasANewVersionOrNone", func(t *testing.T) {
		s, ctx, seen := open(t), t.Context(), map[int64]bool{}
		for range 3 {
			require.NoError(t, s.SetFollow(ctx, 1, 2, true))
			follows := call(s.Following(ctx, 1)).ok(t)
			require.Len(t, follows, 1)
			call(s.Following(ctx, 1)).is(t, follows)
			version := follows[0].Version
			require.False(t, version != 0 && seen[version], "the version %d came back", version)
			seen[version] = true
			require.NoError(t, s.SetFollow(ctx, 1, 2, false))
		}
	})
	t.Run("ServesAFeed", func(t *testing.T) {
		feedAgreesWithAScan(t, open(t), call(timeline.NewMemoryCache(nil)).ok(t))
	})
	t.Run("EndedContext", func(t *testing.T) {
		s, ctx := open(t), endedContext(t)
		call(s.Get(ctx, []int64{1})).fails(t, context.Canceled)
		call(s.Recent(ctx, []int64{1}, 1, 1)).fails(t, context.Canceled)
		call(s.Latest(ctx, 1, 1)).fails(t, context.Canceled)
		call(s.Following(ctx, 1)).fails(t, context.Canceled)
		call(s.Followers(ctx, 1, 0, 1)).fails(t, context.Canceled)
	})
}

// someIDs returns at least one of the ids from 1 to n, in a random order.
func someIDs(r *rand.Rand, n int) (ids []int64) {
	for _, i := range r.Perm(n)[:1+r.IntN(n)] {
		ids = append(ids, int64(i+1))
	}
	return ids
}

func authorsOf(follows []timeline.Follow) (authors []int64) {
	for _, f := range follows {
		authors = append(authors, f.Author)
	}
	return authors
}

// sameList compares two results in order. A nil list equals an empty one.
func sameList[T any](t *testing.T, method string, want, got outcome[[]T]) {
	t.Helper()
	require.Equal(t, append([]T{}, want.ok(t)...), append([]T{}, got.ok(t)...), method)
}
