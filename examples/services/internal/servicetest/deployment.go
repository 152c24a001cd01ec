package servicetest

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// A Deployment is a set of stores and the instances that use them. All of it is
// removed when the test that made it ends.
type Deployment struct {
	// Flags go to each instance, by name without the dash. To use a private server
	// or a proxy, change them before Start. An empty value leaves the flag out.
	// "rate-limits" starts as "false".
	Flags map[string]string
	// Env holds more NAME=value pairs for each instance.
	Env []string
	// Instances lists all that Start has started, in order.
	Instances []*Instance

	t       *testing.T
	service *service
	args    []string
}

// Deployments runs test twice: as "embedded" on one instance, and as "servers" on
// two that share Postgres, Redis, Kafka and S3. Each instance is also given args.
func Deployments(t *testing.T, test func(t *testing.T, d *Deployment), args ...string) {
	t.Run("embedded", func(t *testing.T) {
		d := Embedded(t, args...)
		d.Start()
		test(t, d)
	})
	t.Run("servers", func(t *testing.T) {
		d := OnServers(t, args...)
		d.Start()
		d.Start()
		test(t, d)
	})
}

// Embedded returns a deployment on a new data folder, with no instance yet.
func Embedded(t *testing.T, args ...string) *Deployment {
	return &Deployment{t: t, service: services[0], args: args, Flags: map[string]string{
		"data": t.TempDir(), "rate-limits": "false", "prefix": servers.Prefix(),
	}}
}

// OnServers returns a deployment on all the shared servers, with no instance yet.
func OnServers(t *testing.T, args ...string) *Deployment {
	return Embedded(t, args...).WithPostgres().WithRedis().WithKafka().WithS3()
}

// Of chooses among the services that [Main] built, by the name of its folder.
func (d *Deployment) Of(name string) *Deployment {
	i := slices.IndexFunc(services, func(s *service) bool { return s.name == name })
	require.NotEqual(d.t, -1, i, "Main did not build %s", name)
	d.service = services[i]
	return d
}

// WithPostgres uses a new schema in the shared Postgres.
func (d *Deployment) WithPostgres() *Deployment {
	d.Flags["postgres"], _ = servers.Postgres(d.t)
	return d
}

// WithRedis uses the shared Redis.
func (d *Deployment) WithRedis() *Deployment {
	d.Flags["redis"] = servers.Redis(d.t)
	cleanRedis(d.t, d.Flags["redis"], d.Flags["prefix"])
	return d
}

// WithRedisCluster uses the shared Redis Cluster.
func (d *Deployment) WithRedisCluster() *Deployment {
	nodes := servers.RedisCluster(d.t)
	d.Flags["redis"] = strings.Join(nodes, ",")
	cleanRedisCluster(d.t, nodes, d.Flags["prefix"])
	return d
}

// WithKafka uses the shared Kafka.
func (d *Deployment) WithKafka() *Deployment {
	brokers := servers.Kafka(d.t)
	d.Flags["kafka"] = strings.Join(brokers, ",")
	cleanKafka(d.t, brokers, d.Flags["prefix"])
	return d
}

// WithS3 uses a new folder in the shared bucket.
func (d *Deployment) WithS3() *Deployment {
	d.Flags["s3"] = servers.S3(d.t)
	cleanS3(d.t, d.Flags["s3"])
	return d
}

// Start adds an instance and waits until it listens. Its args overrule Flags.
func (d *Deployment) Start(args ...string) *Instance {
	d.t.Helper()
	in := d.newInstance(args)
	in.Restart(d.t)
	d.Instances = append(d.Instances, in)
	return in
}

// Refused starts an instance that must fail to start, and returns what it printed.
func (d *Deployment) Refused(t testing.TB, args ...string) string {
	t.Helper()
	in := d.newInstance(args)
	if in.start(t) {
		in.Kill()
		t.Fatalf("the service started with %q", args)
	}
	require.Equal(t, 1, in.cmd.ProcessState.ExitCode(), in.Logs())
	return in.Logs()
}

// At returns the instances in turn, so At(0) and At(1) differ if there are two.
func (d *Deployment) At(i int) *Instance { return d.Instances[i%len(d.Instances)] }

// Logs returns all that the instances have printed.
func (d *Deployment) Logs() string {
	var all strings.Builder
	for _, in := range d.Instances {
		all.WriteString(in.Logs())
	}
	return all.String()
}

// Metric returns the sum of [Instance.Metric] over the instances.
func (d *Deployment) Metric(t testing.TB, name string) (sum float64) {
	t.Helper()
	for _, in := range d.Instances {
		sum += in.Metric(t, name)
	}
	return sum
}

// Blobs opens the deployment's object storage.
func (d *Deployment) Blobs(t testing.TB) blob.Store {
	t.Helper()
	store, err := blob.OpenFolder(filepath.Join(d.Flags["data"], d.service.name+"-blobs"))
	if d.Flags["s3"] != "" {
		store, err = blob.OpenS3(t.Context(), d.Flags["s3"])
	}
	require.NoError(t, err)
	return store
}

// DB opens the deployment's one database until t ends.
func (d *Deployment) DB(t testing.TB) *sql.DB {
	t.Helper()
	driver, address := "pgx", d.Flags["postgres"]
	if address == "" {
		driver, address = "sqlite", sqlstore.SQLiteDSN(filepath.Join(d.Flags["data"], d.service.name+".db"))
	}
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}
