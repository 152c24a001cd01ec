package drivers

import (
	"context"
	"database/sql"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/pagination"
)

// A typedKey is a row whose sort column is read as a T.
type typedKey[T any] struct {
	Value T
	N     int64
}

// A reader runs a query that selects a value and a number.
type reader[T any] func(ctx context.Context, query string, args ...any) ([]typedKey[T], error)

func throughSQL[T any](conn *sql.Conn) reader[T] {
	return func(ctx context.Context, query string, args ...any) ([]typedKey[T], error) {
		return sqlrows.QueryAll(ctx, conn, func(rows sqlrows.Row) (k typedKey[T], err error) {
			err = rows.Scan(&k.Value, &k.N)
			return k, err
		}, query, args...)
	}
}

func throughPgx[T any](conn *pgx.Conn) reader[T] {
	return func(ctx context.Context, query string, args ...any) ([]typedKey[T], error) {
		rows, _ := conn.Query(ctx, query, args...) // CollectRows returns the error
		return pgx.CollectRows(rows, pgx.RowToStructByPos[typedKey[T]])
	}
}

// checkWalks pages by one column of the table typed, each way, and compares with ORDER BY.
func checkWalks[T any](t *testing.T, read reader[T], dialect pagination.Dialect, column string, nulls pagination.Nulls) {
	t.Helper()
	pager, err := pagination.New([]byte("a secret for this test"), func(k typedKey[T]) typedKey[T] { return k }, nil)
	require.NoError(t, err)
	query := "SELECT " + column + ", n FROM typed WHERE "
	for _, desc := range []bool{false, true} {
		orderBy := column + map[bool]string{true: " DESC"}[desc] +
			map[pagination.Nulls]string{pagination.NullsFirst: " NULLS FIRST", pagination.NullsLast: " NULLS LAST"}[nulls]
		want, err := read(t.Context(), query+"1=1 ORDER BY "+orderBy+", n")
		require.NoError(t, err)
		order, err := pagination.NewOrder(dialect,
			pagination.Column[typedKey[T]]{Expr: column, Desc: desc, Nulls: nulls, Value: func(k typedKey[T]) any { return k.Value }},
			pagination.Column[typedKey[T]]{Name: "n", Value: func(k typedKey[T]) any { return k.N }})
		require.NoError(t, err)
		fetch := func(ctx context.Context, seek pagination.Seek[typedKey[T]]) ([]typedKey[T], error) {
			clause, err := order.SQL(seek)
			require.NoError(t, err)
			return read(ctx, query+clause.String(), clause.Args...)
		}
		for _, fromEnd := range []bool{false, true} {
			var got []typedKey[T]
			for page, err := range pager.Pages(t.Context(), pagination.Request{Limit: 2, FromEnd: fromEnd}, fetch) {
				require.NoError(t, err, "%T", want)
				if fromEnd {
					got = slices.Concat(page.Items, got)
				} else {
					got = append(got, page.Items...)
				}
				require.LessOrEqual(t, len(got), len(want))
			}
			require.Equal(t, want, got, orderBy)
		}
	}
}

// A scannedAddr lets database/sql read an address, which pgx can do by itself.
type scannedAddr struct{ netip.Addr }

func (a *scannedAddr) Scan(src any) error {
	if src == nil {
		return nil
	}
	return a.UnmarshalText(fmt.Appendf(nil, "%s", src))
}

// A scannedInt is a big.Int that only its MarshalText can send to a driver.
type scannedInt struct{ *big.Int }

func (n *scannedInt) Scan(src any) error {
	n.Int = new(big.Int)
	return n.UnmarshalText(fmt.Appendf(nil, "%s", src))
}

// The amounts differ beyond what a float64 holds, and some are equal with another scale.
const typedRows = `INSERT INTO typed VALUES
	(1, 'f47ac10b-58cc-4372-a567-0e02b2c3d479', '12345678901234567890.000000002', '10.0.0.2', '2026-03-26 06:00:00.000001'),
	(2, '00000000-0000-0000-0000-000000000000', '12345678901234567890.000000001', '9.0.0.1', NULL),
	(3, '9b2d6c1e-7a40-4c55-8f13-5d1e0a6b7c21', '1.50', NULL, '2026-03-26 06:00:00.000002'),
	(4, '9b2d6c1e-7a40-4c55-8f13-5d1e0a6b7c21', '1.5', '2001:db8::1', '2026-03-26 06:00:00.000002'),
	(5, '3c8e1f5a-0b97-4d62-a4c8-91f2e7d0b533', '1.500', '10.0.0.2', NULL),
	(6, 'd1a04b77-6e23-48f9-b50c-2a7c9e4f1d86', '0', NULL, '1999-01-01 00:00:00'),
	(7, '5e9f2a30-c4d1-4b8e-9a76-e03b8d5c6f14', '-7', '0.0.0.0', NULL)`

func TestKeysOfPostgresTypes(t *testing.T) {
	url, _ := servers.Postgres(t)
	db := connect(t, "pgx", url)
	_, err := db.ExecContext(t.Context(), `CREATE TABLE typed (n bigint, id uuid, amount numeric, addr inet, at timestamptz);`+typedRows)
	require.NoError(t, err)
	native, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer native.Close(t.Context())

	const dollar, unsaid, last = pagination.Dollar, pagination.NotNull, pagination.NullsLast
	checkWalks(t, throughSQL[uuid.UUID](db), dollar, "id", unsaid)
	checkWalks(t, throughPgx[uuid.UUID](native), dollar, "id", unsaid)
	checkWalks(t, throughSQL[pgtype.UUID](db), dollar, "id", unsaid)
	checkWalks(t, throughPgx[pgtype.UUID](native), dollar, "id", unsaid)
	checkWalks(t, throughSQL[pgtype.Numeric](db), dollar, "amount", unsaid)
	checkWalks(t, throughPgx[pgtype.Numeric](native), dollar, "amount", unsaid)
	checkWalks(t, throughPgx[pgtype.Numeric](native), dollar, "coalesce(nullif(amount, 1.5), 'NaN')", unsaid)
	checkWalks(t, throughSQL[decimal.Decimal](db), dollar, "amount", unsaid)
	checkWalks(t, throughPgx[decimal.Decimal](native), dollar, "amount", unsaid)
	checkWalks(t, throughPgx[decimal.NullDecimal](native), dollar, "nullif(amount, 1.5)", last)
	checkWalks(t, throughSQL[scannedInt](db), dollar, "round(amount)", unsaid)
	checkWalks(t, throughSQL[scannedAddr](db), dollar, "addr", last)
	checkWalks(t, throughPgx[netip.Addr](native), dollar, "addr", last)
	checkWalks(t, throughPgx[*netip.Addr](native), dollar, "addr", pagination.NullsFirst)
	// A pgtype column may hold NULLs without saying so, and loses no row.
	checkWalks(t, throughPgx[pgtype.Timestamptz](native), dollar, "at", unsaid)
}

func TestKeysOnSQLite(t *testing.T) {
	for _, driver := range []string{"sqlite", "sqlite3"} {
		db := connect(t, driver, ":memory:")
		_, err := db.ExecContext(t.Context(), `CREATE TABLE typed (n INT, id TEXT, amount TEXT, addr TEXT, at TEXT);`+typedRows)
		require.NoError(t, err)

		const question, last = pagination.Question, pagination.NullsLast
		checkWalks(t, throughSQL[uuid.UUID](db), question, "id", pagination.NotNull)
		checkWalks(t, throughSQL[decimal.Decimal](db), question, "CAST(n % 3 + 0.25 AS TEXT)", pagination.NotNull)
		checkWalks(t, throughSQL[scannedAddr](db), question, "addr", last)
		checkWalks(t, throughSQL[*string](db), question, "iif(n % 2, upper(addr), addr) COLLATE NOCASE", last)
		checkWalks(t, throughSQL[sql.Null[[]byte]](db), question, "CAST(addr AS BLOB)", pagination.NullsFirst)
	}
}
