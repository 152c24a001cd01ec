package servers

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// LaunchRedis starts a Redis that saves nothing unless args or a SAVE ask it to.
func LaunchRedis(ctx context.Context, args ...string) (*Server, error) {
	s, err := newServer("redis-server")
	if err != nil {
		return nil, err
	}
	s.URL = "redis://" + s.Addr
	s.args = append([]string{
		"redis-server", "--bind", "127.0.0.1", "--port", port(s.Addr), "--save", "", "--repl-diskless-sync-delay", "0",
	}, args...)
	s.ready = func(ctx context.Context) error {
		_, err := RedisCommand(ctx, s.Addr, "PING")
		return err
	}
	return s.launch(ctx, nil)
}

// A Cluster is a Redis Cluster: its three first primaries, then their replicas.
type Cluster []*Server

// LaunchRedisCluster starts three primaries with the given number of replicas
// each. With replicas, a dead primary is replaced in about two seconds.
func LaunchRedisCluster(ctx context.Context, replicas int) (c Cluster, err error) {
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	timeout := "15000"
	if replicas > 0 {
		timeout = "1000"
	}
	for range 3 * (1 + replicas) {
		bus, err := FreeAddr()
		if err != nil {
			return c, err
		}
		node, err := LaunchRedis(ctx, "--cluster-enabled", "yes", "--cluster-port", port(bus),
			"--cluster-node-timeout", timeout, "--cluster-replica-validity-factor", "0")
		if err != nil {
			return c, err
		}
		c = append(c, node)
	}
	create := append([]string{"redis-cli", "--cluster", "create"}, c.Addrs()...)
	if _, err := c[0].run(ctx, append(create, "--cluster-replicas", strconv.Itoa(replicas), "--cluster-yes")...); err != nil {
		return c, err
	}
	return c, c.Wait(ctx)
}

// Wait returns once every node finds the cluster whole and every replica is in step.
func (c Cluster) Wait(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, node := range c {
		for {
			state, _ := RedisCommand(ctx, node.Addr, "CLUSTER INFO")
			link, _ := RedisCommand(ctx, node.Addr, "INFO replication")
			if strings.Contains(state, "cluster_state:ok") && !strings.Contains(link, "master_link_status:down") {
				break
			}
			if ctx.Err() != nil {
				return fmt.Errorf("redis cluster node %s is not ready: %w", node.Addr, ctx.Err())
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return nil
}

// Addrs returns the address of each node.
func (c Cluster) Addrs() []string {
	addrs := make([]string, len(c))
	for i, node := range c {
		addrs[i] = node.Addr
	}
	return addrs
}

// Close closes every node.
func (c Cluster) Close() {
	for _, node := range c {
		node.Close()
	}
}
