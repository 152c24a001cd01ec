package sqlstore

import (
	"context"
	"math"

	"github.com/gathuni/gathuni/timeline"
)

// SQLite walks each author's part of the index from the top, and moves to the
// next author as soon as a row fails to make the best n so far. INDEXED BY keeps
// it from walking everyone's posts by id instead.
const recentSQLite = `
	SELECT id, author, pulled FROM gathuni_posts INDEXED BY gathuni_posts_live
	WHERE live AND author IN (SELECT value FROM json_each($1)) AND id <= $2
	ORDER BY id DESC LIMIT CAST($3 AS BIGINT)`

// recentPostgresOf returns the same query for Postgres, over a table of live posts.
//
// Postgres has no such early exit, and n posts from each of 1,000 authors is
// 1,000 times too many. So it first samples the newest few ($4) of each author.
// If the sample has an nth newest post, no older one can be in the answer, and
// the second pass stops there.
//
// The SELECTs around parameters hide them from the planner: if it sees a limit above
// an average author's posts, it fetches and sorts all of a prolific one's.
func recentPostgresOf(livePosts, newestFirst string) string {
	return `
	WITH recent_authors AS (SELECT unnest((SELECT $1::text::bigint[])) AS author),
	recent_cutoff AS (
		SELECT p.id FROM recent_authors AS a, LATERAL (
			SELECT id FROM ` + livePosts + ` WHERE author = a.author AND id <= $2::bigint
			ORDER BY ` + newestFirst + ` LIMIT (SELECT $4::bigint)) AS p
		ORDER BY p.id DESC OFFSET $3::bigint - 1 LIMIT 1)
	SELECT p.id, a.author, p.pulled FROM recent_authors AS a, LATERAL (
		SELECT id, pulled FROM ` + livePosts + `
		WHERE author = a.author AND id <= $2::bigint AND id >= COALESCE((SELECT id FROM recent_cutoff), 0)
		ORDER BY ` + newestFirst + ` LIMIT (SELECT $3::bigint)) AS p
	ORDER BY p.id DESC LIMIT $3`
}

// NULLS LAST matches gathuni_posts_live alone. Without it the planner may walk
// the index by id, and read every post to find that an author has none.
var recentPostgres = recentPostgresOf(
	`(SELECT id, author, pulled FROM gathuni_posts WHERE live) AS posts`, `id DESC NULLS LAST`)

// sampleSize is the $4 of recentPostgresOf.
func sampleSize(authors, n int) int {
	if authors <= 4 { // with so few, a second pass costs more than it saves
		return 0
	}
	return n/authors*2 + 2
}

// Recent implements [timeline.Posts]. It reads at most about n index entries
// for each author, usually a few, however many posts they have.
func (p *Posts) Recent(ctx context.Context, authors []int64, before int64, n int) ([]timeline.Post, error) {
	if len(authors) == 0 || n < 1 || before < 0 {
		return nil, ctx.Err()
	}
	top := int64(math.MaxInt64)
	if before > 0 {
		top = before - 1
	}
	list := p.s.dialect.ints(authors)
	if p.s.dialect == SQLite {
		return p.list(ctx, recentSQLite, list, top, n)
	}
	return p.list(ctx, recentPostgres, list, top, n, sampleSize(len(authors), n))
}
