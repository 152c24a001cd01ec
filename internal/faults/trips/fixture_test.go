package trips_test

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// must is for setup, and panics on an error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// settle waits for try to return nil, and fails with its last error.
func settle(t *testing.T, try func() error) {
	t.Helper()
	err := try()
	for end := time.Now().Add(time.Minute); err != nil && time.Now().Before(end); err = try() {
		time.Sleep(20 * time.Millisecond)
	}
	require.NoError(t, err)
}

// background runs a worker until stop is called or the test ends.
func background(t *testing.T, work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(t, work(ctx)) })
	stop = func() { cancel(); wg.Wait() }
	t.Cleanup(stop)
	return stop
}

func openSQL(t *testing.T, dsn string) *sqlstore.Store {
	db := must(sql.Open("pgx", dsn))
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	t.Cleanup(func() { db.Close() })
	return must(sqlstore.New(db, sqlstore.Postgres, nil))
}

// sharedSQL opens a new schema in the shared Postgres.
func sharedSQL(t *testing.T) *sqlstore.Store {
	dsn, _ := servers.Postgres(t)
	return openSQL(t, dsn)
}

func sqlThrough(t *testing.T, server *servers.Server, proxy *faultproxy.Proxy) *sqlstore.Store {
	u := must(url.Parse(server.URL))
	u.Host = proxy.Addr()
	return openSQL(t, u.String())
}

func openRedis(t *testing.T, opts *redis.Options) (*redis.Client, *redisstore.Store) {
	client := redis.NewClient(opts)
	t.Cleanup(func() { client.Close() })
	return client, must(redisstore.New(client, nil))
}

// A nemesis breaks a proxy's connections just before some of the clients' calls.
type nemesis struct {
	proxy *faultproxy.Proxy
	// write is in each request whose reply is worth losing.
	write        string
	cuts, delays atomic.Int64
}

// strike may start a fault, and returns what to call when the client has its answer.
func (n *nemesis) strike(rng *rand.Rand) (done func()) {
	switch roll := rng.IntN(100); {
	case roll < 4:
		n.proxy.LoseReply(n.write)
	case roll < 5:
		n.cuts.Add(1)
		n.proxy.Cut()
	case roll < 8:
		n.delays.Add(1)
		n.proxy.Delay(time.Duration(1+rng.IntN(4)) * time.Millisecond)
		return func() { n.proxy.Delay(0) }
	}
	return func() {}
}

func (n *nemesis) report(t *testing.T) {
	t.Helper()
	faultrun.Count(t, "fault: replies lost", n.proxy.Lost())
	faultrun.Count(t, "fault: connections cut", int(n.cuts.Load()))
	faultrun.Count(t, "fault: replies delayed", int(n.delays.Load()))
	require.Positive(t, n.proxy.Lost())
}
