// Package sqlrows reads the results of SQL queries into slices.
package sqlrows

import (
	"context"
	"database/sql"
)

// A Querier is a *sql.DB or a *sql.Tx.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A Row is the current row of a result, from database/sql or from pgx.
type Row interface {
	Scan(dest ...any) error
}

// Rows is the result of a query, from database/sql or from pgx.
type Rows interface {
	Row
	Next() bool
	Err() error
}

// QueryAll runs a query and returns what scan makes of each row.
func QueryAll[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...) //nolint:rowserrcheck // ScanAll checks it
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return ScanAll(rows, scan)
}

// ScanAll returns what scan makes of each row. The caller closes rows.
func ScanAll[T any](rows Rows, scan func(Row) (T, error)) ([]T, error) {
	var all []T
	for rows.Next() {
		v, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, rows.Err()
}

// ScanOne scans a row of one column.
func ScanOne[T any](row Row) (T, error) {
	var v T
	err := row.Scan(&v)
	return v, err
}
