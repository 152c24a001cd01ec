package redisstore_test

import (
	"context"
	"net"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// A backend is a fresh prefix on a Redis or a Redis Cluster. Its clients all have
// the default settings.
type backend struct {
	client redis.UniversalClient
	store  *redisstore.Store
	prefix string
	// connect makes another client. A nil dialer is the default one.
	connect func(dialer) redis.UniversalClient
}

type dialer = func(ctx context.Context, network, addr string) (net.Conn, error)

// eachBackend runs test on the shared Redis and the shared Redis Cluster.
func eachBackend(t *testing.T, test func(t *testing.T, b backend)) {
	t.Helper()
	t.Run("Redis", func(t *testing.T) { test(t, nodeBackend(t, servers.Redis(t))) })
	t.Run("RedisCluster", func(t *testing.T) { test(t, clusterBackend(t, servers.RedisCluster(t))) })
}

func nodeBackend(tb testing.TB, url string) backend {
	tb.Helper()
	opts, err := redis.ParseURL(url)
	require.NoError(tb, err)
	return newBackend(tb, func(dial dialer) redis.UniversalClient {
		o := *opts
		o.Dialer = dial
		return redis.NewClient(&o)
	})
}

func clusterBackend(tb testing.TB, addrs []string) backend {
	tb.Helper()
	return newBackend(tb, func(dial dialer) redis.UniversalClient {
		return redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs, Dialer: dial})
	})
}

func newBackend(tb testing.TB, connect func(dialer) redis.UniversalClient) backend {
	tb.Helper()
	b := backend{client: connect(nil), connect: connect}
	tb.Cleanup(func() { _ = b.client.Close() })
	return b.fresh(tb)
}

// fresh returns the same server under a new prefix, whose keys go when the test ends.
func (b backend) fresh(tb testing.TB) backend {
	tb.Helper()
	b.prefix = servers.Prefix()
	b.store = b.storeOn(tb, b.client)
	tb.Cleanup(func() { _ = b.deleteKeys("*") }) // a private server may be dead by now
	return b
}

// storeOn returns another Store with the same prefix, as a second process would have.
func (b backend) storeOn(tb testing.TB, client redis.UniversalClient) *redisstore.Store {
	tb.Helper()
	store, err := redisstore.New(client, &redisstore.Options{Prefix: b.prefix})
	require.NoError(tb, err)
	return store
}

// eachNode calls do for every primary, concurrently.
func (b backend) eachNode(do func(ctx context.Context, node *redis.Client) error) error {
	if cluster, ok := b.client.(*redis.ClusterClient); ok {
		return cluster.ForEachMaster(context.Background(), do)
	}
	return do(context.Background(), b.client.(*redis.Client))
}

// keys returns, by node address, the keys that match the prefix and then pattern.
func (b backend) keys(pattern string) (map[string][]string, error) {
	var mu sync.Mutex
	found := map[string][]string{}
	return found, b.eachNode(func(ctx context.Context, node *redis.Client) error {
		it := node.Scan(ctx, 0, b.prefix+":"+pattern, 5000).Iterator()
		for key := range it.Vals(ctx) {
			mu.Lock()
			found[node.Options().Addr] = append(found[node.Options().Addr], key)
			mu.Unlock()
		}
		return it.Err()
	})
}

// deleteKeys deletes the keys that match the prefix and then pattern, as eviction would.
func (b backend) deleteKeys(pattern string) error {
	found, err := b.keys(pattern)
	if err != nil {
		return err
	}
	ctx, pipe := context.Background(), b.client.Pipeline()
	for _, keys := range found {
		for _, key := range keys {
			pipe.Unlink(ctx, key)
		}
	}
	_, err = pipe.Exec(ctx)
	return err
}

// faults is a client that reaches each node through a proxy, and a Store on it.
type faults struct {
	client  redis.UniversalClient
	store   *redisstore.Store
	proxies map[string]*faultproxy.Proxy // by the address of the node
}

// faulty returns a second client and Store for the same keys, whose connections can be broken.
func (b backend) faulty(tb testing.TB) faults {
	tb.Helper()
	var mu sync.Mutex
	f := faults{proxies: map[string]*faultproxy.Proxy{}}
	require.NoError(tb, b.eachNode(func(_ context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		f.proxies[node.Options().Addr] = faultproxy.New(tb, node.Options().Addr)
		return nil
	}))
	f.client = b.connect(func(ctx context.Context, network, addr string) (net.Conn, error) {
		if proxy, ok := f.proxies[addr]; ok {
			addr = proxy.Addr()
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	})
	tb.Cleanup(func() { _ = f.client.Close() })
	f.store = b.storeOn(tb, f.client)
	return f
}

// each applies a fault, such as (*faultproxy.Proxy).Hang, to every node.
func (f faults) each(fault func(*faultproxy.Proxy)) {
	for _, proxy := range f.proxies {
		fault(proxy)
	}
}

// loseReply loses, on each node, the reply to the next request that contains text.
// Run a script once beforehand, or the lost reply may be only NOSCRIPT.
func (f faults) loseReply(text string) {
	f.each(func(p *faultproxy.Proxy) { p.LoseReply(text) })
}

// lost returns the number of replies lost so far.
func (f faults) lost() (n int) {
	f.each(func(p *faultproxy.Proxy) { n += p.Lost() })
	return n
}
