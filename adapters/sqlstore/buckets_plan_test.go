package sqlstore_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// A spyConnector makes connections that remember the last statement prepared.
type spyConnector struct {
	driver driver.Driver
	dsn    string
	last   *string
}

func (c spyConnector) Driver() driver.Driver { return c.driver }

func (c spyConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.driver.Open(c.dsn)
	return spyConn{conn, c.last}, err
}

// A spyConn hides its connection's shortcuts, so every statement is prepared.
type spyConn struct {
	driver.Conn
	last *string
}

func (c spyConn) Prepare(query string) (driver.Stmt, error) {
	*c.last = query
	return c.Conn.Prepare(query)
}

func TestBucketReadsSeekTheirOwnIndex(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, dsn := t.Context(), b.create(t)
		store := b.connect(t, dsn)
		sure(store.Buckets(ctx, "tags"))
		sure(store.DB().ExecContext(ctx, `
			WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 19999)
			INSERT INTO gathuni_buckets SELECT 'tags', 'key' || (i % 20), i / 20, 1 + i % 7 FROM n`))

		var last string
		spy := sql.OpenDB(spyConnector{store.DB().Driver(), dsn, &last})
		defer spy.Close()
		buckets := sure(sure(sqlstore.New(spy, b.dialect, &sqlstore.Options{CheckOnly: true})).Buckets(ctx, "tags"))
		planOfLast := func(args ...any) (plan string) {
			explain := "EXPLAIN "
			scan := sqlrows.ScanOne[string]
			if b.dialect == sqlstore.SQLite {
				explain = "EXPLAIN QUERY PLAN "
				scan = func(r sqlrows.Row) (detail string, err error) {
					err = r.Scan(new(int), new(int), new(int), &detail)
					return detail, err
				}
			}
			for _, line := range sure(sqlrows.QueryAll(ctx, store.DB(), scan, explain+last, args...)) {
				plan += line + "\n"
			}
			return plan
		}

		for range 2 { // without statistics, and then with them
			require.Len(t, sure(buckets.Top(ctx, 940, 1000, 10)), 10)
			plan := planOfLast("tags", 940, 1000, 10)
			require.Regexp(t, `gathuni_buckets_minute(.*\s.*Index Cond: .*>=.*<| \(name=\? AND <expr>>\? AND <expr><\?\))`, plan)
			require.NotRegexp(t, `Seq Scan|SCAN|pkey`, plan)

			sure(buckets.Sums(ctx, "key1", 0, 1000, 60))
			require.Regexp(t, `gathuni_buckets_pkey|PRIMARY KEY`, planOfLast("tags", "key1", 0, 1000, 60))
			sure(store.DB().ExecContext(ctx, `ANALYZE gathuni_buckets`))
		}
	})
}
