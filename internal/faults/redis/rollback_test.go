package redis_test

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/timeline"
)

// The usual ACL of an application. It forbids INFO and ROLE, among others.
var restrictedUser = []string{"--user", "app", "on", ">secret", "~*", "&*", "+@all", "-@dangerous"}

func dialRestricted(t *testing.T, server *servers.Server) redis.UniversalClient {
	client := redis.NewClient(&redis.Options{Addr: server.Addr, Username: "app", Password: "secret"})
	t.Cleanup(func() { client.Close() })
	return client
}

func TestAddsCountAfterARestartFromAnOldSnapshot(t *testing.T) {
	t.Parallel()
	server := servers.StartRedis(t, restrictedUser...)
	p := newDurable(t).process(dialRestricted(t, server))
	p.addMany(t, 100)
	command(t, server, "SAVE")
	for range 2 {
		p.addMany(t, 100)
		require.NoError(t, p.views.Flush(t.Context()))
	}
	restart(t, server)
	p.addMany(t, 1000)
	p.requireCount(t, 1300)

	// Several restarts with no flush between them.
	for range 3 {
		p.addMany(t, 100)
		command(t, server, "SAVE")
		restart(t, server)
	}
	p.requireCount(t, 1600)
	restart(t, server)
	p = p.process(dialRestricted(t, server))
	p.addMany(t, 100)
	p.requireCount(t, 1700)
}

func TestAddsCountOnBothSidesOfAFailover(t *testing.T) {
	t.Parallel()
	primary, replica := servers.StartRedis(t), servers.StartRedis(t)
	d := newDurable(t)
	cutOff, moved := d.process(dial(t, primary)), d.process(dial(t, replica))
	cutOff.addMany(t, 100)
	promoteCopy(t, primary, replica)
	want := int64(100)
	for _, p := range []*process{cutOff, cutOff, moved, cutOff, moved} {
		p.addMany(t, 100)
		want += 100
		p.requireCount(t, want)
	}
}

func TestPostsAppearThatACutOffPrimaryTook(t *testing.T) {
	t.Parallel()
	primary, replica := servers.StartRedis(t), servers.StartRedis(t)
	d := newDurable(t)
	cutOff, moved := d.process(dial(t, primary)), d.process(dial(t, replica))
	require.NoError(t, cutOff.pagesAreRight(t.Context()))
	promoteCopy(t, primary, replica)
	require.NoError(t, moved.pagesAreRight(t.Context()))
	for range 2 {
		require.NoError(t, cutOff.post(t.Context()))
		eventually(t, func() error { return moved.pagesAreRight(t.Context()) })
	}
}

// A server that was a replica in between has the same process and the same keys.
func TestPagesAreRightAfterAFailoverAndBack(t *testing.T) {
	t.Parallel()
	first, second := servers.StartRedis(t), servers.StartRedis(t)
	d := newDurable(t)
	onFirst, onSecond := d.process(dial(t, first)), d.process(dial(t, second))
	require.NoError(t, onFirst.pagesAreRight(t.Context()))
	promoteCopy(t, first, second)
	require.NoError(t, onSecond.post(t.Context()))
	promoteCopy(t, second, first)
	require.NoError(t, onSecond.post(t.Context()))
	require.NoError(t, onFirst.pagesAreRight(t.Context()))
}

func TestRingIsRefused(t *testing.T) {
	ring := redis.NewRing(&redis.RingOptions{})
	defer ring.Close()
	_, err := redisstore.New(ring, nil)
	require.ErrorIs(t, err, redisstore.ErrInvalid)
}

func TestEveryPartWorksWithoutDangerousCommands(t *testing.T) {
	t.Parallel()
	cluster := servers.StartRedisCluster(t, 0)
	for _, node := range cluster {
		command(t, node, "ACL SETUSER app on >secret ~* &* +@all -@dangerous")
	}
	onCluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Username: "app", Password: "secret"})
	defer onCluster.Close()
	for _, client := range []redis.UniversalClient{dialRestricted(t, servers.StartRedis(t, restrictedUser...)), onCluster} {
		p := newDurable(t).process(client)
		for range 2 {
			p.useEveryPart(t)
			require.NoError(t, p.pagesAreRight(t.Context()))
		}
		stats := p.feed.Stats()
		require.Zero(t, stats.CacheErrors+stats.Fallbacks)
		require.EqualValues(t, len(readers), stats.Rebuilds)
		p.requireCount(t, 2)
	}
}

// An append-only file loses its last second in a power cut, so no list in it is trusted.
func TestListsAreRebuiltAfterARestartFromTheAppendOnlyFile(t *testing.T) {
	t.Parallel()
	server := servers.StartRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	d := newDurable(t)
	require.NoError(t, d.process(dial(t, server)).pagesAreRight(t.Context()))
	restart(t, server)
	require.NotEqual(t, "0", command(t, server, "DBSIZE"))
	must(d.posts.Add(t.Context(), timeline.Post{ID: 1, Author: author})) // its pushes were lost
	require.NoError(t, d.process(dial(t, server)).pagesAreRight(t.Context()))
}
