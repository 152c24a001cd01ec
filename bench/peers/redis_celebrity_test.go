package peers

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/timeline"
)

// bytesSent returns how many bytes each node has sent since it started.
func bytesSent(b *testing.B, cluster servers.Cluster) (sent []int) {
	for _, node := range cluster {
		client := redis.NewClient(&redis.Options{Addr: node.Addr})
		n, err := strconv.Atoi(client.InfoMap(b.Context(), "stats").Item("Stats", "total_net_output_bytes"))
		require.NoError(b, err)
		require.NoError(b, client.Close())
		sent = append(sent, n)
	}
	return sent
}

// 2,000 caches, each standing for a process, read one celebrity's posts from three nodes.
// With one copy a single node serves them all, as the list's own node would.
func BenchmarkCelebrityCopies(b *testing.B) {
	ctx, cluster := b.Context(), servers.StartRedisCluster(b, 0)
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs()})
	defer client.Close()
	posts := redisPosts(timeline.DefaultCap)
	for _, copies := range []int{1, 4, 12} {
		b.Run(fmt.Sprint("copies=", copies), func(b *testing.B) {
			store, err := redisstore.New(client, &redisstore.Options{Prefix: servers.Prefix()})
			require.NoError(b, err)
			newProcess := func() *redisstore.Timelines {
				cache, err := store.Timelines(&redisstore.TimelinesOptions{Copies: copies})
				require.NoError(b, err)
				return cache
			}
			star := timeline.Key{Kind: timeline.AuthorList, User: 1}
			require.NoError(b, redisFill(ctx, newProcess(), star, posts))

			processes, before := redisSize(2000), bytesSent(b, cluster)
			for follower := range int64(processes) {
				windows, err := newProcess().Read(ctx, []timeline.Key{{User: 2 + follower}, star}, timeline.Span{N: 20, Idle: time.Hour})
				require.NoError(b, err)
				require.Equal(b, posts[:20], windows[1].IDs)
			}
			sent, total := bytesSent(b, cluster), 0
			for node := range sent {
				sent[node] -= before[node]
				total += sent[node]
			}
			b.ReportMetric(100*float64(slices.Max(sent))/float64(total), "busiest-node-%")
		})
	}
}
