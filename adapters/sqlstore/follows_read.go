package sqlstore

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/gathuni/gathuni/internal/batch"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/timeline"
)

// Following implements [timeline.Follows].
func (f *Follows) Following(ctx context.Context, user int64) (timeline.Following, error) {
	following, err := f.following.read(ctx, user)
	return following, wrap("read follows", err)
}

// FollowersVersion implements [timeline.Follows].
func (f *Follows) FollowersVersion(ctx context.Context, author int64) (int64, error) {
	version, err := f.followersVersion.read(ctx, author)
	return version, wrap("read the followers' version", err)
}

// Counts implements [timeline.Follows].
func (f *Follows) Counts(ctx context.Context, user int64) (timeline.Counts, error) {
	counts, err := f.counts.read(ctx, user)
	return counts, wrap("read counts", err)
}

// followReads has the queries about one user.
type followReads struct {
	following        *userQuery[timeline.Following]
	followersVersion *userQuery[int64]
	counts           *userQuery[timeline.Counts]
}

func newFollowReads(s *Store) followReads {
	ofUser := func(column string) string {
		return `COALESCE((SELECT ` + column + ` FROM gathuni_following_counts WHERE user_id = u.value), 0)`
	}
	ofSlots := func(column string) string {
		return `(SELECT CAST(COALESCE(sum(` + column + `), 0) AS BIGINT) FROM gathuni_follower_counts WHERE author = u.value)`
	}
	// The limit cuts nothing off. It keeps Postgres from expecting so many rows that it
	// would compile the query for each call.
	const follows = ` FROM gathuni_follows WHERE user_id = u.value`
	authors := s.dialect.pick(
		`to_json(ARRAY(SELECT author`+follows+` ORDER BY author`+s.dialect.firstRows(strconv.Itoa(timeline.MaxFollowing))+`))::text`,
		`(SELECT json_group_array(author)`+follows+`)`)
	return followReads{
		following:        newUserQuery(s, ofUser("version")+`, `+authors, scanFollowing),
		followersVersion: newUserQuery(s, ofSlots("version"), sqlrows.ScanOne[int64]),
		counts:           newUserQuery(s, ofSlots("total")+`, `+ofUser("total"), scanCounts),
	}
}

func scanFollowing(r sqlrows.Row) (f timeline.Following, err error) {
	var authors []byte
	if err = r.Scan(&f.Version, &authors); err == nil {
		err = json.Unmarshal(authors, &f.Authors)
	}
	slices.Sort(f.Authors) // SQLite promises no order
	return f, err
}

func scanCounts(r sqlrows.Row) (c timeline.Counts, err error) {
	err = r.Scan(&c.Followers, &c.Following)
	return c, err
}

// A userQuery reads one row about a user. Calls that arrive together share a statement,
// which starts after each of them did and so sees every write that they could.
type userQuery[T any] struct{ calls batch.Batcher[*userCall[T]] }

type userCall[T any] struct {
	user   int64
	result T
}

// newUserQuery returns the query for some columns, in which the user is u.value.
func newUserQuery[T any](s *Store, columns string, scan func(sqlrows.Row) (T, error)) *userQuery[T] {
	query := `SELECT ` + columns + ` FROM ` + s.dialect.intRows("$1") + ` AS u ORDER BY u.pos`
	send := func(ctx context.Context, calls []*userCall[T]) error {
		users := make([]int64, len(calls))
		for i, call := range calls {
			users[i] = call.user
		}
		results, err := queryAll(ctx, s.db, scan, query, s.dialect.ints(users))
		for i, result := range results {
			calls[i].result = result
		}
		return err
	}
	return &userQuery[T]{batch.Batcher[*userCall[T]]{Send: send, MaxSize: 64, MaxInFlight: 2, Timeout: MaxLockWait}}
}

func (q *userQuery[T]) read(ctx context.Context, user int64) (result T, err error) {
	call := &userCall[T]{user: user}
	if err := q.calls.Do(ctx, "", call); err != nil {
		return result, err
	}
	return call.result, nil
}
