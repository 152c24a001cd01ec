package sqlstore

import (
	"context"
	"database/sql"
	"strings"
	"sync"
)

// SQLite takes longer to parse and plan a short statement than to run it, and its
// drivers keep only what database/sql asks them to prepare. Postgres is left to its
// driver: pgx keeps statements by itself, unless its URL says that a pooler cannot.

// Limits on the statements that stay prepared. Any other is parsed each time.
const (
	maxPrepared      = 512
	maxPreparedBytes = 16 << 10
)

// statements holds a pool's prepared statements by their text. database/sql prepares
// each again on every connection that runs it, and closes them with the connection.
type statements struct {
	db *sql.DB

	mu     sync.RWMutex
	byText map[string]*sql.Stmt
}

func newStatements(db *sql.DB) *statements {
	return &statements{db: db, byText: map[string]*sql.Stmt{}}
}

// lookup returns query's statement or, if it has none, whether it can be given one.
func (c *statements) lookup(query string) (stmt *sql.Stmt, preparable bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if stmt := c.byText[query]; stmt != nil {
		return stmt, false
	}
	// Of a prepared script, mattn/go-sqlite3 would run only the first statement.
	isScript := strings.Contains(strings.TrimRight(query, "; \t\r\n"), ";")
	return nil, len(c.byText) < maxPrepared && len(query) <= maxPreparedBytes && !isScript
}

// prepare returns query's statement, and may take a connection to make it. If it
// returns nil, run the text, which also reports what is wrong with it.
func (c *statements) prepare(ctx context.Context, query string) *sql.Stmt {
	if stmt, preparable := c.lookup(query); !preparable {
		return stmt
	}
	stmt, err := c.db.PrepareContext(ctx, query)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byText[query] == nil && len(c.byText) < maxPrepared {
		c.byText[query] = stmt
	} else {
		_ = stmt.Close() // another caller was first
	}
	return c.byText[query]
}

// QueryContext is [sql.DB.QueryContext] for your own reads, and keeps the statement
// prepared. Keep the text constant: SQLite holds the first 512 texts that it is given.
func (s *Store) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if stmt := s.preparedRead(ctx, query); stmt != nil {
		return stmt.QueryContext(ctx, args...)
	}
	return s.pool.QueryContext(ctx, query, args...)
}

// QueryRowContext is [Store.QueryContext] for at most one row.
func (s *Store) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if stmt := s.preparedRead(ctx, query); stmt != nil {
		return stmt.QueryRowContext(ctx, args...)
	}
	return s.pool.QueryRowContext(ctx, query, args...)
}

func (s *Store) preparedRead(ctx context.Context, query string) *sql.Stmt {
	if s.dialect != SQLite {
		return nil
	}
	return s.reads.prepare(ctx, query)
}
