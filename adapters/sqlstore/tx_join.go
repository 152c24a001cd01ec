package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// A Tx is a transaction of yours for a part to join. It is a *sql.Tx, a type that
// embeds one, a *[WriteTx], or the result of [Pgx]. The store never commits it or rolls it back.
type Tx interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	// Rollback is here so that a *sql.DB, which is no transaction, does not compile.
	Rollback() error
}

// Pgx makes a [Tx] of a pgx.Tx, as in outbox.Add(ctx, sqlstore.Pgx(tx), event). The
// type arguments are inferred. They let this package call pgx without importing it.
func Pgx[Tag pgxTag, Rows pgxRows](tx pgxTx[Tag, Rows]) Tx {
	if tx == nil {
		return nil // which every part refuses
	}
	return pgxAdapter[Tag, Rows]{tx}
}

// These are the methods that the store uses of pgx.Tx, pgconn.CommandTag and pgx.Rows.
type (
	pgxTx[Tag pgxTag, Rows pgxRows] interface {
		Exec(ctx context.Context, query string, args ...any) (Tag, error)
		Query(ctx context.Context, query string, args ...any) (Rows, error)
		Rollback(ctx context.Context) error
	}
	pgxTag interface {
		RowsAffected() int64
	}
	pgxRows interface {
		sqlrows.Rows
		Close()
	}
)

type pgxAdapter[Tag pgxTag, Rows pgxRows] struct{ tx pgxTx[Tag, Rows] }

func (p pgxAdapter[Tag, Rows]) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	tag, err := p.tx.Exec(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(tag.RowsAffected()), nil
}

func (p pgxAdapter[Tag, Rows]) Rollback() error { return p.tx.Rollback(context.Background()) }

func (p pgxAdapter[Tag, Rows]) query(ctx context.Context, read readRows, query string, args ...any) error {
	rows, err := p.tx.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return read(rows)
}

// in returns the session of the caller's transaction.
func (s *Store) in(tx Tx) (session, error) {
	if tx == nil || tx == (*sql.Tx)(nil) || tx == (*WriteTx)(nil) {
		return session{}, fmt.Errorf("%w: the transaction is nil", ErrInvalid)
	}
	switch tx := tx.(type) {
	case *WriteTx:
		return session{s: s, tx: sqlConn{tx}, own: true}, nil
	case conn:
		return session{s: s, tx: tx}, nil
	case sqlQuerier:
		return session{s: s, tx: sqlConn{tx}}, nil
	}
	return session{}, fmt.Errorf("%w: a %T is not a *sql.Tx, a *WriteTx or the result of Pgx", ErrInvalid, tx)
}

// join is [Store.write] inside the caller's transaction. It runs fn under a savepoint.
// If fn fails, its writes are undone and the transaction stays usable, even after an
// error that would make Postgres refuse every later statement.
func (s *Store) join(ctx context.Context, tx Tx, fn func(tx session) error) error {
	joined, err := s.in(tx)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `SAVEPOINT gathuni`); err != nil {
		return wrap("set a savepoint", err)
	}
	failure := fn(joined)

	// The transaction may outlive ctx, and must not be left with half of fn's writes.
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.lockTimeout)
	defer cancel()
	if failure != nil {
		_, err = tx.ExecContext(ending, `ROLLBACK TO SAVEPOINT gathuni`)
	}
	if err == nil {
		_, err = tx.ExecContext(ending, `RELEASE SAVEPOINT gathuni`)
	}
	if err == nil {
		return failure
	}
	// The transaction is broken, so the error must not match a refusal, which would leave it usable.
	if failure != nil {
		err = fmt.Errorf("%w, after the error %q", err, failure.Error())
	}
	return wrap("end a savepoint", errors.Join(err, ctx.Err()))
}
