package drivers

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/pagination"
)

// The statements, types and methods here have the shape that sqlc gives them for pgx.

const firstBooks = `SELECT id, price FROM books ORDER BY price NULLS LAST, id LIMIT $1`

// Each branch is one range of the index. Postgres skips those that the key rules out.
const booksAfter = `
(SELECT id, price FROM books WHERE (price, id) > ($1::numeric, $2::uuid) ORDER BY price, id LIMIT $3)
UNION ALL
(SELECT id, price FROM books WHERE $1::numeric IS NOT NULL AND price IS NULL ORDER BY price, id LIMIT $3)
UNION ALL
(SELECT id, price FROM books WHERE $1::numeric IS NULL AND price IS NULL AND id > $2 ORDER BY price, id LIMIT $3)
ORDER BY price NULLS LAST, id LIMIT $3`

type Book struct {
	ID    pgtype.UUID
	Price pgtype.Numeric
}

type BooksAfterParams struct {
	Price pgtype.Numeric
	ID    pgtype.UUID
	Limit int32
}

type bookQueries struct{ db *pgx.Conn }

func (q bookQueries) FirstBooks(ctx context.Context, limit int32) ([]Book, error) {
	rows, _ := q.db.Query(ctx, firstBooks, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Book])
}

func (q bookQueries) BooksAfter(ctx context.Context, arg BooksAfterParams) ([]Book, error) {
	rows, _ := q.db.Query(ctx, booksAfter, arg.Price, arg.ID, arg.Limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Book])
}

func TestStaticQueriesOnANullableColumn(t *testing.T) {
	url, _ := servers.Postgres(t)
	db, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), `CREATE TABLE books AS
			SELECT md5(i::text)::uuid AS id, nullif(i % 3, 0) / 4.0 AS price FROM generate_series(1, 6000) i;
		CREATE INDEX ON books (price, id); ANALYZE books`)
	require.NoError(t, err)
	q := bookQueries{db}

	pager, err := pagination.New([]byte("a secret for this test"), func(b Book) Book { return b }, nil)
	require.NoError(t, err)
	fetch := pager.Static(pagination.Queries[Book, Book]{
		First: func(ctx context.Context, limit int) ([]Book, error) {
			return q.FirstBooks(ctx, int32(limit))
		},
		After: func(ctx context.Context, key Book, limit int) ([]Book, error) {
			return q.BooksAfter(ctx, BooksAfterParams{Price: key.Price, ID: key.ID, Limit: int32(limit)})
		},
	})

	var got []Book
	for page, err := range pager.Pages(t.Context(), pagination.Request{Limit: 97}, fetch) {
		require.NoError(t, err)
		got = append(got, page.Items...)
		require.LessOrEqual(t, len(got), 6000)
	}
	want, err := q.FirstBooks(t.Context(), 6000)
	require.NoError(t, err)
	require.Equal(t, want, got)

	for _, key := range []Book{want[3000], want[5000]} {
		rows, _ := db.Query(t.Context(), "EXPLAIN "+booksAfter, key.Price, key.ID, 21)
		plan, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(t, err)
		require.True(t, slices.ContainsFunc(plan, func(line string) bool { return strings.Contains(line, "Index Cond") }), plan)
		require.NotRegexp(t, "Seq Scan|Bitmap|  Filter:", strings.Join(plan, "\n"))
	}
}
