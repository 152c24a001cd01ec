package sqlstore

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/internal/sqltext"
)

var (
	// ErrInvalid reports a bad argument or setting.
	ErrInvalid = errors.New("sqlstore: invalid argument")
	// ErrSchema reports tables at a version that this code cannot use, or doubt
	// about which Postgres schema holds them.
	ErrSchema = errors.New("sqlstore: wrong schema")
	// ErrBusy reports a wait for a lock that lasted too long: [MaxLockWait] on SQLite,
	// and the LockTimeout of [Options] on Postgres.
	ErrBusy = errors.New("sqlstore: the database is busy")
	// ErrExpired reports an event so old that [Handled] can no longer tell whether it
	// is a repeat.
	ErrExpired = errors.New("sqlstore: the event is too old to handle safely")
)

// MaxTimeout is the longest IdleTimeout or LockTimeout. The shortest is a millisecond.
const MaxTimeout = 24 * time.Hour

// Options configures a [Store].
type Options struct {
	// CheckOnly makes each part check its schema version and never migrate. Use
	// it on a replica, or when your own tool runs the [Migrations].
	CheckOnly bool
	// Schema names the Postgres schema that holds the tables, and must exist. By
	// default they are found along the search_path, or created in its first schema.
	Schema string
	// Writer is a second pool on the same database, for every write, so that none waits
	// for a connection while reads fill the first. On SQLite it needs one connection.
	// It stays yours to close.
	Writer *sql.DB
	// IdleTimeout is how long a Postgres transaction may go between statements before
	// the server ends it and frees its locks. The default is 10 seconds.
	IdleTimeout time.Duration
	// LockTimeout is how long a Postgres statement may wait for a lock. The default
	// is 15 seconds, which outlasts an idle holder.
	LockTimeout time.Duration
	// HandledRetention is how long [Handled] remembers an event. The default is 30 days,
	// and the least is an hour. Give every process the same.
	HandledRetention time.Duration
	// Logger gets migrations and background errors. Nil logs nothing.
	Logger *slog.Logger
}

// A Store is one database. It is safe for concurrent use.
type Store struct {
	pool      *sql.DB
	writePool *sql.DB // may be pool
	db        session // runs statements on the pool
	dialect   Dialect
	checkOnly bool
	log       *slog.Logger

	handledRetention time.Duration

	// These are for Postgres.
	schema      atomic.Pointer[string] // quoted; nil until it is known
	txSetup     string
	lockTimeout time.Duration

	// These are for SQLite.
	reads  *statements
	writer *writer

	added        atomic.Int64      // counts additions to the outbox
	addedOutside atomic.Int64      // those in transactions whose commit may not wake the relays
	wake         background.Signal // tells relays to look at the outbox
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
	idleTimeout := cmp.Or(opts.IdleTimeout, 10*time.Second)
	lockTimeout := cmp.Or(opts.LockTimeout, 15*time.Second)
	if min(idleTimeout, lockTimeout) < time.Millisecond || max(idleTimeout, lockTimeout) > MaxTimeout {
		return nil, fmt.Errorf("%w: IdleTimeout and LockTimeout must be from 1ms to %v", ErrInvalid, MaxTimeout)
	}
	handledRetention := cmp.Or(opts.HandledRetention, 30*24*time.Hour)
	if handledRetention < minHandledRetention {
		return nil, fmt.Errorf("%w: HandledRetention must be at least %v", ErrInvalid, minHandledRetention)
	}
	if !sqltext.Valid(opts.Schema, maxSchemaBytes) {
		return nil, fmt.Errorf("%w: Schema must be at most %d bytes of UTF-8 without NUL", ErrInvalid, maxSchemaBytes)
	}
	s := &Store{
		pool:             db,
		dialect:          dialect,
		checkOnly:        opts.CheckOnly,
		log:              cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		handledRetention: handledRetention,
		txSetup:          txSetup(idleTimeout, lockTimeout),
		lockTimeout:      lockTimeout,
		writePool:        cmp.Or(opts.Writer, db),
	}
	s.db = session{s: s}
	if dialect == SQLite {
		s.reads, s.writer = newStatements(db), newWriter(s.writePool)
	}
	if opts.Schema != "" {
		s.schema.Store(new(quoteName(opts.Schema)))
	}
	return s, nil
}

// DB returns the database given to [New], for reads. [Store.QueryContext] is faster on
// SQLite. Write through [Store.Write] or [Store.Tx].
func (s *Store) DB() *sql.DB { return s.pool }

// Dialect returns the dialect given to [New].
func (s *Store) Dialect() Dialect { return s.dialect }
