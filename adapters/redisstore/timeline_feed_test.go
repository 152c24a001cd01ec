package redisstore_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/timeline"
)

// A feedRig is a feed on Redis, with the durable stores that give the pull-only answer.
type feedRig struct {
	*timeline.Feed
	t       *testing.T
	posts   *timeline.MemoryPosts
	follows timeline.Follows
	last    int64
	// afterQuery runs once, when a rebuild has read the post store.
	afterQuery func()
}

type rigPosts struct {
	*timeline.MemoryPosts
	rig *feedRig
}

func (p rigPosts) Recent(ctx context.Context, authors []int64, before int64, n int) ([]timeline.Post, error) {
	posts, err := p.MemoryPosts.Recent(ctx, authors, before, n)
	if hook := p.rig.afterQuery; hook != nil {
		p.rig.afterQuery = nil
		hook()
	}
	return posts, err
}

// newFeedRig returns a feed in which user 1 follows user 2.
func newFeedRig(t *testing.T, store *redisstore.Store, opts *timeline.Options) *feedRig {
	r := &feedRig{t: t, posts: timeline.NewMemoryPosts(), follows: timeline.NewMemoryFollows(), last: firstPost}
	r.Feed = noError(timeline.New(rigPosts{r.posts, r}, r.follows, timelinesOn(t, store), opts))(t)
	require.NoError(t, r.Follow(t.Context(), 1, 2))
	return r
}

func (r *feedRig) post(author int64, n int) {
	r.t.Helper()
	for range n {
		r.last++
		noError(r.Post(r.t.Context(), author, r.last))(r.t)
	}
}

// check scrolls through a user's home timeline and compares it with the pull-only one.
func (r *feedRig) check(user int64) {
	r.t.Helper()
	ctx := r.t.Context()
	authors := append(noError(r.follows.Following(ctx, user))(r.t).Authors, user)
	want, got := noError(r.posts.Recent(ctx, authors, 0, 10_000))(r.t), []timeline.Post{}
	for q := (timeline.Query{Limit: 20}); ; {
		page := noError(r.Home(ctx, user, q))(r.t)
		got = append(got, page.Items...)
		if q.Before = page.Older; q.Before == 0 {
			break
		}
	}
	require.Equal(r.t, append([]timeline.Post{}, want...), got)
}

func TestFeedOnRedis(t *testing.T) {
	stories := map[string]func(*testing.T, backend, *feedRig){
		"FanOutOntoAnEvictedTimeline": func(t *testing.T, b backend, r *feedRig) {
			require.NoError(t, b.deleteKeys("*"))
			r.post(2, 1)
			require.Empty(t, noError(b.keys("*:home:*"))(t))
		},
		"FanOutDuringARebuild": func(t *testing.T, b backend, r *feedRig) {
			require.NoError(t, b.deleteKeys("*"))
			r.afterQuery = func() { r.post(2, 300) }
			noError(r.Home(t.Context(), 1, timeline.Query{}))(t)
		},
		"EvictionDuringARebuild": func(t *testing.T, b backend, r *feedRig) {
			require.NoError(t, b.deleteKeys("*"))
			r.afterQuery = func() { r.post(2, 1); require.NoError(t, b.deleteKeys("*")) }
			noError(r.Home(t.Context(), 1, timeline.Query{}))(t)
		},
		"PastTheCapThenAPurgeAndAnOldID": func(t *testing.T, _ backend, r *feedRig) {
			r.post(2, 1000)
			for i := range int64(20) {
				require.NoError(t, r.Delete(t.Context(), 2, r.last-i))
			}
			noError(r.Post(t.Context(), 2, firstPost+1))(t)
		},
		"UnfollowWhileAPushIsInFlight": func(t *testing.T, b backend, r *feedRig) {
			require.NoError(t, r.Unfollow(t.Context(), 1, 2))
			r.check(1)
			require.NoError(t, timelinesOn(t, b.store).Push(t.Context(), []timeline.Key{{User: 1}}, r.last))
		},
		"APollFindsALatePost": func(t *testing.T, _ backend, r *feedRig) {
			late := r.last + 1
			r.last++
			r.post(2, 2)
			r.check(1)
			post := noError(r.Post(t.Context(), 2, late))(t)
			require.Contains(t, noError(r.Home(t.Context(), 1, timeline.Query{After: r.last}))(t).Items, post)
		},
	}
	eachBackend(t, func(t *testing.T, b backend) {
		for name, story := range stories {
			t.Run(name, func(t *testing.T) {
				b := b.fresh(t)
				r := newFeedRig(t, b.store, nil)
				r.post(2, 3)
				r.check(1)
				story(t, b, r)
				r.check(1)
				require.Zero(t, r.Stats().CacheErrors)
			})
		}
	})
}

// Authors cross the celebrity line both ways, while lists vanish and replies are lost.
func TestFeedOnRedisMatchesThePullOnlyFeed(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		f, rng, ctx := b.faulty(t), rand.New(rand.NewPCG(3, 0)), t.Context()
		r := newFeedRig(t, f.store, &timeline.Options{Cap: 30, Threshold: 3, Batch: 2})
		for step := range 600 {
			user, other := 1+rng.Int64N(8), 1+rng.Int64N(8)
			if step%50 == 49 {
				f.each((*faultproxy.Proxy).Heal) // or losses pile up on a node that is seldom used
				f.loseReply("evalsha")
			}
			switch roll := rng.IntN(50); {
			case roll < 20:
				r.post(user, 1)
			case roll < 26:
				require.NoError(t, r.Follow(ctx, user, other))
			case roll < 30:
				require.NoError(t, r.Unfollow(ctx, user, other))
			case roll < 31:
				require.NoError(t, b.deleteKeys("*[1-4]"))
			case roll < 34:
				for _, p := range noError(r.User(ctx, user, timeline.Query{Limit: 1}))(t).Items {
					require.NoError(t, r.Delete(ctx, user, p.ID))
				}
			default:
				r.check(user)
			}
		}
		require.Positive(t, f.lost())
		require.Zero(t, r.Stats().CacheErrors)
	})
}

func restartRedis(t *testing.T, server *servers.Server, b backend) {
	t.Helper()
	server.Kill()
	require.NoError(t, server.Start(t.Context()))
	require.Eventually(t, func() bool { return b.client.Ping(t.Context()).Err() == nil }, 10*time.Second, 10*time.Millisecond)
}

func TestFeedSurvivesItsServer(t *testing.T) {
	t.Parallel()
	server := servers.StartRedis(t)
	b := nodeBackend(t, server.URL)
	r := newFeedRig(t, b.store, &timeline.Options{Recheck: time.Hour})
	r.post(2, 3)
	r.check(1)
	onNodes(t, b, "SCRIPT", "FLUSH")
	r.post(2, 1)
	r.check(1)
	require.EqualValues(t, 1, r.Stats().Rebuilds)

	restartRedis(t, server, b)
	r.post(2, 1)
	r.check(1)

	onNodes(t, b, "SAVE")
	r.post(2, 1)
	restartRedis(t, server, b)
	require.NotEmpty(t, noError(b.keys("*"))(t), "the list is back, without the last post")
	r.post(2, 1)
	r.check(1)
	r.check(1)
	require.EqualValues(t, 3, r.Stats().Rebuilds)
	require.Zero(t, r.Stats().CacheErrors)
}

func TestFailoverToALaggingReplicaLeavesNoHole(t *testing.T) {
	t.Parallel()
	primary, replica := servers.StartRedis(t, "--repl-diskless-sync-delay", "0"), servers.StartRedis(t)
	old, promoted := nodeBackend(t, primary.URL), nodeBackend(t, replica.URL)
	host, port, _ := strings.Cut(primary.Addr, ":")
	onNodes(t, promoted, "REPLICAOF", host, port)
	require.Eventually(t, func() bool {
		return strings.Contains(promoted.client.Info(t.Context(), "replication").Val(), "master_link_status:up")
	}, 20*time.Second, 10*time.Millisecond)

	r := newFeedRig(t, old.store, nil)
	r.check(1)
	require.Eventually(t, func() bool { return promoted.client.DBSize(t.Context()).Val() == 2 }, 20*time.Second, 10*time.Millisecond)
	onNodes(t, promoted, "REPLICAOF", "NO", "ONE")
	r.post(2, 1)
	r.Feed = noError(timeline.New(r.posts, r.follows, timelinesOn(t, old.storeOn(t, promoted.client)), nil))(t)
	r.check(1)
}

func TestClusterLosesItsScriptsAndANode(t *testing.T) {
	t.Parallel()
	cluster := servers.StartRedisCluster(t, 0)
	b, ctx := clusterBackend(t, cluster.Addrs()), t.Context()
	r, c := newFeedRig(t, b.store, &timeline.Options{Recheck: time.Hour}), newCounterRig(t, b.store, nil)
	for user := range int64(20) {
		require.NoError(t, r.Follow(ctx, user+3, 2))
		r.check(user + 3)
	}
	for _, server := range cluster {
		noError(servers.RedisCommand(ctx, server.Addr, "SCRIPT FLUSH"))(t)
		r.post(2, 1)
		c.add(50)
		c.flush()
	}
	for user := range int64(20) {
		r.check(user + 3)
	}
	require.EqualValues(t, 20, r.Stats().Rebuilds)
	c.stored(150)

	// The other nodes' shards are still flushed while one node refuses.
	c.add(300)
	f := b.faulty(t)
	require.NoError(t, f.client.(*redis.ClusterClient).Ping(ctx).Err())
	f.proxies[cluster[0].Addr].Refuse()
	require.Error(t, c.another(f.store).Flush(ctx))
	require.Greater(t, c.inSink(), int64(150))
	c.flush()
	c.stored(450)
}

func TestFeedOnAnEvictingServer(t *testing.T) {
	b := nodeBackend(t, servers.StartRedis(t, "--maxmemory", "4mb", "--maxmemory-policy", "allkeys-random").URL)
	r, ctx, ballast := newFeedRig(t, b.store, nil), t.Context(), strings.Repeat("x", 200_000)
	for i := range int64(300) {
		require.NoError(t, b.client.Set(ctx, b.prefix+":"+strconv.FormatInt(i, 10), ballast, 0).Err())
		r.post(2, 1)
		r.check(1)
	}
	require.Greater(t, r.Stats().Rebuilds, int64(1), "the list was evicted")
}
