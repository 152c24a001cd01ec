package sqlstore

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
)

var (
	// ErrInvalid reports a bad argument or setting.
	ErrInvalid = errors.New("sqlstore: invalid argument")
	// ErrSchema reports tables at a version that this code cannot use.
	ErrSchema = errors.New("sqlstore: wrong schema version")
	// ErrBusy reports that SQLite's write lock stayed taken for [MaxLockWait].
	ErrBusy = errors.New("sqlstore: the database is busy")
)

// Options configures a [Store].
type Options struct {
	// CheckOnly makes each part check its schema version and never migrate. Use
	// it on a replica, or when your own tool runs the [Migrations].
	CheckOnly bool
	// Logger gets migrations and background errors. Nil logs nothing.
	Logger *slog.Logger
}

// A Store is one database. It is safe for concurrent use.
type Store struct {
	pool      *sql.DB
	db        session // runs statements on the pool
	dialect   Dialect
	checkOnly bool
	log       *slog.Logger

	writer chan struct{} // full while a SQLite transaction is open
	added  atomic.Int64  // counts additions to the outbox
	wake   signal        // tells relays to look at the outbox
}

// New returns a store on db, which stays the caller's to close. It does no I/O.
func New(db *sql.DB, dialect Dialect, opts *Options) (*Store, error) {
	if db == nil {
		return nil, fmt.Errorf("%w: the database is nil", ErrInvalid)
	}
	if dialect != Postgres && dialect != SQLite {
		return nil, fmt.Errorf("%w: unknown dialect %.40q", ErrInvalid, dialect)
	}
	opts = cmp.Or(opts, &Options{})
	s := &Store{
		pool:      db,
		dialect:   dialect,
		checkOnly: opts.CheckOnly,
		log:       cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		writer:    make(chan struct{}, 1),
	}
	s.db = session{s: s}
	return s, nil
}

// DB returns the database, for reads. Write through [Store.Tx].
func (s *Store) DB() *sql.DB { return s.pool }

// Dialect returns the dialect given to [New].
func (s *Store) Dialect() Dialect { return s.dialect }
