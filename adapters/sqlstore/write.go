package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
)

// Write runs fn once, and keeps all of its writes if it returns nil. Otherwise, or on
// a panic, or if ctx ends first, it keeps none. It returns fn's error.
//
// On Postgres it is [Store.Tx]. On SQLite statements stay prepared, and calls that
// arrive together run one after another and share a commit, which makes each several
// times cheaper. Each returns once that commit is on disk, and one that fails undoes
// only its own writes. The others wait for fn, so keep it short, and let it write only
// through tx. The end of ctx stops fn's next statement, but not one that is running.
func (s *Store) Write(ctx context.Context, fn func(tx *WriteTx) error) error {
	if fn == nil {
		return errNilFunc
	}
	if s.dialect == Postgres {
		return s.Tx(ctx, func(tx *sql.Tx) error { return (&WriteTx{tx: tx, ctx: ctx}).run(fn) })
	}
	added := s.added.Load()
	err := s.writer.write(ctx, fn)
	if err == nil && s.added.Load() != added {
		s.wake.Notify()
	}
	return err
}

// ExecContext is [Store.Write] for one statement. On Postgres it takes one round trip,
// and may last twice the LockTimeout of [Options].
func (s *Store) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	if s.dialect == SQLite {
		err = s.Write(ctx, func(tx *WriteTx) error {
			result, err = tx.ExecContext(ctx, query, args...)
			return err
		})
	} else {
		err = s.alone(ctx, func(ctx context.Context, db session) error {
			result, err = db.execVerbatim(ctx, query, args...)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// A WriteTx runs the statements of one [Store.Write], and is a [Tx] for the parts to
// join. Its methods are those of [sql.Tx]. Use it from one goroutine, until the
// function that was given it returns.
type WriteTx struct {
	tx    *sql.Tx
	ctx   context.Context // that of Write
	group *group          // nil on Postgres
	ended bool
	// The transaction outlives a Write on SQLite, so it cannot close these.
	results []result
	latest  map[*sql.Stmt]result // of each prepared statement
}

// A result is a query's rows that the caller may have left open.
type result struct {
	rows *sql.Rows
	row  *sql.Row
}

// mayBeOpen knows closed rows by the error of Columns. A Row does not tell.
func (r result) mayBeOpen() bool {
	if r.row != nil {
		return true
	}
	_, err := r.rows.Columns()
	return err == nil
}

func (r result) close() {
	if r.row != nil {
		_ = r.row.Scan() // which closes it, whatever the error
	} else {
		_ = r.rows.Close()
	}
}

func (t *WriteTx) track(stmt *sql.Stmt, r result) {
	t.results = append(t.results, r)
	if stmt == nil {
		return
	}
	if t.latest == nil {
		t.latest = map[*sql.Stmt]result{}
	}
	t.latest[stmt] = r
}

// run calls fn, and returns nil if its writes are to be kept.
func (t *WriteTx) run(fn func(*WriteTx) error) error {
	defer func() {
		t.ended = true
		for _, r := range t.results {
			r.close()
		}
	}()
	if err := fn(t); err != nil {
		return err
	}
	return wrap("commit", t.refusal(t.ctx))
}

// ExecContext runs a statement that returns no rows.
func (t *WriteTx) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	ctx, stmt := t.statement(ctx, query)
	if stmt != nil {
		result, err = stmt.ExecContext(ctx, args...)
	} else {
		result, err = t.tx.ExecContext(ctx, query, args...)
	}
	t.ran(ctx, err)
	return result, err
}

// QueryContext runs a statement that returns rows.
func (t *WriteTx) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	ctx, stmt := t.statement(ctx, query)
	if stmt != nil {
		rows, err = stmt.QueryContext(ctx, args...)
	} else {
		rows, err = t.tx.QueryContext(ctx, query, args...)
	}
	if t.ran(ctx, err) {
		t.track(stmt, result{rows: rows})
	}
	return rows, err
}

// QueryRowContext runs a statement that returns at most one row.
func (t *WriteTx) QueryRowContext(ctx context.Context, query string, args ...any) (row *sql.Row) {
	ctx, stmt := t.statement(ctx, query)
	if stmt != nil {
		row = stmt.QueryRowContext(ctx, args...)
	} else {
		row = t.tx.QueryRowContext(ctx, query, args...)
	}
	if t.ran(ctx, row.Err()) {
		t.track(stmt, result{row: row})
	}
	return row
}

// Rollback gives up the writes, as returning an error would. If the function then
// returns nil, [Store.Write] returns [sql.ErrTxDone].
func (t *WriteTx) Rollback() error {
	if t.ended {
		return sql.ErrTxDone
	}
	t.ended = true
	return nil
}

// refusal returns why no more statements may run, if there is a reason.
func (t *WriteTx) refusal(ctx context.Context) error {
	switch {
	case t.ended:
		return sql.ErrTxDone
	case t.group != nil && t.group.err != nil:
		return t.group.err
	}
	return cmp.Or(t.ctx.Err(), ctx.Err())
}

// statement returns the context to run query under, and its prepared form if it has one.
func (t *WriteTx) statement(ctx context.Context, query string) (context.Context, *sql.Stmt) {
	if err := t.refusal(ctx); err != nil {
		return failedContext{ctx, err}, nil
	}
	if t.group == nil {
		return ctx, nil
	}
	stmt, err := t.group.prepared(query)
	if err != nil {
		return failedContext{ctx, err}, nil
	}
	// A prepared statement has one cursor, so running it again would end its open rows.
	if last, ok := t.latest[stmt]; ok && last.mayBeOpen() {
		stmt = nil
	}
	// If a write is interrupted, SQLite rolls back the whole transaction.
	return context.WithoutCancel(ctx), stmt
}

// ran follows each statement, and reports whether it succeeded in a group.
func (t *WriteTx) ran(ctx context.Context, err error) bool {
	if t.group == nil || ctx.Err() != nil {
		return false
	}
	if err != nil {
		t.group.checkOpen(err)
	}
	return err == nil
}

// A failedContext makes database/sql refuse a statement with err. There is no other
// way to put an error in a [sql.Row].
type failedContext struct {
	context.Context
	err error
}

func (c failedContext) Err() error { return c.err }

func (failedContext) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}
