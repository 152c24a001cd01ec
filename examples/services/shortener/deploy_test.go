package main_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestKeyMethods(t *testing.T) {
	for _, method := range []string{"permuted", "counter", "pool", "hash"} {
		t.Run(method, func(t *testing.T) {
			test := func(t *testing.T, d *deployment) {
				token := newToken(t, d.At(0).Client)
				codes := make([]string, 64)
				together(t, len(codes), func(i int) { codes[i] = shorten(t, d.At(i).As(token), fmt.Sprint(target, i/2)) })
				seen := map[string]bool{}
				for i, code := range codes {
					assert.Regexp(t, `^[0-9a-zA-Z]{7}$`, code)
					assert.Equal(t, fmt.Sprint(target, i/2), location(t, d.At(i+1), code))
					seen[code] = true
				}
				assert.Len(t, seen, len(codes), "the same URL twice is two links")
			}
			servicetest.Deployments(t, test, "-keys", method, "-kafka=")
		})
	}
}

func TestAGeneratedKeySkipsAnAlias(t *testing.T) {
	d := servicetest.Embedded(t, "-keys", "counter")
	in := d.Start()
	user := newUser(t, d)
	last, err := base62.Decode(shorten(t, user, target))
	require.NoError(t, err)
	alias := base62.Encode(last + 1)
	user.Post(t, urls, object{"long_url": target + "/alias", "custom_alias": swapCase(alias)}).Want(http.StatusCreated)
	assert.Equal(t, base62.Encode(last+2), shorten(t, user, target))
	assert.Equal(t, target+"/alias", location(t, in, alias))
}

func TestShards(t *testing.T) {
	d := servicetest.Embedded(t).WithRedisCluster()
	var shards [4]string
	for i := range shards {
		shards[i], _ = servers.Postgres(t)
	}
	list := func(order ...int) string {
		var urls []string
		for _, i := range order {
			urls = append(urls, shards[i])
		}
		return strings.Join(urls, ",")
	}
	d.Flags["postgres"] = list(0, 1, 2)
	d.Start()
	d.Start()
	user := newUser(t, d)
	var codes []string
	for i := range 60 {
		codes = append([]string{shorten(t, user, fmt.Sprint(target, i))}, codes...)
		assert.Equal(t, fmt.Sprint(target, i), location(t, d.At(1), codes[0]))
	}
	assert.Equal(t, codes, listAll(t, user))
	total := 0
	for _, shard := range shards[:3] {
		var rows int
		require.NoError(t, openPostgres(t, shard).QueryRowContext(t.Context(), `SELECT count(*) FROM links`).Scan(&rows))
		assert.Positive(t, rows)
		total += rows
	}
	assert.Equal(t, len(codes), total)

	for _, changed := range []string{list(0), list(0, 1), list(1, 0, 2), list(0, 1, 2, 3), list(0, 1, 3), list(0, 1, 1)} {
		assert.Contains(t, d.Refused(t, "-postgres", changed), "has changed")
	}
	d.At(0).Restart(t)
	location(t, d.At(0), codes[0])
}

func openPostgres(t *testing.T, url string) *sql.DB {
	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestSplitRoles(t *testing.T) {
	d := servicetest.OnServers(t, "-base-url", baseURL)
	writer, redirector := d.Start("-role", "write"), d.Start("-role", "redirect")
	token := newToken(t, writer.Client)
	code := shorten(t, writer.As(token), target)
	assert.Equal(t, target, location(t, redirector, code))
	counted(t, writer.As(token), code, 1)
	redirector.As(token).Do(t, http.MethodDelete, urls+"/"+code, nil).Want(http.StatusNotFound)
	writer.Get(t, "/"+code).Want(http.StatusNotFound)
	writer.Kill()
	location(t, redirector, code)
}

func TestPausedReplica(t *testing.T) {
	primary := servers.StartPostgres(t)
	replica := servers.StartReplica(t, primary)
	d := servicetest.Embedded(t)
	d.Flags["postgres"], d.Flags["postgres-replica"] = primary.URL, replica.URL
	cache := servers.StartRedis(t)
	d.Flags["redis"] = cache.URL
	d.Start()
	user := newUser(t, d)
	old := shorten(t, user, target)
	db := openPostgres(t, replica.URL)
	servicetest.Eventually(t, settle, "the replica has the link", func() bool {
		return db.QueryRowContext(t.Context(), `SELECT 1 FROM shortener.links`).Scan(new(int)) == nil
	})
	_, err := db.ExecContext(t.Context(), `SELECT pg_wal_replay_pause()`)
	require.NoError(t, err)

	fresh := shorten(t, user, target)
	user.Do(t, http.MethodDelete, urls+"/"+old, nil).Want(http.StatusNoContent)
	cold := d.Start()
	cold.Get(t, "/"+old).Want(http.StatusGone)
	_, err = servers.RedisCommand(t.Context(), cache.Addr, "FLUSHALL")
	require.NoError(t, err)
	assert.Equal(t, target, location(t, cold, fresh), "only the primary has it")

	another := shorten(t, user, target)
	replica.Kill()
	cache.Kill()
	assert.Equal(t, target, location(t, cold, another))
}

func TestRedisOutage(t *testing.T) {
	cache := servers.StartRedis(t)
	proxy := faultproxy.New(t, cache.Addr)
	d := servicetest.Embedded(t, "-rate-limits=true").WithPostgres()
	d.Flags["redis"] = proxy.Addr()
	d.Start()
	d.Start()
	user := newUser(t, d)
	for _, fault := range []func(){proxy.Refuse, proxy.Hang} {
		before, deleted := shorten(t, user, target), shorten(t, user, target)
		location(t, d.At(1), deleted)
		fault()
		assert.Equal(t, target, location(t, d.At(1), before))
		assert.Equal(t, target, location(t, d.At(1), shorten(t, user, target)))
		assert.Equal(t, "down", d.At(0).Get(t, "/readyz").Want(http.StatusOK).Field("redis"))
		user.Do(t, http.MethodDelete, urls+"/"+deleted, nil).Want(http.StatusNoContent)
		proxy.Heal()
		becomes(t, d, "/"+deleted, http.StatusGone) // although Redis missed the delete
		counted(t, user, before, 1)
	}
}

func TestKafkaOutage(t *testing.T) {
	broker := servers.StartKafka(t)
	d := servicetest.Embedded(t)
	d.Flags["kafka"] = broker.Addr
	in := d.Start()
	user := newUser(t, d)
	code := shorten(t, user, target)
	location(t, in, code)
	counted(t, user, code, 1)

	broker.Kill()
	together(t, 100, func(int) { location(t, in, code) })
	location(t, in, shorten(t, user, target))
	assert.Equal(t, "down", in.Get(t, "/readyz").Want(http.StatusOK).Field("kafka"))
	require.NoError(t, broker.Start(t.Context()))
	counted(t, user, code, 101)
}

func TestRedeliveredClicksCountOnce(t *testing.T) {
	d := servicetest.Embedded(t).WithKafka()
	in := d.Start()
	user := newUser(t, d)
	code := shorten(t, user, target)
	together(t, 10, func(int) { location(t, in, code) })
	counted(t, user, code, 10)

	kafka, err := kgo.NewClient(kgo.SeedBrokers(servers.Kafka(t)...), kgo.ConsumeRegex(), kgo.ConsumeTopics("^"+d.Flags["prefix"]+`-.*\.clicks$`))
	require.NoError(t, err)
	defer kafka.Close()
	ctx, cancel := context.WithTimeout(t.Context(), settle)
	defer cancel()
	delivered := kafka.PollFetches(ctx).Records()
	require.NotEmpty(t, delivered)
	require.NoError(t, kafka.ProduceSync(ctx, delivered...).FirstErr())
	for total := 11; total <= 12; total++ {
		location(t, in, code)
		counted(t, user, code, total)
	}
}
