package sqlparts_test

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/sqlparts"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// eachDatabase gives test a table of 3,000 notes, numbered from 1, with seven at each time.
func eachDatabase(t *testing.T, test func(*testing.T, *sqlstore.Store)) {
	run := func(t *testing.T, driver, source string, dialect sqlstore.Dialect) {
		db, err := sql.Open(driver, source)
		require.NoError(t, err)
		defer db.Close()
		_, err = db.ExecContext(t.Context(), `CREATE TABLE notes (id BIGINT PRIMARY KEY, name TEXT, made_us BIGINT);
			WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
			INSERT INTO notes SELECT i, 'a "note", ' || i, i / 7 FROM n`)
		require.NoError(t, err)
		store, err := sqlstore.New(db, dialect, nil)
		require.NoError(t, err)
		test(t, store)
	}
	t.Run("SQLite", func(t *testing.T) {
		run(t, "sqlite", sqlstore.SQLiteDSN(filepath.Join(t.TempDir(), "notes.db")), sqlstore.SQLite)
	})
	t.Run("Postgres", func(t *testing.T) {
		url, _ := servers.Postgres(t)
		run(t, "pgx", url, sqlstore.Postgres)
	})
}

func numbers(t *testing.T, store *sqlstore.Store, query string, args ...any) []int64 {
	found, err := sqlrows.QueryAll(t.Context(), store, sqlrows.ScanOne[int64], query, args...)
	require.NoError(t, err)
	return found
}

func TestLists(t *testing.T) {
	eachDatabase(t, func(t *testing.T, store *sqlstore.Store) {
		in, list := sqlparts.In(store.Dialect(), []int64{9, 2, 9, 1 << 62})
		assert.ElementsMatch(t, []int64{2, 9}, numbers(t, store, `SELECT id FROM notes WHERE id`+in, list))
		in, list = sqlparts.In(store.Dialect(), []string{`a "note", 5`, `'`})
		assert.Equal(t, []int64{5}, numbers(t, store, `SELECT id FROM notes WHERE name`+in, list))
		in, list = sqlparts.In[int64](store.Dialect(), nil)
		assert.Empty(t, numbers(t, store, `SELECT id FROM notes WHERE id`+in, list))

		table, rows := sqlparts.Rows(store.Dialect(), [][]int64{{1, 1<<62 + 1}, {2, 3}})
		assert.Equal(t, []int64{1<<62 + 1, 3}, numbers(t, store, `SELECT CAST(value->>1 AS BIGINT) FROM `+table, rows))
	})
}

func TestDeleteOlderGoesOnPastOneBatch(t *testing.T) {
	eachDatabase(t, func(t *testing.T, store *sqlstore.Store) {
		require.NoError(t, sqlparts.DeleteOlder(t.Context(), store, "notes", "made_us", time.UnixMicro(400)))
		assert.Equal(t, []int64{2800}, numbers(t, store, `SELECT min(id) FROM notes`))
		assert.Equal(t, []int64{201}, numbers(t, store, `SELECT count(*) FROM notes`))
	})
}
