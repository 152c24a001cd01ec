package sqlstore_test

import (
	"context"
	"database/sql"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/timeline"
)

// appTables is an application with 32-bit ids and soft deletes.
type appTables struct {
	timeline.Source
	db      *sql.DB
	follows *int // the last row id
}

const (
	// The dollar sign, the comment and the semicolon must all come through.
	appPosts   = "SELECT id, user_id AS author FROM posts WHERE state <> '$deleted' -- live posts"
	appFollows = "SELECT fan AS follower, star AS author, id AS version FROM follows;\n"
)

func createAppTables(ctx context.Context, db *sql.DB) {
	sure(db.ExecContext(ctx, `
		CREATE TABLE posts (id INTEGER PRIMARY KEY, user_id INTEGER, state TEXT NOT NULL DEFAULT 'live');
		CREATE INDEX posts_by_user ON posts (user_id, id);
		CREATE TABLE follows (id INTEGER PRIMARY KEY, fan INTEGER NOT NULL, star INTEGER NOT NULL);
		CREATE INDEX follows_by_fan ON follows (fan);
		CREATE INDEX follows_by_star ON follows (star, fan)`))
}

func (a appTables) exec(ctx context.Context, query string, args ...any) error {
	_, err := a.db.ExecContext(ctx, query, args...)
	return err
}

func (a appTables) AddPost(ctx context.Context, author, id int64) error {
	return a.exec(ctx, `INSERT INTO posts (id, user_id) VALUES ($1, $2)`, id, author)
}

func (a appTables) DeletePost(ctx context.Context, id int64) error {
	return a.exec(ctx, `UPDATE posts SET state = '$deleted' WHERE id = $1`, id)
}

func (a appTables) SetFollow(ctx context.Context, user, author int64, follows bool) error {
	if !follows {
		return a.exec(ctx, `DELETE FROM follows WHERE fan = $1 AND star = $2`, user, author)
	}
	*a.follows++
	return a.exec(ctx, `INSERT INTO follows VALUES ($1, $2, $3)`, *a.follows, user, author)
}

func TestTimelineSourceContract(t *testing.T) {
	conforms(t, storetest.TimelineSource, func(ctx context.Context, s *sqlstore.Store) (storetest.TimelineTables, error) {
		createAppTables(ctx, s.DB())
		source, err := s.TimelineSource(ctx, appPosts, appFollows)
		return appTables{source, s.DB(), new(int)}, err
	})
}

func TestTimelineSourceNamesTheColumnsThatItNeeds(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, s := t.Context(), b.open(t)
		createAppTables(ctx, s.DB())
		for _, queries := range [][2]string{{"SELECT * FROM posts", appFollows}, {appPosts, "SELECT * FROM follows"}, {}} {
			_, err := s.TimelineSource(ctx, queries[0], queries[1])
			require.ErrorContains(t, err, "need the columns")
		}
	})
}

func TestTimelineSourceSeeksInTheApplicationsIndexes(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, spy := t.Context(), newPlanSpy(t, b)
		db := spy.plain.DB()
		createAppTables(ctx, db)
		const rows = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) `
		sure(db.ExecContext(ctx, rows+`INSERT INTO posts (id, user_id) SELECT i, 1 + i % 100 FROM n`))
		sure(db.ExecContext(ctx, rows+`INSERT INTO follows SELECT i, 1 + i / 100, 1 + i % 100 FROM n`))
		source := sure(spy.watched.TimelineSource(ctx, appPosts, appFollows))
		for range 2 { // without statistics, and then with them
			sure(source.Recent(ctx, []int64{1, 2, 3, 4, 5, 6}, math.MaxInt64, 20))
			require.Contains(t, spy.plan(), "posts_by_user")
			require.NotRegexp(t, `Seq Scan|posts_pkey|INTEGER PRIMARY KEY`, spy.plan())
			sure(source.Latest(ctx, math.MaxInt64, 20))
			require.NotRegexp(t, `Seq Scan|Sort|TEMP B-TREE`, spy.plan())
			sure(source.Followers(ctx, 1, 0, 20))
			require.Contains(t, spy.plan(), "follows_by_star")
			sure(db.ExecContext(ctx, `ANALYZE posts; ANALYZE follows`))
		}
	})
}

func TestRecentSeeksEachAuthor(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, spy := t.Context(), newPlanSpy(t, b)
		sure(spy.plain.Posts(ctx))
		sure(spy.plain.DB().ExecContext(ctx, `
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
			INSERT INTO gathuni_posts (author, id, pulled) SELECT 1 + i % 10, i, FALSE FROM n;
			ANALYZE gathuni_posts`))
		sure(sure(spy.watched.Posts(ctx)).Recent(ctx, []int64{1, 2, 3, 4, 5, 6}, 0, 20))
		require.Contains(t, spy.plan(), "gathuni_posts_live")
		require.NotRegexp(t, `Seq Scan|Bitmap|id_key|pkey`, spy.plan())
	})
}
