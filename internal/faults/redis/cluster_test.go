package redis_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/timeline"
)

func TestPagesStayRightWhileRedisIsFull(t *testing.T) {
	t.Parallel()
	ctx, server, d := t.Context(), servers.StartRedis(t), newDurable(t)
	writer, reader := d.process(dial(t, server)), d.process(dial(t, server))
	require.NoError(t, writer.post(ctx))
	require.NoError(t, reader.pagesAreRight(ctx))
	writer.addMany(t, 50)

	require.NoError(t, servers.FillRedis(ctx, server))
	err := writer.post(ctx)
	require.ErrorIs(t, err, timeline.ErrPending)
	require.ErrorContains(t, err, "OOM")
	require.NoError(t, reader.pagesAreRight(ctx))
	require.Positive(t, reader.feed.Stats().CacheErrors)
	require.Positive(t, writer.feed.Stats().CacheErrors)
	require.Error(t, writer.feed.Drain(ctx))
	time.Sleep(200 * time.Millisecond)
	require.Error(t, writer.feed.Drain(ctx))
	require.Greater(t, writer.feed.Stats().Lag, 200*time.Millisecond)
	require.ErrorContains(t, writer.add(ctx), "OOM")
	writer.requireCount(t, 50) // a flush frees memory, so it must work

	require.NoError(t, servers.FreeRedis(ctx, server))
	require.NoError(t, writer.feed.Drain(ctx))
	require.NoError(t, reader.pagesAreRight(ctx))
}

// One goroutine for each part works while a seeded series of faults goes by. No
// call may fail for resharding, and nothing may be lost or doubled at all.
func TestEveryPartUnderReshardingAndMaxmemory(t *testing.T) {
	t.Parallel()
	ctx, rng := t.Context(), rand.New(rand.NewPCG(faultrun.Seed(t), 0))
	cluster := servers.StartRedisCluster(t, 0)
	p := newDurable(t).process(dialCluster(t, cluster))
	p.useEveryPart(t)
	succeeded := map[string]*atomic.Int64{}
	for name := range p.parts() {
		succeeded[name] = new(atomic.Int64)
		succeeded[name].Store(1)
	}
	work := func(mayFail bool, fault func()) {
		working, stop := context.WithCancel(ctx)
		var workers sync.WaitGroup
		defer workers.Wait()
		defer stop()
		for name, operation := range p.parts() {
			workers.Go(func() {
				for working.Err() == nil {
					err := operation(ctx)
					if err == nil {
						succeeded[name].Add(1)
					} else if !mayFail {
						t.Errorf("%s: %v", name, err)
						return
					}
					time.Sleep(5 * time.Millisecond)
				}
			})
		}
		fault()
	}
	reshard := func() {
		errorsBefore := p.feed.Stats().CacheErrors
		work(false, func() {
			moving, err := cluster.StartResharding(ctx, rng, 100)
			require.NoError(t, err)
			time.Sleep(time.Duration(300+rng.IntN(400)) * time.Millisecond)
			require.NoError(t, moving.Finish(ctx))
			faultrun.Count(t, "fault: Redis slot moved", len(moving))
		})
		assert.Equal(t, errorsBefore, p.feed.Stats().CacheErrors)
	}
	fill := func() {
		node := cluster[rng.IntN(len(cluster))]
		require.NoError(t, servers.FillRedis(ctx, node))
		work(true, func() { time.Sleep(200 * time.Millisecond) })
		eventually(t, func() error { return p.pagesAreRight(ctx) })
		require.NoError(t, servers.FreeRedis(ctx, node))
		require.NoError(t, p.feed.Drain(ctx))
		faultrun.Count(t, "fault: Redis node full", 1)
	}

	reshard() // with the next one, this moves every slot that is in use
	faults := []func(){reshard, fill}
	for range faultrun.Length(1, 15) {
		for _, i := range rng.Perm(len(faults)) {
			faults[i]()
			eventually(t, func() error { return p.pagesAreRight(ctx) })
			p.requireCount(t, succeeded["add"].Load())
		}
	}
	last := must(p.limits.Allow(ctx, "new", "all"))
	require.EqualValues(t, budget-1-succeeded["limit"].Load(), last.Remaining, "each call is charged once")
	for name, n := range succeeded {
		faultrun.Count(t, "op: Redis "+name, int(n.Load()))
	}
}
