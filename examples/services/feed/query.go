package main

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
)

// placeholders returns "$1,$2,…" and the arguments that go with it.
func placeholders(ids []int64) (string, []any) {
	marks, args := make([]string, len(ids)), make([]any, len(ids))
	for i, id := range ids {
		marks[i], args[i] = "$"+strconv.Itoa(i+1), id
	}
	return strings.Join(marks, ","), args
}

// write runs one statement, in its turn among SQLite's writers.
func (s *service) write(ctx context.Context, query string, args ...any) (rows int64, err error) {
	err = s.app.SQL.Tx(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, query, args...)
		if err == nil {
			rows, err = result.RowsAffected()
		}
		return err
	})
	return rows, err
}
