package faults_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// A nemesis breaks the world, and restarts what it killed as a supervisor would.
type nemesis struct {
	*world
	rng *rand.Rand
}

// A fault's start breaks something, and returns what heals it.
type fault struct {
	name  string
	start func() (heal func())
}

// round deals every fault once, in a random order, and kills each victim once during
// one fault and once after another. One process of each service is spared, so that it
// has to come through all the faults without a restart.
func (n *nemesis) round() {
	faults := []fault{
		{"redis cluster restarted empty", n.emptyRedis},
		{"redis evicting", n.evict},
		{"redis primary failed over", n.failOver},
		{"redis at maxmemory", n.fillRedis},
		{"redis resharding", n.reshard},
		{"process stopped and continued", n.suspend},
		{"postgres failed over to its synchronous standby", n.promoteStandby},
		{"postgres crashed and restarted", func() func() { return n.crash(n.postgres) }},
		{"postgres replica paused", n.pauseReplica},
		{"kafka broker crashed and restarted", n.crashKafka},
		{"postgres losing replies", n.loseReplies},
		{"postgres replies delayed", func() func() { n.proxy.Delay(100 * time.Millisecond); return n.proxy.Heal }},
		{"postgres connections hung and cut", func() func() { n.proxy.Hang(); return func() { n.proxy.Cut(); n.proxy.Heal() } }},
	}
	n.rng.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	during, after := make([][]*process, len(faults)), make([][]*process, len(faults))
	for _, victim := range []*process{pick(n.rng, n.shortener), pick(n.rng, n.feed), pick(n.rng, n.rides), n.worker} {
		i, j := n.rng.IntN(len(faults)), n.rng.IntN(len(faults))
		during[i], after[j] = append(during[i], victim), append(after[j], victim)
	}
	for i, f := range faults {
		n.deal(f, during[i]...)
		for _, victim := range after[i] {
			n.kill(victim)
			n.supervise(victim)
		}
	}
}

func (n *nemesis) deal(f fault, victims ...*process) {
	n.logf("%s", f.name)
	n.tally.add("fault: "+f.name, 1)
	heal := f.start()
	n.pause()
	n.checkProcesses()
	for _, victim := range victims {
		n.kill(victim)
	}
	n.pause()
	heal()
	for _, victim := range victims {
		n.supervise(victim)
	}
	n.pause()
}

func (n *nemesis) pause() { time.Sleep(between(n.rng, 400*time.Millisecond, time.Second)) }

func (n *nemesis) kill(p *process) {
	time.Sleep(between(n.rng, 0, 300*time.Millisecond))
	n.logf("kill -9 of %s", p.name)
	n.tally.add("fault: kill -9 of a service or worker, with its relay", 1)
	require.True(n.t, p.Running(), "%s exited", p.name)
	p.Kill()
	p.kills = append(p.kills, time.Now())
}

// supervise starts a process until it stays up. It exits while a server is not ready.
func (n *nemesis) supervise(p *process) {
	servicetest.Eventually(n.t, patience, p.name+" starts", func() bool { return p.TryRestart(n.t) })
}

func (n *nemesis) crash(server *servers.Server) func() {
	server.Kill()
	return func() { require.NoError(n.t, server.Start(n.t.Context())) }
}

func (n *nemesis) crashKafka() func() {
	from, restart := time.Now(), n.crash(n.kafka)
	return func() {
		restart()
		n.kafkaOutages = append(n.kafkaOutages, span{from, time.Now()})
	}
}

func (n *nemesis) pauseReplica() func() {
	db := n.open(n.replica, "public").DB()
	do := func(query string) {
		_, err := db.ExecContext(n.t.Context(), query)
		require.NoError(n.t, err)
	}
	do(`SELECT pg_wal_replay_pause()`)
	return func() { do(`SELECT pg_wal_replay_resume()`) }
}

// promoteStandby loses nothing that was acknowledged. A promotion that does is tried
// on the library alone, since the checks here require every write to be kept.
func (n *nemesis) promoteStandby() func() {
	ctx, replicaAddr := n.t.Context(), n.replica.Addr
	require.NoError(n.t, n.postgres.RequireStandby(ctx))
	require.NoError(n.t, n.replica.CatchUp(ctx, n.postgres))
	n.postgres.Kill()
	return func() {
		require.NoError(n.t, servers.FailOver(ctx, n.postgres, n.replica))
		n.postgres = n.replica
		n.replica = servers.StartReplica(n.t, n.postgres)
		require.NoError(n.t, n.replica.MovePostgres(ctx, replicaAddr))
	}
}

// suspend stops one process as SIGSTOP does, with whatever locks and leases it holds.
func (n *nemesis) suspend() func() {
	resume := pick(n.rng, n.processes).Suspend(n.t)
	time.Sleep(3 * time.Second)
	resume()
	return func() {}
}

func (n *nemesis) fillRedis() func() {
	require.NoError(n.t, servers.FillRedis(n.t.Context(), n.redis...))
	return func() { require.NoError(n.t, servers.FreeRedis(n.t.Context(), n.redis...)) }
}

func (n *nemesis) reshard() func() {
	moving, err := n.redis.StartResharding(n.t.Context(), n.rng, 20)
	require.NoError(n.t, err)
	n.tally.add("fault: redis slots moved", len(moving))
	return func() { require.NoError(n.t, moving.Finish(n.t.Context())) }
}

// loseReplies aims mostly at commits, which take effect although their client sees an error.
func (n *nemesis) loseReplies() func() {
	before := n.proxy.Lost()
	const replies = 40
	for i := range replies {
		n.proxy.LoseReply([]string{"commit", "commit", "commit", ""}[i%4])
		time.Sleep(25 * time.Millisecond)
	}
	return func() {
		// Not all of them, as a connection may die before its doomed reply comes.
		servicetest.Eventually(n.t, patience, "replies are lost", func() bool { return n.proxy.Lost() >= before+replies/2 })
		n.proxy.Heal()
		n.tally.add("fault: postgres replies lost", n.proxy.Lost()-before)
	}
}

// hangPastDeadline lasts long enough to catch a call that waits for ever.
func (n *nemesis) hangPastDeadline() func() {
	n.proxy.Hang()
	time.Sleep(maxWait)
	return n.proxy.Heal
}

func (n *nemesis) emptyRedis() func() {
	for _, node := range n.redis {
		node.Kill()
		require.NoError(n.t, os.RemoveAll(filepath.Join(node.Dir, "dump.rdb"))) // a replica keeps its first copy
	}
	return n.restartRedis
}

func (n *nemesis) restartRedis() {
	for _, node := range n.redis {
		require.NoError(n.t, node.Start(n.t.Context()))
	}
	require.NoError(n.t, n.redis.Wait(n.t.Context()))
}

func (n *nemesis) failOver() func() {
	var primaries []*servers.Server
	servicetest.Eventually(n.t, patience, "three primaries with a replica each", func() bool {
		primaries = n.nodesWith(n.redis, "replication", "state=online")
		return len(primaries) == 3
	})
	dead := pick(n.rng, primaries)
	dead.Kill()
	rest := slices.DeleteFunc(slices.Clone(n.redis), func(node *servers.Server) bool { return node == dead })
	return func() {
		servicetest.Eventually(n.t, patience, "a replica takes over", func() bool { return len(n.nodesWith(rest, "replication", "role:master")) == 3 })
		n.restartRedis()
	}
}

// evict leaves Redis no memory, so that it drops every key and refuses new ones.
func (n *nemesis) evict() func() {
	servicetest.Eventually(n.t, patience, "keys to evict", func() bool { return len(n.nodesWith(n.redis, "keyspace", "keys=")) == len(n.redis) })
	for _, node := range n.redis {
		n.command(node, "CONFIG RESETSTAT")
		n.command(node, "CONFIG SET maxmemory-policy allkeys-random maxmemory 1")
	}
	return func() {
		evicted := 0
		for _, node := range n.redis {
			n.command(node, "CONFIG SET maxmemory 0")
			keys, err := strconv.Atoi(evictedKeys.FindStringSubmatch(n.command(node, "INFO stats"))[1])
			require.NoError(n.t, err)
			evicted += keys
		}
		require.Positive(n.t, evicted)
		n.tally.add("fault: redis keys evicted", evicted)
	}
}

var evictedKeys = regexp.MustCompile(`evicted_keys:(\d+)`)

func (n *nemesis) command(node *servers.Server, command string) string {
	reply, err := servers.RedisCommand(n.t.Context(), node.Addr, command)
	require.NoError(n.t, err)
	return reply
}

// nodesWith returns the nodes that have text in a section of their INFO.
func (n *nemesis) nodesWith(nodes []*servers.Server, section, text string) []*servers.Server {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *servers.Server) bool {
		return !strings.Contains(n.command(node, "INFO "+section), text)
	})
}
