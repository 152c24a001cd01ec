package redis_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/timeline"
)

const (
	author = 1
	budget = 30_000
)

var (
	readers = []int64{2, 3, 4, 5, 6, 7}
	banani  = geo.Point{Lat: 23.7937, Lng: 90.4043}
)

// must is for calls that no fault is aimed at.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, check()) }, 20*time.Second, 20*time.Millisecond)
}

func command(t *testing.T, server *servers.Server, text string) string {
	t.Helper()
	reply, err := servers.RedisCommand(t.Context(), server.Addr, text)
	require.NoError(t, err)
	return reply
}

func dial(t *testing.T, server *servers.Server) redis.UniversalClient {
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	t.Cleanup(func() { client.Close() })
	return client
}

func dialCluster(t *testing.T, cluster servers.Cluster) redis.UniversalClient {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs()})
	t.Cleanup(func() { client.Close() })
	return client
}

func restart(t *testing.T, server *servers.Server) {
	t.Helper()
	server.Kill()
	require.NoError(t, server.Start(t.Context()))
}

// promoteCopy makes replica a copy of primary, and then a primary itself. The old
// primary is not told.
func promoteCopy(t *testing.T, primary, replica *servers.Server) {
	t.Helper()
	command(t, replica, "REPLICAOF "+strings.Replace(primary.Addr, ":", " ", 1))
	awaitReplica(t, primary, replica)
	command(t, replica, "REPLICAOF NO ONE")
}

func awaitReplica(t *testing.T, primary, replica *servers.Server) {
	t.Helper()
	stamp := servers.Prefix()
	command(t, primary, "SET replicated "+stamp)
	eventually(t, func() error {
		if got, err := servers.RedisCommand(t.Context(), replica.Addr, "GET replicated"); got != stamp {
			return errors.Join(errors.New("the replica is behind"), err)
		}
		return nil
	})
}

// durable stands for the database that all processes share.
type durable struct {
	posts    *timeline.MemoryPosts
	follows  *timeline.MemoryFollows
	sink     *counter.MemorySink
	lastPost atomic.Int64
}

func newDurable(t *testing.T) *durable {
	d := &durable{posts: timeline.NewMemoryPosts(), follows: timeline.NewMemoryFollows(), sink: counter.NewMemorySink()}
	for _, reader := range readers {
		require.NoError(t, d.follows.Follow(t.Context(), reader, author))
	}
	return d
}

// A process has every part on one client.
type process struct {
	*durable
	feed    *timeline.Feed
	views   *counter.Sharded
	limits  *ratelimit.Group
	leases  *redisstore.Leases
	drivers *redisstore.Geo[int64]
	calls   atomic.Int64
}

func (d *durable) process(client redis.UniversalClient) *process {
	const timeout = 30 * time.Second // a busy machine can take longer than the defaults to move slots
	store := must(redisstore.New(client, &redisstore.Options{Timeout: timeout}))
	limit := ratelimit.Limit{Count: 1, Per: 24 * time.Hour, Burst: budget}
	rules := []ratelimit.Rule{{Name: "user", Limit: limit}, {Name: "all", Limit: limit}}
	return &process{
		durable: d,
		feed:    must(timeline.New(d.posts, d.follows, must(store.Timelines(nil)), nil)),
		views:   must(counter.New(d.sink, &counter.Options{Store: must(store.Counters("views", nil))})),
		limits:  must(ratelimit.NewGroup(rules, &ratelimit.GroupOptions{Name: "api", Timeout: timeout, Store: must(store.Limits(nil))})),
		leases:  must(store.Leases("drivers")),
		drivers: must(redisstore.NewGeo[int64](store, "drivers", &redisstore.GeoOptions{TTL: time.Hour})),
	}
}

// parts returns one operation for each part. Each checks its own result.
func (p *process) parts() map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"post": p.post, "read": p.read, "add": p.add, "flush": p.views.Flush,
		"limit": p.limit, "lease": p.lease, "ping": p.ping, "search": p.search,
	}
}

func (p *process) post(ctx context.Context) error {
	_, err := p.feed.Post(ctx, author, p.lastPost.Add(1))
	return err
}

func (p *process) read(ctx context.Context) error {
	_, err := p.feed.Home(ctx, readers[int(p.calls.Add(1))%len(readers)], timeline.Query{})
	return err
}

func (p *process) add(ctx context.Context) error { return p.views.Add(ctx, "k", 1) }

func (p *process) limit(ctx context.Context) error {
	d, err := p.limits.Allow(ctx, fmt.Sprint(p.calls.Add(1)%20), "all")
	if err == nil && !d.Allowed {
		return errors.New("denied within the budget")
	}
	return err
}

func (p *process) lease(ctx context.Context) error {
	token := fmt.Sprint(p.calls.Add(1))
	held, err := p.leases.Acquire(ctx, 1, token, time.Minute)
	if err == nil && !held {
		return errors.New("refused a free driver")
	}
	return errors.Join(err, p.leases.Release(ctx, 1, token))
}

var pingsBegan = time.Now().Add(-30 * time.Minute)

func (p *process) ping(ctx context.Context) error {
	return p.drivers.Set(ctx, 1, banani, pingsBegan.Add(time.Duration(p.calls.Add(1))*time.Millisecond))
}

// search looks for a parked driver.
func (p *process) search(ctx context.Context) error {
	parked := func(id int64) bool { return id == 2 }
	for _, filter := range []func(int64) bool{nil, parked} {
		hits, err := p.drivers.Search(ctx, nil, geo.Query[int64]{Center: banani, Meters: 100, K: 5, Filter: filter})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(hits, func(h geo.Hit[int64]) bool { return parked(h.ID) }) {
			return errors.New("missed the parked driver")
		}
	}
	return nil
}

// useEveryPart runs each operation once.
func (p *process) useEveryPart(t *testing.T) {
	t.Helper()
	_ = p.drivers.Set(t.Context(), 2, banani, pingsBegan) // stale after the first time
	for name, operation := range p.parts() {
		require.NoError(t, operation(t.Context()), name)
	}
}

// pagesAreRight compares each reader's first page with the post store's.
func (p *process) pagesAreRight(ctx context.Context) error {
	want := must(p.posts.Recent(ctx, []int64{author}, 0, timeline.MaxLimit))
	for _, reader := range readers {
		page, err := p.feed.Home(ctx, reader, timeline.Query{Limit: timeline.MaxLimit})
		if err != nil {
			return err
		}
		if !slices.Equal(want, page.Items) {
			return fmt.Errorf("reader %d sees %d posts of %d", reader, len(page.Items), len(want))
		}
	}
	return nil
}

func (p *process) addMany(t *testing.T, n int) {
	t.Helper()
	for range n {
		require.NoError(t, p.add(t.Context()))
	}
}

// requireCount checks the count before a flush, and what the flush leaves in the sink.
func (p *process) requireCount(t *testing.T, want int64) {
	t.Helper()
	require.Equal(t, want, must(p.views.Count(t.Context(), "k")))
	require.NoError(t, p.views.Flush(t.Context()))
	require.Equal(t, want, must(must(counter.New(p.sink, nil)).Count(t.Context(), "k")))
}
