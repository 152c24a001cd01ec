package drivers

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// A meteredStore has one connection, and counts what the database reads for it: pages of
// 512 bytes on SQLite, and pages and rows on Postgres. Unlike a time, that is exact.
type meteredStore struct {
	*sqlstore.Store
	dsn   string
	total func() int
}

func (m meteredStore) reads(work func()) int {
	before := m.total()
	work()
	return m.total() - before
}

func openMetered(t *testing.T, driver, dsn string, dialect sqlstore.Dialect) meteredStore {
	db := must(sql.Open(driver, dsn))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return meteredStore{Store: must(sqlstore.New(db, dialect, nil)), dsn: dsn}
}

func meteredSQLite(t *testing.T) meteredStore {
	m := openMetered(t, "sqlite", filepath.Join(t.TempDir(), "test.db"), sqlstore.SQLite)
	must(m.DB().Exec(`PRAGMA page_size = 512`))
	m.total = func() (pages int) {
		conn := must(m.DB().Conn(t.Context()))
		defer conn.Close()
		for _, counter := range []sqlite.DBStatusOp{sqlite.DBStatusCacheHit, sqlite.DBStatusCacheMiss} {
			require.NoError(t, conn.Raw(func(conn any) error {
				n, _, err := conn.(sqlite.DBStatus).Status(counter, false)
				pages += n
				return err
			}))
		}
		return pages
	}
	return m
}

// meteredPostgres has a server of its own, since autovacuum's reads would count too.
func meteredPostgres(t *testing.T) meteredStore {
	m := openMetered(t, "pgx", servers.StartPostgres(t, "autovacuum=off").URL, sqlstore.Postgres)
	m.total = func() (n int) {
		must(m.DB().Exec(`SELECT pg_stat_force_next_flush()`))
		require.NoError(t, m.DB().QueryRow(`SELECT sum(pg_stat_get_blocks_fetched(oid) + pg_stat_get_tuples_returned(oid))
			FROM pg_class WHERE relname LIKE 'gathuni%'`).Scan(&n))
		return n
	}
	return m
}
