package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/timeline"
)

// TimelineSource returns the posts and follows in your own tables, for
// [timeline.NewFromSource]. It creates nothing, and only reads.
//
// Describe the tables with two queries whose columns are integers with these names:
//
//	SELECT id, user_id AS author FROM posts WHERE deleted_at IS NULL
//	SELECT follower_id AS follower, followee_id AS author, id AS version FROM follows
//
// The version is that of [timeline.Follow]. The queries are used as subqueries, so they
// take no parameters and must be your own text, never a user's. To be fast they need
// indexes of posts by id and by (author, id), and of follows by follower and by
// (author, follower).
func (s *Store) TimelineSource(ctx context.Context, posts, follows string) (timeline.Source, error) {
	source := &timelineSource{s: s, tables: strings.NewReplacer(
		"{posts}", `(SELECT id, author, FALSE AS pulled FROM `+subquery(posts)+` WHERE author IS NOT NULL) AS posts`,
		"{follows}", subquery(follows),
	)}
	_, errPosts := source.Latest(ctx, 0, 1)
	_, errFollows := source.Following(ctx, 0)
	if err := cmp.Or(errPosts, errFollows); err != nil {
		return nil, fmt.Errorf("%w (posts need the columns id and author; follows need follower, author and version)", err)
	}
	return source, nil
}

// subquery puts a query in brackets. The new line ends any comment on its last line.
func subquery(query string) string {
	return "(" + strings.TrimSuffix(strings.TrimSpace(query), ";") + "\n) AS yours"
}

type timelineSource struct {
	s      *Store
	tables *strings.Replacer // puts the caller's queries in place of {posts} and {follows}
}

// querySource is queryAll, except that [Store.rewrite] does not touch the caller's queries.
func querySource[T any](
	ctx context.Context, t *timelineSource, scan func(sqlrows.Row) (T, error), query string, args ...any,
) ([]T, error) {
	all, err := queryVerbatim(ctx, t.s.db, scan, t.tables.Replace(t.s.rewrite(query)), args...)
	return all, wrap("read the timeline's source", err)
}

// The parameters below are cast, because the caller's columns may be 32-bit integers.

func (t *timelineSource) Get(ctx context.Context, ids []int64) ([]timeline.Post, error) {
	d := t.s.dialect
	return querySource(ctx, t, scanPost, `SELECT id, author, pulled FROM {posts} WHERE id`+d.inInts("$1"), d.ints(ids))
}

func (t *timelineSource) Recent(ctx context.Context, authors []int64, maxID int64, n int) ([]timeline.Post, error) {
	d := t.s.dialect
	if d == Postgres {
		query := recentPostgresOf(`{posts}`, `id DESC`)
		return querySource(ctx, t, scanPost, query, d.ints(authors), maxID, n, sampleSize(len(authors), n))
	}
	// This is recentSQLite for an index whose name is unknown. CROSS JOIN makes the
	// authors the outer loop, which keeps SQLite from walking everyone's posts by id.
	return querySource(ctx, t, scanPost, `
		SELECT id, author, pulled FROM `+d.intRows("$1")+` AS a CROSS JOIN {posts}
		WHERE author = a.value AND id <= $2 ORDER BY id DESC`+d.firstRows("$3"), d.ints(authors), maxID, n)
}

func (t *timelineSource) Latest(ctx context.Context, maxID int64, n int) ([]timeline.Post, error) {
	return querySource(ctx, t, scanPost,
		`SELECT id, author, pulled FROM {posts} WHERE id <= CAST($1 AS BIGINT) ORDER BY id DESC`+
			t.s.dialect.firstRows("$2"), maxID, n)
}

func (t *timelineSource) Following(ctx context.Context, user int64) ([]timeline.Follow, error) {
	scan := func(r sqlrows.Row) (f timeline.Follow, err error) {
		err = r.Scan(&f.Author, &f.Version)
		return f, err
	}
	// One row past the limit is enough for the feed to refuse the user.
	return querySource(ctx, t, scan,
		`SELECT author, COALESCE(version, 0) FROM {follows}
		WHERE follower = CAST($1 AS BIGINT) AND author IS NOT NULL LIMIT CAST($2 AS BIGINT)`, user, timeline.MaxFollowing+1)
}

func (t *timelineSource) Followers(ctx context.Context, author, after int64, n int) ([]int64, error) {
	return querySource(ctx, t, sqlrows.ScanOne[int64],
		`SELECT DISTINCT follower FROM {follows} WHERE author = CAST($1 AS BIGINT) AND follower > CAST($2 AS BIGINT)
		ORDER BY follower`+t.s.dialect.firstRows("$3"), author, after, n)
}
