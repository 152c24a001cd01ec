package storetest

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

// slowTables is the obvious twin of any [TimelineTables]. Reads must not race with writes.
type slowTables struct {
	authors map[int64]int64    // of live posts, by id
	follows map[[2]int64]int64 // versions, by user and author
	version int64
}

func newSlowTables() *slowTables {
	return &slowTables{authors: map[int64]int64{}, follows: map[[2]int64]int64{}}
}

func (s *slowTables) AddPost(_ context.Context, author, id int64) error {
	s.authors[id] = author
	return nil
}

func (s *slowTables) DeletePost(_ context.Context, id int64) error {
	delete(s.authors, id)
	return nil
}

func (s *slowTables) SetFollow(_ context.Context, user, author int64, follows bool) error {
	delete(s.follows, [2]int64{user, author})
	if follows {
		s.version++
		s.follows[[2]int64{user, author}] = s.version
	}
	return nil
}

func (s *slowTables) scan(n int, keep func(timeline.Post) bool) (posts []timeline.Post) {
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(s.authors))) {
		post := timeline.Post{ID: id, Author: s.authors[id]}
		if len(posts) < n && keep(post) {
			posts = append(posts, post)
		}
	}
	return posts
}

func (s *slowTables) Get(ctx context.Context, ids []int64) ([]timeline.Post, error) {
	return s.scan(len(ids), func(p timeline.Post) bool { return slices.Contains(ids, p.ID) }), ctx.Err()
}

func (s *slowTables) Recent(ctx context.Context, authors []int64, maxID int64, n int) ([]timeline.Post, error) {
	return s.scan(n, func(p timeline.Post) bool { return p.ID <= maxID && slices.Contains(authors, p.Author) }), ctx.Err()
}

func (s *slowTables) Latest(ctx context.Context, maxID int64, n int) ([]timeline.Post, error) {
	return s.scan(n, func(p timeline.Post) bool { return p.ID <= maxID }), ctx.Err()
}

func (s *slowTables) Following(ctx context.Context, user int64) (follows []timeline.Follow, _ error) {
	for edge, version := range s.follows {
		if edge[0] == user {
			follows = append(follows, timeline.Follow{Author: edge[1], Version: version})
		}
	}
	return follows, ctx.Err()
}

func (s *slowTables) Followers(ctx context.Context, author, after int64, n int) (users []int64, _ error) {
	for edge := range s.follows {
		if edge[1] == author && edge[0] > after {
			users = append(users, edge[0])
		}
	}
	slices.Sort(users)
	return users[:min(n, len(users))], ctx.Err()
}

// changeAtRandom adds the post id, sometimes deletes it again, and makes or ends one
// follow, both here and in other.
func (s *slowTables) changeAtRandom(t *testing.T, r *rand.Rand, users, id int64, other TimelineTables) {
	t.Helper()
	user, author := 1+r.Int64N(users), 1+r.Int64N(1+r.Int64N(users))
	deletes := r.IntN(5) == 0
	_, followed := s.follows[[2]int64{user, author}]
	for _, tables := range []TimelineTables{s, other} {
		require.NoError(t, tables.AddPost(t.Context(), author, id))
		if deletes {
			require.NoError(t, tables.DeletePost(t.Context(), id))
		}
		if user != author {
			require.NoError(t, tables.SetFollow(t.Context(), user, author, !followed))
		}
	}
}

// An agedCache makes a feed's state look an hour old. Otherwise the feed would spend its
// first minute rebuilding every list, which would hide a lost push.
type agedCache struct{ timeline.Cache }

func (c agedCache) Begin(ctx context.Context, key timeline.Key, b timeline.Build) (bool, error) {
	if key.Kind == timeline.StateList {
		b.Started = b.Started.Add(-time.Hour)
	}
	return c.Cache.Begin(ctx, key, b)
}

// feedAgreesWithAScan changes the tables and tells no feed. A new feed must then deliver
// the changes, and give the twin's pages and unread counts, with and without a filter.
func feedAgreesWithAScan(t *testing.T, tables TimelineTables, cache timeline.Cache) {
	const users, postsInRound, muted = 6, 15, 2
	ctx, slow, r := t.Context(), newSlowTables(), rand.New(rand.NewPCG(5, 6))
	start := func() *timeline.Feed {
		opts := &timeline.Options{Cap: 10, Threshold: 2, Batch: 2}
		return call(timeline.NewFromSource(tables, agedCache{cache}, opts)).ok(t)
	}
	require.NoError(t, start().Drain(ctx))
	for round := range int64(4) {
		for i := range int64(postsInRound) {
			slow.changeAtRandom(t, r, users, 1+round*postsInRound+i, tables)
		}
		worker := start()
		require.NoError(t, worker.Drain(ctx))
		require.Positive(t, worker.Stats().Delivered)
		require.LessOrEqual(t, worker.Stats().Delivered, int64(postsInRound), "earlier posts were delivered again")

		feed := start()
		for user := int64(1); user <= users; user++ {
			authors := append(authorsOf(call(slow.Following(ctx, user)).ok(t)), user)
			want := call(slow.Recent(ctx, authors, math.MaxInt64, math.MaxInt)).ok(t)
			require.Equal(t, want, scrollHome(t, feed, user, nil), "user %d", user)

			filter := &timeline.Filter{HideAuthors: []int64{muted}}
			want = slices.DeleteFunc(want, func(p timeline.Post) bool { return p.Author == muted })
			require.ElementsMatch(t, want, scrollHome(t, feed, user, filter), "user %d", user)

			unread := slices.DeleteFunc(want, func(p timeline.Post) bool { return p.Author == user || p.ID <= 5 })
			n, more, err := feed.Unread(ctx, user, timeline.Query{After: 5, Limit: 9, Filter: filter})
			call(n, err).is(t, min(len(unread), 9))
			require.Equal(t, len(unread) > 9, more)
		}
	}
}

// scrollHome reads a home timeline to its end, and checks that only the last page is short.
func scrollHome(t *testing.T, feed *timeline.Feed, user int64, filter *timeline.Filter) (all []timeline.Post) {
	t.Helper()
	q := timeline.Query{Limit: 7, Filter: filter}
	for {
		page := call(feed.Home(t.Context(), user, q)).ok(t)
		all = append(all, page.Items...)
		if page.Older == 0 {
			return all
		}
		require.Len(t, page.Items, q.Limit)
		q.Before = page.Older
	}
}
