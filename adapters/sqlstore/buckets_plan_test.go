package sqlstore_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// A planSpy explains the last query that a store ran.
type planSpy struct {
	t              *testing.T
	dialect        sqlstore.Dialect
	dsn            string
	plain, watched *sqlstore.Store // on the same database; the second cannot migrate

	query string
	args  []any
}

func newPlanSpy(t *testing.T, b backend) *planSpy {
	spy := &planSpy{t: t, dialect: b.dialect, dsn: b.create(t)}
	spy.plain = b.connect(t, spy.dsn)
	db := sql.OpenDB(spy)
	t.Cleanup(func() { db.Close() })
	spy.watched = sure(sqlstore.New(db, b.dialect, &sqlstore.Options{CheckOnly: true}))
	return spy
}

func (s *planSpy) Driver() driver.Driver { return s.plain.DB().Driver() }

func (s *planSpy) Connect(context.Context) (driver.Conn, error) {
	conn, err := s.Driver().Open(s.dsn)
	return spyConn{conn, s}, err
}

type spyConn struct {
	driver.Conn
	spy *planSpy
}

// Prepare fails, so that the store sends each query's text.
func (spyConn) Prepare(string) (driver.Stmt, error) { return nil, errRefused }

func (c spyConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	c.spy.query = query
	c.spy.args = nil
	for _, arg := range args {
		c.spy.args = append(c.spy.args, arg.Value)
	}
	return c.Conn.(driver.QueryerContext).QueryContext(ctx, query, args)
}

func (s *planSpy) plan() string {
	explain := "EXPLAIN "
	scan := sqlrows.ScanOne[string]
	if s.dialect == sqlstore.SQLite {
		explain = "EXPLAIN QUERY PLAN "
		scan = func(r sqlrows.Row) (detail string, err error) {
			err = r.Scan(new(int), new(int), new(int), &detail)
			return detail, err
		}
	}
	return strings.Join(sure(sqlrows.QueryAll(s.t.Context(), s.plain.DB(), scan, explain+s.query, s.args...)), "\n")
}

func TestBucketReadsSeekTheirOwnIndex(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, spy := t.Context(), newPlanSpy(t, b)
		store := spy.plain
		sure(store.Buckets(ctx, "tags"))
		sure(store.DB().ExecContext(ctx, `
			WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 19999)
			INSERT INTO gathuni_buckets SELECT 'tags', 'key' || (i % 20), i / 20, 1 + i % 7 FROM n`))
		buckets := sure(spy.watched.Buckets(ctx, "tags"))
		for range 2 { // without statistics, and then with them
			require.Len(t, sure(buckets.Top(ctx, 940, 1000, 10)), 10)
			plan := spy.plan()
			require.Regexp(t, `gathuni_buckets_minute(.*\s.*Index Cond: .*>=.*<| \(name=\? AND <expr>>\? AND <expr><\?\))`, plan)
			require.NotRegexp(t, `Seq Scan|SCAN|pkey`, plan)

			sure(buckets.Sums(ctx, "key1", 0, 1000, 60))
			require.Regexp(t, `gathuni_buckets_pkey|PRIMARY KEY`, spy.plan())
			sure(store.DB().ExecContext(ctx, `ANALYZE gathuni_buckets`))
		}
	})
}
