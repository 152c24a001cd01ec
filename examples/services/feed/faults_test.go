package main_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestLikesAreExactAfterKill(t *testing.T) {
	onBoth(t, nil, nil, func(t *testing.T, d *servicetest.Deployment) {
		author := newMember(t, d.At(0))
		id := author.say(t, "like this")
		fans := make([]member, 64)
		inParallel(t, len(fans), func(i int) { fans[i] = newMember(t, d.At(i)) })
		var answered atomic.Int64
		acknowledged := make([]bool, len(fans))
		inParallel(t, len(fans), func(i int) {
			r, err := fans[i].Try(t, http.MethodPut, likePath(id), nil)
			acknowledged[i] = err == nil && r.Status == http.StatusNoContent
			if answered.Add(1) == 24 {
				for _, in := range d.Instances {
					in.Kill()
				}
			}
		})
		for _, in := range d.Instances {
			in.Restart(t)
		}
		likes := 0
		for i, fan := range fans {
			liked := fan.read(t, id).Liked
			require.True(t, liked || !acknowledged[i], "an acknowledged like was lost")
			if liked {
				likes++
			}
		}
		require.GreaterOrEqual(t, likes, 24)
		author.seesLikes(t, id, likes)
		inParallel(t, len(fans), func(i int) { fans[i].put(t, likePath(id)) })
		for _, in := range d.Instances {
			author.on(in).seesLikes(t, id, len(fans))
		}
	})
}

func TestKilledWorkerResumes(t *testing.T) {
	t.Parallel()
	// User 2 has 20 batches of followers: users 1, 3, 4 and so on.
	const users = 20_001
	var edges strings.Builder
	for n := 1; n <= users; n++ {
		if n != 2 {
			fmt.Fprintln(&edges, n, 2)
		}
	}
	file := filepath.Join(t.TempDir(), "edges")
	require.NoError(t, os.WriteFile(file, []byte(edges.String()), 0o600))
	args, user := importFollows(t, file)

	cache := servers.StartRedis(t)
	slow := faultproxy.New(t, cache.Addr)
	d := servicetest.Embedded(t).WithPostgres().WithKafka()
	d.Flags["redis"] = cache.URL
	api := d.Start(append(args, "-role=api")...)
	worker := d.Start("-role=worker", "-redis="+slow.Addr())
	star, first, last := user(api, 2), user(api, 1), user(api, users)
	author, reader := newMember(t, api), newMember(t, api)
	reader.put(t, followPath(author))
	for _, m := range []member{first, last, reader} {
		require.Empty(t, m.home(t))
	}
	earlier := author.say(t, "the worker is up")
	reader.sees(t, earlier)

	slow.Delay(200 * time.Millisecond)
	id := star.say(t, "to everyone")
	first.sees(t, id)
	reader.sees(t, author.say(t, "not held up"), earlier)
	assert.Positive(t, worker.Metric(t, "feed_fanout_lag_seconds"))
	worker.Kill()
	require.Empty(t, last.home(t), "the fan-out was to be cut short")

	slow.Heal()
	worker.Restart(t)
	last.sees(t, id)
	first.sees(t, id)
	servicetest.Eventually(t, maxLag, "the fan-out ends", func() bool { return worker.Metric(t, "feed_fanout_delivered_total") > 0 })
	assert.Zero(t, api.Metric(t, "feed_fanout_delivered_total"))
}

func TestRedisIsLost(t *testing.T) {
	t.Parallel()
	cache := servers.StartRedis(t)
	d := servicetest.Embedded(t).WithPostgres().WithKafka()
	d.Flags["redis"] = cache.URL
	author, reader := newMember(t, d.Start()), newMember(t, d.Start())
	reader.put(t, followPath(author))
	ids := author.sayMany(t, 30)
	reader.sees(t, ids...)

	client := redis.NewClient(&redis.Options{Addr: cache.Addr})
	defer client.Close()
	before, lost := d.Metric(t, "feed_rebuilds_total"), time.Now()
	require.NoError(t, client.FlushAll(t.Context()).Err())
	inParallel(t, 64, func(i int) { assert.Equal(t, ids, postIDs(reader.on(d.At(i)).home(t))) })
	rebuilds := d.Metric(t, "feed_rebuilds_total") - before
	assert.Positive(t, rebuilds)
	// Just after a loss a list is suspect, and serves for only two seconds.
	assert.LessOrEqual(t, rebuilds, 1+time.Since(lost).Seconds()/2, "64 reads on two instances share a rebuild")

	cache.Kill()
	ids = append([]string{author.say(t, "while Redis is down")}, ids...)
	reader.put(t, likePath(ids[0]))
	reader.sees(t, ids...)
	assert.NotEmpty(t, reader.page(t, "/v1/feed?order=ranked", "").Posts)
	require.NoError(t, cache.Start(t.Context()))
	ids = append([]string{author.say(t, "when it is back")}, ids...)
	reader.sees(t, ids...)
	reader.seesLikes(t, ids[1], 1)
}
