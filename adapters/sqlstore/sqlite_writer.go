package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"
)

// A writer gives out SQLite's one write transaction in order of arrival. SQLite's own
// wait sleeps and polls, which is slow and can starve a caller.
type writer struct {
	db         *sql.DB
	statements *statements

	lock    chan struct{} // full while a transaction is open
	open    chan *group   // passes the lock on together with its transaction
	waiting atomic.Int64  // callers who would take it from open

	// The rest belongs to whoever holds the lock.
	conn       *sql.Conn
	keeping    *time.Timer         // returns conn to the pool; nil unless it is idle
	unprepared map[string]struct{} // statements to prepare before the next transaction
	schema     schemaCheck
}

// A writer keeps a connection of a full pool until it has been idle for keepConn. In a
// pool of fewer than minPoolToKeep, reads might then have none.
const (
	keepConn      = time.Second
	minPoolToKeep = 4
)

func newWriter(db *sql.DB) *writer {
	return &writer{
		db:         db,
		statements: newStatements(db),
		lock:       make(chan struct{}, 1),
		open:       make(chan *group),
		unprepared: map[string]struct{}{},
	}
}

// await takes the lock. If it came from open, it returns the group that came with it.
func (w *writer) await(ctx context.Context, open <-chan *group) (*group, error) {
	select {
	case w.lock <- struct{}{}:
		return nil, nil
	case g := <-open:
		return g, nil
	case <-ctx.Done():
		return nil, wrap("begin", ctx.Err())
	case <-time.After(MaxLockWait):
		return nil, fmt.Errorf("%w: waited %v for another transaction; is this one inside it?", ErrBusy, MaxLockWait)
	}
}

// alone passes fn a transaction that it shares with nobody, and must end.
func (w *writer) alone(ctx context.Context, fn func(*sql.Tx) error) error {
	if _, err := w.await(ctx, nil); err != nil {
		return err
	}
	committed := false
	defer func() { w.unlock(committed) }()
	tx, err := w.begin(ctx)
	if err != nil {
		return wrap("begin", err)
	}
	err = fn(tx)
	committed = err == nil
	return err
}

// begin starts a transaction, which is rolled back if ctx ends.
func (w *writer) begin(ctx context.Context) (tx *sql.Tx, err error) {
	err = whileLocked(ctx, func() error {
		if err := w.connect(ctx); err != nil {
			return err
		}
		tx, err = w.conn.BeginTx(ctx, nil)
		if err != nil {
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

// connect gets a connection, unless one was kept.
func (w *writer) connect(ctx context.Context) (err error) {
	if w.keeping != nil && !w.keeping.Stop() {
		w.conn = nil
	}
	w.keeping = nil
	// Preparing takes a connection from the pool, which may have only one.
	for query := range w.unprepared {
		w.disconnect()
		w.statements.prepare(ctx, query)
	}
	clear(w.unprepared)
	if w.conn == nil {
		w.conn, err = w.db.Conn(ctx)
	}
	return err
}

func (w *writer) disconnect() {
	if w.conn != nil {
		_ = w.conn.Close()
		w.conn = nil
	}
}

// unlock follows the end of a transaction. While reads fill the pool it keeps a sound
// connection, or the next write would queue behind them.
func (w *writer) unlock(sound bool) {
	pool := w.db.Stats()
	if sound && pool.MaxOpenConnections >= minPoolToKeep && pool.InUse >= pool.MaxOpenConnections {
		conn := w.conn
		w.keeping = time.AfterFunc(keepConn, func() { _ = conn.Close() })
	} else {
		w.disconnect()
	}
	<-w.lock
}
