package peers

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

const redisCallers = 64

// redisStart starts a private Redis. Its client has a connection for each caller,
// so that a peer never queues for one.
func redisStart(b *testing.B) (*redis.Client, *redisstore.Store) {
	client := redis.NewClient(&redis.Options{Addr: servers.StartRedis(b).Addr, PoolSize: redisCallers})
	b.Cleanup(func() { _ = client.Close() })
	store, err := redisstore.New(client, nil)
	require.NoError(b, err)
	return client, store
}

// redisSize returns n, or a twentieth of it in a short run.
func redisSize(n int) int {
	if testing.Short() {
		return n / 20
	}
	return n
}

// redisShare has the callers share out the calls do(0) to do(n-1).
func redisShare(b *testing.B, n int, do func(i int) error) {
	var next atomic.Int64
	var callers sync.WaitGroup
	errs := make([]error, redisCallers)
	for c := range errs {
		callers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && errs[c] == nil; i = int(next.Add(1)) - 1 {
				errs[c] = do(i)
			}
		})
	}
	callers.Wait()
	for _, err := range errs {
		require.NoError(b, err)
	}
}

// redisGrow runs a piece of work at a size and at ten times that, each on an empty
// Redis. prepare fills it, and returns the benchmark.
func redisGrow(b *testing.B, work string, size int, prepare func(b *testing.B, store *redisstore.Store, n int) func(*testing.B)) {
	b.Run("work="+work, func(b *testing.B) {
		for _, times := range []int{1, 10} {
			_, store := redisStart(b)
			b.Run("size="+strconv.Itoa(times)+"x", prepare(b, store, times*redisSize(size)))
		}
	})
}
