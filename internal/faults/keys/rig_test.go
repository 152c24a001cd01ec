package keys_test

import (
	"context"
	"database/sql"
	"net/url"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// commitMessage matches Postgres's COMMIT on the wire, and not "read committed".
const commitMessage = "commit\x00"

var secret = make([]byte, 16)

// sure is for calls that no fault is aimed at. It fails the test that it is then given.
func sure[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	require.Eventually(t, done, time.Minute, 5*time.Millisecond, what)
}

// caught requires that a checker failed a recipe, and for the expected reason.
func caught(t *testing.T, verdict error, reason string) {
	t.Helper()
	require.ErrorContains(t, verdict, reason)
	t.Log("caught:", verdict)
}

func connect(t *testing.T, dsn string) *sqlstore.Store {
	t.Helper()
	db := sure(sql.Open("pgx", dsn))(t)
	t.Cleanup(func() { db.Close() })
	return sure(sqlstore.New(db, sqlstore.Postgres, nil))(t)
}

// schema returns the address of an empty schema in the shared Postgres.
func schema(t *testing.T) string {
	t.Helper()
	dsn, _ := servers.Postgres(t)
	return dsn
}

// proxied returns the same database's address behind a proxy that can read its requests.
func proxied(t *testing.T, dsn string) (string, *faultproxy.Proxy) {
	t.Helper()
	u := sure(url.Parse(dsn))(t)
	proxy, query := faultproxy.New(t, u.Host), u.Query()
	query.Set("sslmode", "disable")
	u.Host, u.RawQuery = proxy.Addr(), query.Encode()
	return u.String(), proxy
}

func dialRedis(t *testing.T, server *servers.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: server.Addr, ContextTimeoutEnabled: true})
	t.Cleanup(func() { client.Close() })
	return client
}

func execute(t *testing.T, s *sqlstore.Store, statement string, args ...any) {
	t.Helper()
	sure(s.DB().ExecContext(t.Context(), statement, args...))(t)
}

// pairs returns the rows of a query for two columns.
func pairs[K comparable, V any](t *testing.T, s *sqlstore.Store, query string) map[K]V {
	t.Helper()
	rows, err := s.DB().QueryContext(t.Context(), query)
	require.NoError(t, err)
	defer rows.Close()
	found := map[K]V{}
	for rows.Next() {
		var k K
		var v V
		require.NoError(t, rows.Scan(&k, &v))
		found[k] = v
	}
	require.NoError(t, rows.Err())
	return found
}

// draw returns n values.
func draw[T any](t *testing.T, n int, next func(context.Context) (T, error)) []T {
	t.Helper()
	values := make([]T, n)
	for i := range values {
		values[i] = sure(next(t.Context()))(t)
	}
	return values
}

// race runs n clients, and lets none write to table until all are waiting to.
// Reads pass, so every client that looks before it writes sees the same rows.
func race(t *testing.T, s *sqlstore.Store, table string, n int, client func(i int) error) {
	t.Helper()
	gate := sure(s.DB().BeginTx(t.Context(), nil))(t)
	defer func() { _ = gate.Rollback() }()
	sure(gate.ExecContext(t.Context(), `LOCK TABLE `+table+` IN SHARE MODE`))(t)
	var clients errgroup.Group
	for i := range n {
		clients.Go(func() error { return client(i) })
	}
	await(t, "every client is about to write", func() bool {
		var waiting int
		err := s.DB().QueryRowContext(t.Context(),
			`SELECT count(*) FROM pg_locks WHERE relation = $1::text::regclass AND NOT granted`, table).Scan(&waiting)
		return err == nil && waiting == n
	})
	require.NoError(t, gate.Commit())
	require.NoError(t, clients.Wait())
}
