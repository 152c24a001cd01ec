package drivers

import (
	"context"
	"database/sql"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/pagination"
)

// A postKey is a row of the posts table, with its time read as a T.
type postKey[T any] struct {
	At T
	ID int64
}

// eachTimeColumn runs test on a table of posts for each driver, dialect and way to fill its time.
func eachTimeColumn(t *testing.T, test func(t *testing.T, db *sql.DB, dialect pagination.Dialect)) {
	dhaka := time.FixedZone("BST", 6*3600)
	fills := map[string]func(i int) (expression string, args []any){
		"CURRENT_TIMESTAMP": func(int) (string, []any) { return "CURRENT_TIMESTAMP", nil },
		"time.Now":          func(int) (string, []any) { return "?", []any{time.Now()} },
		"two zones": func(i int) (string, []any) {
			return "?", []any{time.UnixMilli(int64(i/3) * 120).In([]*time.Location{time.UTC, dhaka}[i%2])}
		},
		"strftime":  func(int) (string, []any) { return "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')", nil },
		"unixepoch": func(i int) (string, []any) { return "unixepoch() + ?", []any{i / 3} },
	}
	dialects := map[string]pagination.Dialect{"Dollar": pagination.Dollar, "Question": pagination.Question}
	for _, driver := range []string{"sqlite", "sqlite3"} {
		for fillName, fill := range fills {
			db, err := sql.Open(driver, filepath.Join(t.TempDir(), "posts.db"))
			require.NoError(t, err)
			t.Cleanup(func() { db.Close() })
			db.SetMaxOpenConns(1)
			_, err = db.Exec(`PRAGMA synchronous = OFF; CREATE TABLE posts (id INTEGER PRIMARY KEY, owner TEXT, at DATETIME)`)
			require.NoError(t, err)
			for i := range 8 {
				expression, args := fill(i)
				_, err := db.Exec(`INSERT INTO posts (owner, at) VALUES ('Trisha', `+expression+`)`, args...)
				require.NoError(t, err)
			}
			for name, dialect := range dialects {
				t.Run(driver+"/"+fillName+"/"+name, func(t *testing.T) { test(t, db, dialect) })
			}
		}
	}
}

// walkPosts pages through the posts, selecting their time by the expression at, and
// returns their ids in the list's order.
func walkPosts[T any](ctx context.Context, db *sql.DB, dialect pagination.Dialect, at string, desc, fromEnd bool) ([]int64, error) {
	order, err := pagination.NewOrder(dialect,
		pagination.Column[postKey[T]]{Name: "posts.at", Desc: desc, Value: func(k postKey[T]) any { return k.At }},
		pagination.Column[postKey[T]]{Name: "id", Value: func(k postKey[T]) any { return k.ID }})
	if err != nil {
		return nil, err
	}
	pager, err := pagination.New([]byte("a secret for this test"), func(k postKey[T]) postKey[T] { return k }, nil)
	if err != nil {
		return nil, err
	}
	// The query has arguments of its own, and uses one of them twice.
	query := `SELECT ` + at + `, id FROM posts WHERE owner = $1 AND id > $2 AND owner >= $1 AND `
	fetch := func(ctx context.Context, seek pagination.Seek[postKey[T]]) (posts []postKey[T], _ error) {
		clause, err := order.SQL(seek, "Trisha", 0)
		if err != nil {
			return nil, err
		}
		rows, err := db.QueryContext(ctx, query+clause.String(), clause.Args...)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		for rows.Next() {
			var post postKey[T]
			if err := rows.Scan(&post.At, &post.ID); err != nil {
				return nil, err
			}
			posts = append(posts, post)
		}
		return posts, rows.Err()
	}

	var ids []int64
	for page, err := range pager.Pages(ctx, pagination.Request{Limit: 3, FromEnd: fromEnd}, fetch) {
		if err != nil || len(ids) > 20 {
			return ids, err
		}
		if fromEnd {
			slices.Reverse(page.Items)
		}
		for _, post := range page.Items {
			ids = append(ids, post.ID)
		}
	}
	if fromEnd {
		slices.Reverse(ids)
	}
	return ids, nil
}

func TestPagingByAParsedTimeIsRefusedBeforeTheFirstPage(t *testing.T) {
	eachTimeColumn(t, func(t *testing.T, db *sql.DB, dialect pagination.Dialect) {
		for _, fromEnd := range []bool{false, true} {
			ids, err := walkPosts[time.Time](t.Context(), db, dialect, "at", false, fromEnd)
			require.ErrorContains(t, err, "CAST(posts.at AS TEXT)", "the walk gave %v", ids)
			require.Empty(t, ids)
		}
	})
}

func TestPagingByStoredTimeGivesEachRowOnce(t *testing.T) {
	eachTimeColumn(t, func(t *testing.T, db *sql.DB, dialect pagination.Dialect) {
		for order, desc := range map[string]bool{"at, id": false, "at DESC, id": true} {
			var want []int64
			for offset := range 8 {
				var id int64
				require.NoError(t, db.QueryRow(`SELECT id FROM posts ORDER BY `+order+` LIMIT 1 OFFSET ?`, offset).Scan(&id))
				want = append(want, id)
			}
			for _, fromEnd := range []bool{false, true} {
				ids, err := walkPosts[pagination.TimeText](t.Context(), db, dialect, "CAST(at AS TEXT)", desc, fromEnd)
				require.NoError(t, err)
				require.Equal(t, want, ids)
			}
		}

		// Without the CAST, the driver would hand over a time that it has rewritten.
		ids, err := walkPosts[pagination.TimeText](t.Context(), db, dialect, "at", false, false)
		require.ErrorContains(t, err, "AS TEXT")
		require.Empty(t, ids)
	})
}
