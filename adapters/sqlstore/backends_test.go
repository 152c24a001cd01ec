package sqlstore_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// A backend makes empty databases of one dialect.
type backend struct{ dialect sqlstore.Dialect }

// eachBackend runs test in the subtests SQLite and Postgres.
func eachBackend(t *testing.T, test func(t *testing.T, b backend)) {
	t.Run("SQLite", func(t *testing.T) { test(t, backend{sqlstore.SQLite}) })
	t.Run("Postgres", func(t *testing.T) { test(t, backend{sqlstore.Postgres}) })
}

// create makes an empty database and returns its data source name.
func (b backend) create(t *testing.T) string {
	t.Helper()
	if b.dialect == sqlstore.SQLite {
		return sqlstore.SQLiteDSN(filepath.Join(t.TempDir(), "test.db"))
	}
	primary, _ := servers.Postgres(t)
	return primary
}

// connect opens a store with a pool of its own, as another process would.
func (b backend) connect(t *testing.T, dsn string) *sqlstore.Store {
	t.Helper()
	driver := map[sqlstore.Dialect]string{sqlstore.SQLite: "sqlite", sqlstore.Postgres: "pgx"}[b.dialect]
	db, err := sql.Open(driver, dsn)
	require.NoError(t, err)
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	t.Cleanup(func() { db.Close() })
	store, err := sqlstore.New(db, b.dialect, nil)
	require.NoError(t, err)
	return store
}

// open returns a store on an empty database.
func (b backend) open(t *testing.T) *sqlstore.Store {
	t.Helper()
	return b.connect(t, b.create(t))
}
