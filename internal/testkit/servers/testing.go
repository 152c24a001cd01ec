package servers

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"
)

// Prefix returns a new lower-case word to start a test's keys, topics or tables.
func Prefix() string { return "gathunitest" + strings.ToLower(rand.Text()[:12]) }

// Unavailable skips the test for want of a server or program, or fails it in CI.
func Unavailable(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s, and CI may skip nothing", why)
	}
	tb.Skipf("%s; run the tests with scripts/servers", why)
}

func shared(tb testing.TB, variable string) string {
	tb.Helper()
	value := os.Getenv(variable)
	if value == "" {
		Unavailable(tb, variable+" is not set")
	}
	return value
}

// Redis returns the URL of the shared Redis.
func Redis(tb testing.TB) string { tb.Helper(); return shared(tb, "GATHUNI_REDIS") }

// RedisCluster returns the addresses of the shared Redis Cluster.
func RedisCluster(tb testing.TB) []string {
	tb.Helper()
	return strings.Split(shared(tb, "GATHUNI_REDIS_CLUSTER"), ",")
}

// Kafka returns the addresses of the shared brokers.
func Kafka(tb testing.TB) []string {
	tb.Helper()
	return strings.Split(shared(tb, "GATHUNI_KAFKA"), ",")
}

// S3 returns the URL of a new folder in the shared bucket, in the form
// http://KEY:SECRET@HOST/BUCKET/FOLDER.
func S3(tb testing.TB) string {
	tb.Helper()
	u, err := url.Parse(shared(tb, "GATHUNI_S3"))
	if err != nil {
		tb.Fatal("GATHUNI_S3 is not a URL")
	}
	return u.JoinPath(Prefix()).String()
}

// Postgres makes a schema in the shared Postgres, drops it when the test ends,
// and returns URLs that use it. The replica's is empty if there is none. The test
// must import the "pgx" driver.
func Postgres(tb testing.TB) (primary, replica string) {
	tb.Helper()
	primary, schema := shared(tb, "GATHUNI_POSTGRES"), Prefix()
	exec := func(base, statement string) {
		db, err := sql.Open("pgx", base)
		if err == nil {
			_, err = db.ExecContext(context.WithoutCancel(tb.Context()), statement)
			db.Close()
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	inSchema := func(base string) string {
		u, err := url.Parse(base)
		if err != nil || base == "" {
			return ""
		}
		query := u.Query()
		query.Set("search_path", schema)
		u.RawQuery = query.Encode()
		return u.String()
	}
	base := primary
	if primary = inSchema(base); !strings.HasPrefix(primary, "postgres") {
		tb.Fatal("GATHUNI_POSTGRES is not a postgres:// URL")
	}
	exec(base, "CREATE SCHEMA "+schema)
	tb.Cleanup(func() { exec(base, "DROP SCHEMA "+schema+" CASCADE") })
	return primary, inSchema(os.Getenv("GATHUNI_POSTGRES_REPLICA"))
}

// private closes a server when the test ends.
func private[S interface{ Close() }](tb testing.TB, s S, err error) S {
	tb.Helper()
	if errors.Is(err, ErrMissing) {
		Unavailable(tb, err.Error())
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Close)
	return s
}

// StartRedis is [LaunchRedis] for the length of a test.
func StartRedis(tb testing.TB, args ...string) *Server {
	tb.Helper()
	s, err := LaunchRedis(tb.Context(), args...)
	return private(tb, s, err)
}

// StartRedisCluster is [LaunchRedisCluster] for the length of a test.
func StartRedisCluster(tb testing.TB, replicas int) Cluster {
	tb.Helper()
	c, err := LaunchRedisCluster(tb.Context(), replicas)
	return private(tb, c, err)
}

// StartPostgres is [LaunchPostgres] for the length of a test.
func StartPostgres(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	s, err := LaunchPostgres(tb.Context(), settings...)
	return private(tb, s, err)
}

// StartReplica is [LaunchReplica] for the length of a test.
func StartReplica(tb testing.TB, primary *Server) *Server {
	tb.Helper()
	s, err := LaunchReplica(tb.Context(), primary)
	return private(tb, s, err)
}

// StartKafka is [LaunchKafka] for the length of a test.
func StartKafka(tb testing.TB) *Server {
	tb.Helper()
	s, err := LaunchKafka(tb.Context())
	return private(tb, s, err)
}
