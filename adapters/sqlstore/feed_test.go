package sqlstore_test

import (
	"database/sql"
	"errors"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/timeline"
)

func edgesOf(list [][2]int64) iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		for _, e := range list {
			if !yield(e[0], e[1]) {
				return
			}
		}
	}
}

func TestFeedSettlesOnThePullOnlyAnswer(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		const users = 12
		ctx, dsn, r := t.Context(), b.create(t), rand.New(rand.NewPCG(1, 2))
		cache := sure(timeline.NewMemoryCache(nil))
		start := func() *timeline.Feed {
			s := b.connect(t, dsn)
			return sure(timeline.New(sure(s.Posts(ctx)), sure(s.Follows(ctx)), cache,
				&timeline.Options{Cap: 8, Threshold: 4, Batch: 2, Recheck: time.Nanosecond}))
		}
		feed, follows, authors := start(), map[[2]int64]bool{}, map[int64]int64{}
		check := func(user int64) {
			require.NoError(t, feed.Drain(ctx))
			var got, want []int64
			for _, id := range slices.Backward(slices.Sorted(maps.Keys(authors))) {
				if authors[id] == user || follows[[2]int64{user, authors[id]}] {
					want = append(want, id)
				}
			}
			for q := (timeline.Query{Limit: 7}); ; {
				page := sure(feed.Home(ctx, user, q))
				for _, p := range page.Items {
					got = append(got, p.ID)
				}
				if q.Before = page.Older; q.Before == 0 {
					break
				}
			}
			require.Equal(t, want, got, "user %d", user)
		}
		for id := int64(1 << 62); id < 1<<62+300; id++ {
			user, author := 1+r.Int64N(users), 1+r.Int64N(1+r.Int64N(users))
			switch op, old := r.IntN(10), id-r.Int64N(30); {
			case op < 3:
				require.NoError(t, feed.Follow(ctx, user, author))
				follows[[2]int64{user, author}] = true
			case op == 3:
				require.NoError(t, feed.Unfollow(ctx, user, author))
				delete(follows, [2]int64{user, author})
			case op == 4 && authors[old] != 0:
				require.NoError(t, feed.Delete(ctx, authors[old], old))
				delete(authors, old)
			case op == 5:
				check(user)
			default:
				authors[id] = sure(feed.Submit(ctx, author, id)).Author
			}
		}
		feed = start() // the last posts are still pending
		for user := range int64(users) {
			check(user + 1)
		}
		require.NotEmpty(t, sure(sure(b.connect(t, dsn).Posts(ctx)).Pulled(ctx, []int64{1, 2, 3})))
	})
}

func TestPostsJoinTheCallersTransaction(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, s, undo := t.Context(), b.open(t), errors.New("undo")
		posts := sure(s.Posts(ctx))
		first, second := sure(posts.Add(ctx, timeline.Post{ID: 1, Author: 1})), timeline.Post{ID: 2, Author: 2, Pulled: true}
		for _, c := range []struct {
			result error
			want   timeline.Post
			pulled int
		}{{undo, first, 0}, {nil, second, 1}} {
			require.Equal(t, c.result, s.Tx(ctx, func(tx *sql.Tx) error {
				_, err := posts.AddTx(ctx, tx, timeline.Post{ID: 1, Author: 2})
				require.ErrorIs(t, err, timeline.ErrConflict)
				require.Equal(t, second, sure(posts.AddTx(ctx, tx, second)))
				require.NoError(t, posts.DeleteTx(ctx, tx, 1, 1))
				return c.result
			}))
			require.Equal(t, []timeline.Post{c.want}, sure(posts.Get(ctx, []int64{1, 2})))
			require.Len(t, sure(posts.Pulled(ctx, []int64{1, 2})), c.pulled)
		}
		_, err := posts.AddTx(ctx, nil, first)
		require.ErrorIs(t, err, sqlstore.ErrInvalid)
		require.ErrorIs(t, posts.DeleteTx(ctx, nil, 1, 1), sqlstore.ErrInvalid)
	})
}

func TestImportsRaceEachOtherAndFollows(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		const users = 30
		ctx := t.Context()
		follows := sure(b.open(t).Follows(ctx))
		var all [][2]int64
		for i := range int64(users * users) {
			all = append(all, [2]int64{1 + i/users, 1 + i%users})
		}
		var g errgroup.Group
		for w := range users / 3 {
			g.Go(func() error {
				return errors.Join(follows.Follow(ctx, int64(w+2), 1), follows.Import(ctx, edgesOf(slices.Concat(all[90*w:], all[:90*w+5]))))
			})
		}
		require.NoError(t, g.Wait())
		for user := range int64(users) {
			require.Equal(t, timeline.Counts{Followers: users - 1, Following: users - 1}, sure(follows.Counts(ctx, user+1)))
		}
		before := sure(follows.Following(ctx, 1))
		require.Positive(t, before.Version)
		require.NoError(t, errors.Join(follows.Import(ctx, edgesOf(all)), follows.Import(ctx, edgesOf(nil))))
		require.ErrorIs(t, follows.Import(ctx, edgesOf([][2]int64{{1, 99}, {0, 1}})), timeline.ErrInvalid)
		require.Equal(t, before, sure(follows.Following(ctx, 1)))
	})
}

func TestLostRepliesRepeatNoPostOrFollow(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		ctx := t.Context()
		s, proxy := behindProxy(t)
		posts, follows := sure(s.Posts(ctx)), sure(s.Follows(ctx))
		proxy.LoseReply(commitMessage)
		require.Error(t, follows.Follow(ctx, 1, 2))
		require.NoError(t, follows.Follow(ctx, 1, 2))
		require.Equal(t, timeline.Counts{Followers: 1}, sure(follows.Counts(ctx, 2)))

		proxy.LoseReply(commitMessage)
		_, err := posts.Add(ctx, timeline.Post{ID: 1, Author: 2})
		require.Error(t, err)
		require.False(t, sure(posts.Add(ctx, timeline.Post{ID: 1, Author: 2, Pulled: true})).Pulled)
	})
}

func TestFollowsAndDeletesJoinTheCallersTransaction(t *testing.T) {
	eachTx(t, func(t *testing.T, store *sqlstore.Store, begin beginFunc) {
		ctx := t.Context()
		posts, follows := sure(store.Posts(ctx)), sure(store.Follows(ctx))
		sure(posts.Add(ctx, timeline.Post{ID: 7, Author: 2}))
		require.NoError(t, errors.Join(follows.Follow(ctx, 1, 2), follows.Follow(ctx, 9, 2)))
		sure(store.DB().ExecContext(ctx,
			`UPDATE gathuni_following_counts SET total = $1 WHERE user_id = 9`, timeline.MaxFollowing))
		write := func(tx sqlstore.Tx) {
			require.ErrorIs(t, follows.FollowTx(ctx, tx, 9, 3), timeline.ErrFull)
			require.ErrorIs(t, follows.FollowTx(ctx, tx, 0, 3), timeline.ErrInvalid)
			for range 2 {
				require.NoError(t, follows.FollowTx(ctx, tx, 1, 1))
				require.NoError(t, follows.FollowTx(ctx, tx, 1, 3))
				require.NoError(t, follows.UnfollowTx(ctx, tx, 1, 2))
				require.NoError(t, posts.DeleteTx(ctx, tx, 2, 7))
			}
		}
		before := sure(follows.Following(ctx, 1))

		tx, _ := begin()
		write(tx)
		require.NoError(t, tx.Rollback())
		require.Equal(t, before, sure(follows.Following(ctx, 1)))
		require.Len(t, sure(posts.Get(ctx, []int64{7})), 1)

		tx, commit := begin()
		write(tx)
		require.NoError(t, commit())
		after := sure(follows.Following(ctx, 1))
		require.Equal(t, []int64{3}, after.Authors)
		require.Greater(t, after.Version, before.Version)
		require.Equal(t, []int64{1}, sure(follows.Followers(ctx, 3, 0, 10)))
		require.Equal(t, timeline.Counts{Followers: 1}, sure(follows.Counts(ctx, 3)))
		require.Empty(t, sure(posts.Get(ctx, []int64{7})))
		require.ErrorIs(t, follows.FollowTx(ctx, nil, 1, 2), sqlstore.ErrInvalid)
	})
}
