package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// A session runs this package's statements, either in a transaction or each by
// itself on the pool. Every statement goes through one, so that it means the same
// whatever the driver and the connection's settings.
//
//   - To read, use the session s.db.
//   - To write with one statement, use [Store.exec].
//   - To write with several, use the session that [Store.write] passes on.
//   - To join the caller's transaction, use [Store.in], or [Store.join] if a refusal
//     can come after a write.
type session struct {
	s  *Store
	tx conn // nil on the pool
	// own says that Store.Tx began tx, which therefore waits for the standby already.
	own bool
	// writes says that the pool is the one for writes.
	writes bool
}

// write is [Store.Write] for this package's statements.
func (s *Store) write(ctx context.Context, fn func(tx session) error) error {
	return s.Write(ctx, func(tx *WriteTx) error { return fn(session{s: s, tx: sqlConn{tx}, own: true}) })
}

// exec runs one write by itself and returns the number of rows that it changed.
func (s *Store) exec(ctx context.Context, query string, args ...any) (int64, error) {
	return rowsAffected(s.ExecContext(ctx, s.rewrite(query), args...))
}

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// batchTimeout bounds a batch of writes. It is long enough that a wait for a lock ends
// first, with [ErrBusy].
func (s *Store) batchTimeout() time.Duration { return 4 * max(s.lockTimeout, MaxLockWait) }

// alone runs a Postgres write of one statement, with no transaction around it.
func (s *Store) alone(ctx context.Context, fn func(context.Context, session) error) error {
	// There is nowhere to set lock_timeout, so the client keeps the time: one
	// LockTimeout to wait, and one more for the work.
	bounded, cancel := context.WithTimeout(ctx, 2*s.lockTimeout)
	defer cancel()
	err := fn(bounded, session{s: s, writes: true})
	if err == nil {
		err = s.checkCommit(bounded)
	}
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w: %w", ErrBusy, err)
	}
	return err
}

// rewrite adapts a statement to the database. Statements are written with the
// placeholders $1, $2 and so on, and use a dollar sign for nothing else. A table's
// name follows a space.
func (s *Store) rewrite(query string) string {
	if s.dialect == SQLite {
		// To SQLite $2 is only a name, and a driver may bind names in the order in
		// which they first appear. ?2 is the second argument with every driver.
		return strings.ReplaceAll(query, "$", "?")
	}
	if schema := s.schema.Load(); schema != nil {
		return strings.ReplaceAll(query, " gathuni_", " "+*schema+".gathuni_")
	}
	return query
}

// exec runs a write and returns the number of rows that it changed.
func (c session) exec(ctx context.Context, query string, args ...any) (int64, error) {
	return rowsAffected(c.execVerbatim(ctx, c.s.rewrite(query), args...))
}

// execVerbatim runs a write that needs no more rewriting.
func (c session) execVerbatim(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = c.run(ctx, func(q conn) error {
		result, err = q.ExecContext(ctx, query, args...)
		return err
	})
	if err != nil {
		return nil, err
	}
	if changed, _ := result.RowsAffected(); changed == 0 { // 0 too if it is unknown
		err = c.confirmResend(ctx)
	}
	return result, err
}

// queryRow returns a query for at most one row, whose Scan works like that of [sql.Row].
func (c session) queryRow(ctx context.Context, query string, args ...any) row {
	return func(dest ...any) error {
		scan := func(r sqlrows.Row) (struct{}, error) { return struct{}{}, r.Scan(dest...) }
		found, err := queryAll(ctx, c, scan, query, args...)
		if err == nil && len(found) == 0 {
			return sql.ErrNoRows
		}
		return err
	}
}

// A row is a query for one row that has yet to run.
type row func(dest ...any) error

// Scan runs the query and copies the row's columns to dest.
func (r row) Scan(dest ...any) error { return r(dest...) }

// queryAll is [sqlrows.QueryAll] in a session. On the pool, scan may see a row twice.
func queryAll[T any](
	ctx context.Context, c session, scan func(sqlrows.Row) (T, error), query string, args ...any,
) ([]T, error) {
	return queryVerbatim(ctx, c, scan, c.s.rewrite(query), args...)
}

// queryVerbatim is queryAll for a statement that needs no more rewriting.
func queryVerbatim[T any](
	ctx context.Context, c session, scan func(sqlrows.Row) (T, error), query string, args ...any,
) (all []T, err error) {
	read := func(rows sqlrows.Rows) (err error) {
		all, err = sqlrows.ScanAll(rows, scan)
		return err
	}
	err = c.run(ctx, func(q conn) error { return q.query(ctx, read, query, args...) })
	return all, err
}

// A conn runs statements through database/sql or through pgx.
type conn interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	// query runs a query, passes its rows to read, and closes them.
	query(ctx context.Context, read readRows, query string, args ...any) error
}

type readRows func(sqlrows.Rows) error

// A sqlQuerier is a *sql.DB, a *sql.Tx, a [Store] or a [WriteTx].
type sqlQuerier interface {
	sqlrows.Querier
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// A sqlConn is the conn of database/sql.
type sqlConn struct{ sqlQuerier }

func (c sqlConn) query(ctx context.Context, read readRows, query string, args ...any) error {
	rows, err := c.QueryContext(ctx, query, args...) //nolint:rowserrcheck // read checks it
	if err != nil {
		return err
	}
	defer rows.Close()
	return read(rows)
}

// run runs one statement. On the pool it repeats a statement that failed, with no
// effect, only because of how the connection is set up.
func (c session) run(ctx context.Context, statement func(conn) error) error {
	if c.tx != nil {
		return statement(c.tx)
	}
	if c.s.dialect == SQLite { // the connection may have no busy timeout
		return whileLocked(ctx, func() error { return statement(sqlConn{c.s}) })
	}
	// A statement by itself saves the round trips of BEGIN and COMMIT, but has the
	// server's default isolation level. Above READ COMMITTED it can lose a race.
	pool := c.s.pool
	if c.writes {
		pool = c.s.writePool
	}
	err := statement(sqlConn{pool})
	if hasState(err, serializationFailure) {
		return c.s.Tx(ctx, func(tx *sql.Tx) error { return statement(sqlConn{tx}) })
	}
	return err
}

// Postgres's SQLSTATE codes.
const (
	serializationFailure = "40001"
	lockNotAvailable     = "55P03"
)

// hasState reports whether err is a Postgres error with the given SQLSTATE code.
func hasState(err error, code string) bool {
	var state interface{ SQLState() string }
	return errors.As(err, &state) && state.SQLState() == code
}

// wrap names the operation that failed. It passes nil through.
func wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sqlstore: %s: %w", op, err)
}
