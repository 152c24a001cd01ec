package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Tx runs fn in a transaction, and commits if fn returns nil. Otherwise, or on a
// panic, it rolls back. It returns fn's error as it is and never runs fn twice.
//
// On Postgres the transaction is READ COMMITTED. On SQLite it holds the write
// lock from its start, so fn must write only through tx: a second transaction
// would wait for the first.
func (s *Store) Tx(ctx context.Context, fn func(tx *sql.Tx) error) error {
	if fn == nil {
		return fmt.Errorf("%w: the transaction's function is nil", ErrInvalid)
	}
	if s.dialect == SQLite {
		if err := s.awaitTurn(ctx); err != nil {
			return err
		}
		defer func() { <-s.writer }()
	}
	tx, err := s.begin(ctx)
	if err != nil {
		return wrap("begin", err)
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit

	added := s.added.Load()
	if err := fn(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		if errors.Is(err, sql.ErrTxDone) && ctx.Err() != nil {
			err = ctx.Err() // which is why database/sql rolled back
		}
		return wrap("commit", err)
	}
	if s.added.Load() != added {
		s.wake.notify()
	}
	return nil
}

// awaitTurn queues SQLite's writers in order of arrival. SQLite's own wait
// sleeps and polls, which is slow and can starve a writer.
func (s *Store) awaitTurn(ctx context.Context) error {
	select {
	case s.writer <- struct{}{}:
		return nil
	case <-ctx.Done():
		return wrap("begin", ctx.Err())
	case <-time.After(MaxLockWait):
		return fmt.Errorf("%w: waited %v for another transaction; is this one inside it?", ErrBusy, MaxLockWait)
	}
}

func (s *Store) begin(ctx context.Context) (tx *sql.Tx, err error) {
	if s.dialect == Postgres {
		return s.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	}
	err = whileLocked(ctx, func() error {
		if tx, err = s.pool.BeginTx(ctx, nil); err != nil {
			return err
		}
		// A plain BEGIN takes the lock at the first write, and fails without
		// waiting if anyone wrote since the first read. database/sql cannot ask
		// for anything else, so swap the empty transaction for an immediate one.
		// In between, ask for a sync at commit, which not every driver does by default.
		if _, err := tx.ExecContext(ctx, "ROLLBACK; PRAGMA synchronous = FULL; BEGIN IMMEDIATE"); err != nil {
			_ = tx.Rollback()
			return err
		}
		return nil
	})
	return tx, err
}
