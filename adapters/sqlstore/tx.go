package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Tx runs fn in a transaction, and commits if fn returns nil. Otherwise, or on a
// panic, it rolls back. It returns fn's error, and never runs fn twice.
//
// On Postgres the transaction is READ COMMITTED, within the IdleTimeout and
// LockTimeout of [Options]. Its commit waits for a synchronous standby even if fn
// wrote nothing. On SQLite it holds the write lock from its start, so fn must write
// only through tx: a second transaction would wait for the first. It also has a commit
// to itself and parses each statement, so prefer [Store.Write] where writes are many.
func (s *Store) Tx(ctx context.Context, fn func(tx *sql.Tx) error) error {
	if fn == nil {
		return errNilFunc
	}
	if s.dialect == SQLite {
		return s.writer.alone(ctx, func(tx *sql.Tx) error { return s.runTx(ctx, tx, fn) })
	}
	tx, err := s.beginPostgres(ctx)
	if err != nil {
		return wrap("begin", err)
	}
	return s.runTx(ctx, tx, fn)
}

var errNilFunc = fmt.Errorf("%w: the transaction's function is nil", ErrInvalid)

// runTx calls fn and ends tx.
func (s *Store) runTx(ctx context.Context, tx *sql.Tx, fn func(tx *sql.Tx) error) error {
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit

	added := s.added.Load()
	err := fn(tx)
	if hasState(err, lockNotAvailable) {
		return fmt.Errorf("%w: %w", ErrBusy, err)
	}
	if err != nil {
		return err
	}
	// database/sql hears of the context's end a moment after fn can, and until then would commit.
	if err := ctx.Err(); err != nil {
		return wrap("commit", err)
	}
	if err := tx.Commit(); err != nil {
		if errors.Is(err, sql.ErrTxDone) && ctx.Err() != nil {
			err = ctx.Err() // which is why database/sql rolled back
		}
		return wrap("commit", err)
	}
	if s.added.Load() != added {
		s.wake.Notify()
	}
	return wrap("commit", s.checkCommit(ctx))
}

func (s *Store) beginPostgres(ctx context.Context) (*sql.Tx, error) {
	tx, err := s.writePool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	// pgx prepares a query once, but would parse and plan an Exec with no arguments each time.
	var ignored string
	if err := tx.QueryRowContext(ctx, s.txSetup).Scan(&ignored); err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}

// txSetup returns the statement that starts each Postgres transaction.
//
// A client that is stopped or cut off cannot end its transaction, so the server must.
// Such a client is either idle or no longer reading a reply, and each has a timeout.
func txSetup(idleTimeout, lockTimeout time.Duration) string {
	return `SELECT concat(` + lowerTimeout("idle_in_transaction_session_timeout", idleTimeout) +
		`, ` + lowerTimeout("lock_timeout", lockTimeout) +
		fmt.Sprintf(`, set_config('tcp_user_timeout', '%d', true)`, idleTimeout.Milliseconds()) +
		`, (` + awaitStandby + `))`
}

// lowerTimeout returns an expression that sets a timeout until the transaction ends,
// unless the connection has a shorter one. To Postgres, 0 means none.
func lowerTimeout(setting string, timeout time.Duration) string {
	return fmt.Sprintf(`CASE WHEN current_setting('%[1]s')::interval NOT BETWEEN '1 ms' AND '%[2]d ms'
		THEN set_config('%[1]s', '%[2]d', true) END`, setting, timeout.Milliseconds())
}
