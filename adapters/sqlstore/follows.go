package sqlstore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/timeline"
)

// followerSlots is how many rows share an author's count of followers, so that many
// new followers at once do not all wait for one row. It is prime because Snowflake
// ids mostly end in zero bits.
const followerSlots = 17

// Follows is a [timeline.Follows].
//
// Every change takes its locks in the same order: edges, then the users' counts and
// changes, then the authors' counts. The two kinds of count are in different tables, so users
// who follow each other at the same moment cannot deadlock.
type Follows struct {
	s       *Store
	changes *Changes
	followReads
}

// Follows returns the database's follow graph.
func (s *Store) Follows(ctx context.Context) (*Follows, error) {
	if err := s.migrate(ctx, "follows"); err != nil {
		return nil, err
	}
	changes, err := s.Changes(ctx, "timeline/follows")
	if err != nil {
		return nil, err
	}
	return &Follows{s, changes, newFollowReads(s)}, nil
}

// An edgeChange is a statement on one edge, and how it moves the counts.
type edgeChange struct {
	query string
	delta int64
}

var (
	addEdge    = edgeChange{`INSERT INTO gathuni_follows (user_id, author) VALUES ($1, $2) ON CONFLICT DO NOTHING`, 1}
	removeEdge = edgeChange{`DELETE FROM gathuni_follows WHERE user_id = $1 AND author = $2`, -1}
)

// Follow implements [timeline.Follows].
func (f *Follows) Follow(ctx context.Context, user, author int64) error {
	return f.s.write(ctx, func(tx session) error { return f.change(ctx, tx, addEdge, user, author) })
}

// Unfollow implements [timeline.Follows].
func (f *Follows) Unfollow(ctx context.Context, user, author int64) error {
	return f.s.write(ctx, func(tx session) error { return f.change(ctx, tx, removeEdge, user, author) })
}

// FollowTx is [timeline.Feed.Follow] in the caller's transaction. After an error, such
// as [timeline.ErrFull], it has changed nothing and the transaction is usable. Call
// [timeline.Feed.FollowsChanged] after the commit.
//
// Transactions that each change several follows can deadlock on Postgres, which then
// fails one of the calls. Use [Follows.Import] to add many.
func (f *Follows) FollowTx(ctx context.Context, tx Tx, user, author int64) error {
	return f.s.join(ctx, tx, func(tx session) error {
		if user == author { // users always see their own posts
			return checkPositive(user, author)
		}
		return f.change(ctx, tx, addEdge, user, author)
	})
}

// UnfollowTx is Unfollow in the caller's transaction, on the terms of [Follows.FollowTx].
func (f *Follows) UnfollowTx(ctx context.Context, tx Tx, user, author int64) error {
	return f.s.join(ctx, tx, func(tx session) error { return f.change(ctx, tx, removeEdge, user, author) })
}

// change runs a statement on one edge, and moves the counts if that changed it.
func (f *Follows) change(ctx context.Context, tx session, c edgeChange, user, author int64) error {
	if err := checkPositive(user, author); err != nil {
		return err
	}
	changed, err := tx.exec(ctx, c.query, user, author)
	if err != nil || changed == 0 {
		return wrap("change a follow", err)
	}
	return f.addCounts(ctx, tx, map[int64]int64{user: c.delta}, map[int64]int64{author: c.delta}, user%followerSlots)
}

// addCounts adds to how many each user follows and how many follow each author, and
// raises the versions of both.
//
// Caches trust a version that they have seen before. After a failover that lost a
// change, plain counting would give its number to a different change, so a version
// also keeps up with the clock.
func (f *Follows) addCounts(ctx context.Context, tx session, users, authors map[int64]int64, slot int64) error {
	d := f.s.dialect
	rows := `SELECT CAST(key AS BIGINT), amount, ` + d.clock()
	inOrder := ` FROM ` + d.amountRows("$1") + ` WHERE TRUE ORDER BY 1`
	add := ` DO UPDATE SET total = t.total + excluded.total,
		version = ` + d.greatest() + `(t.version + 1, excluded.version)`
	totals, err := queryAll(ctx, tx, scanKeyAmount[int64], `
		INSERT INTO gathuni_following_counts AS t (user_id, total, version) `+rows+inOrder+`
		ON CONFLICT (user_id)`+add+` RETURNING user_id, total`, amountList(users))
	if err != nil {
		return wrap("count follows", err)
	}
	for _, total := range totals {
		if total.Amount > timeline.MaxFollowing {
			return fmt.Errorf("%w: user %d would pass the limit of %d", timeline.ErrFull, total.Key, timeline.MaxFollowing)
		}
	}
	if err := f.changes.add(ctx, tx, slices.Collect(maps.Keys(users))...); err != nil {
		return err
	}
	_, err = tx.exec(ctx, `
		INSERT INTO gathuni_follower_counts AS t (author, total, version, slot) `+rows+`, CAST($2 AS INTEGER)`+inOrder+`
		ON CONFLICT (author, slot)`+add, amountList(authors), slot)
	return wrap("count followers", err)
}

// FollowChanges implements [timeline.Follows].
func (f *Follows) FollowChanges(ctx context.Context, cursor string) (timeline.Changes, error) {
	return f.changes.Since(ctx, cursor)
}

// Followers implements [timeline.Follows].
func (f *Follows) Followers(ctx context.Context, author, after int64, n int) ([]int64, error) {
	users, err := queryAll(ctx, f.s.db, sqlrows.ScanOne[int64],
		`SELECT user_id FROM gathuni_follows WHERE author = $1 AND user_id > $2 ORDER BY user_id`+
			f.s.dialect.firstRows("$3"),
		author, after, max(n, 0))
	return users, wrap("read followers", err)
}
