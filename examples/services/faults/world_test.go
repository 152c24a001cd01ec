package faults_test

import (
	"database/sql"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// A world is the servers, and the services' processes on them.
type world struct {
	t       *testing.T
	started time.Time
	tally   tally

	postgres, replica, kafka *servers.Server
	redis                    servers.Cluster
	proxy                    *faultproxy.Proxy // in front of postgres

	shortener, feed, rides []*process
	worker                 *process
	processes              []*process

	kafkaOutages []span
}

type process struct {
	*servicetest.Instance
	name   string
	served atomic.Int64
	kills  []time.Time
}

type span struct{ from, to time.Time }

func (s span) holds(at time.Time) bool { return !at.Before(s.from) && !at.After(s.to) }

func newWorld(t *testing.T) *world {
	servers.S3(t) // skip now, and not after starting all the rest
	w := &world{t: t, started: time.Now(), tally: tally{counts: map[string]int{}}}
	w.postgres = servers.StartPostgres(t)
	w.replica = servers.StartReplica(t, w.postgres)
	w.proxy = faultproxy.New(t, w.postgres.Addr)
	w.redis = servers.StartRedisCluster(t, 1)
	w.kafka = servers.StartKafka(t)

	shortener := w.deploy("shortener", "-postgres-replica="+w.replica.URL)
	feed := w.deploy("feed", fmt.Sprint("-celebrity-followers=", celebrityFollowers))
	rides := w.deploy("rides", "-offer-time=2s", "-match-timeout=6s", "-operator-token="+operatorToken)
	for i := range 2 {
		w.shortener = append(w.shortener, w.start(shortener, fmt.Sprint("shortener ", i)))
		w.feed = append(w.feed, w.start(feed, fmt.Sprint("feed ", i)))
		w.rides = append(w.rides, w.start(rides, fmt.Sprint("rides ", i)))
	}
	w.worker = w.start(feed, "feed worker", "-role=worker")
	w.logf("started")
	return w
}

func (w *world) deploy(service string, args ...string) *servicetest.Deployment {
	d := servicetest.Embedded(w.t, args...).Of(service).WithS3()
	d.Flags["postgres"] = strings.Replace(w.postgres.URL, w.postgres.Addr, w.proxy.Addr(), 1)
	d.Flags["redis"] = strings.Join(w.redis.Addrs(), ",")
	d.Flags["kafka"] = w.kafka.Addr
	return d
}

func (w *world) start(d *servicetest.Deployment, name string, args ...string) *process {
	addr, err := servers.FreeAddr() // stays free while the process is down
	require.NoError(w.t, err)
	p := &process{Instance: d.Start(append(args, "-addr="+addr)...), name: name}
	w.processes = append(w.processes, p)
	return p
}

// open connects to a service's schema, past the proxy.
func (w *world) open(server *servers.Server, schema string) *sqlstore.Store {
	db, err := sql.Open("pgx", server.URL+"&search_path="+schema)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { db.Close() })
	store, err := sqlstore.New(db, sqlstore.Postgres, nil)
	require.NoError(w.t, err)
	return store
}

// pairs runs a query of two numbers, and lists the second under the first.
func (w *world) pairs(store *sqlstore.Store, query string) map[int64][]int64 {
	rows, err := store.DB().QueryContext(w.t.Context(), query)
	require.NoError(w.t, err)
	defer rows.Close()
	found := map[int64][]int64{}
	for rows.Next() {
		var key, value int64
		require.NoError(w.t, rows.Scan(&key, &value))
		found[key] = append(found[key], value)
	}
	require.NoError(w.t, rows.Err())
	return found
}

func (w *world) logf(format string, args ...any) {
	w.t.Helper()
	w.t.Logf("%5.1fs %s", time.Since(w.started).Seconds(), fmt.Sprintf(format, args...))
}

// A tally counts faults and operations.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what] += n
}

func (t *tally) snapshot() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}
