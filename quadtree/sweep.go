package quadtree

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/internal/ping"
)

// Run frees expired points and old removals until ctx ends, and then returns
// nil. No answer depends on it. Without it, memory is freed as new ids arrive,
// so it stays bounded but is not given back by a tree that has gone quiet.
func (t *Tree[ID]) Run(ctx context.Context) error {
	shortestTTL := min(t.rememberRemovals, time.Minute)
	if t.ttl > 0 {
		shortestTTL = min(shortestTTL, t.ttl)
	}
	background.Loop{Work: t.sweepAll, Interval: max(shortestTTL/2, 100*time.Millisecond)}.Run(ctx)
	return nil
}

func (t *Tree[ID]) sweepAll(ctx context.Context) error {
	now := time.Now()
	t.refreshLatestAllowed(now)
	t.sweepWhile(ping.Cutoff(now, t.ttl), func() bool { return ctx.Err() == nil })
	for i := 0; i < shardCount && ctx.Err() == nil; i++ {
		sh := &t.shards[i]
		sh.mu.Lock()
		sh.sweep(now)
		sh.mu.Unlock()
	}
	return ctx.Err()
}

// sweepForInsert frees more than one insert adds, so that memory is bounded without Run.
// In a full tree it goes on until there is room, or nothing is left to free.
func (t *Tree[ID]) sweepForInsert(cutoff int64) {
	if t.oldest.get() < cutoff && t.sweeper.mu.TryLock() { // if not, another call is sweeping
		t.sweepStep(cutoff)
		t.sweeper.mu.Unlock()
	}
	t.sweepWhile(cutoff, func() bool { return t.added.Load()-t.freed.Load() >= t.maxPoints })
}

// sweepWhile takes steps while they are wanted and a point may have expired.
func (t *Tree[ID]) sweepWhile(cutoff int64, wanted func() bool) {
	for t.oldest.get() < cutoff && wanted() {
		t.sweeper.mu.Lock()
		t.sweepStep(cutoff)
		t.sweeper.mu.Unlock()
	}
}

// A sweeper is a depth-first pass over the tree that frees expired points. It goes in short
// steps, so that no call pays for many points that expire at once.
type sweeper[ID comparable] struct {
	mu   sync.Mutex
	todo []*node[ID] // the stack of nodes that the pass has yet to visit
}

// stepWork is the number of nodes and points after which a step ends.
const stepWork = 128

// sweepStep continues the pass, or starts one. The caller holds the sweeper's lock.
func (t *Tree[ID]) sweepStep(cutoff int64) {
	todo := t.sweeper.todo
	if len(todo) == 0 {
		t.oldest.startPass()
		todo = append(todo, t.root)
	}
	for work := 0; work < stepWork && len(todo) > 0; work++ {
		n := todo[len(todo)-1]
		todo[len(todo)-1] = nil
		todo = todo[:len(todo)-1]
		if children := n.children.Load(); children != nil {
			todo = append(todo, &children[0], &children[1], &children[2], &children[3])
		} else if n.lockIfLeaf() {
			work += len(n.points)
			t.freeExpired(n, cutoff)
			n.mu.Unlock()
			t.mergeAbove(n)
		} else { // it has just split, or been merged into its parent
			todo = append(todo, cmp.Or(n.parent, n))
		}
	}
	if len(todo) == 0 {
		t.oldest.endPass()
	}
	t.sweeper.todo = todo
}

// freeExpired frees a locked leaf's points from before cutoff.
func (t *Tree[ID]) freeExpired(leaf *node[ID], cutoff int64) {
	oldest := int64(math.MaxInt64)
	for i := len(leaf.points) - 1; i >= 0; i-- { // backwards, as a removal moves the last point
		p := leaf.points[i]
		if p.at >= cutoff {
			oldest = min(oldest, p.at)
			continue
		}
		t.shard(t.hash(p.id)).forget(p.id)
		t.removeFromLeaf(leaf, i, true)
	}
	t.oldest.include(oldest)
}

// oldestTime is a time that no point is older than. Until that time expires, there is
// nothing to sweep or to count.
//
// A pass includes the time of each point that it keeps. Every point that enters a leaf is
// included too, as it may be behind the pass. So what a whole pass has included is a bound.
type oldestTime struct{ thisPass, lastPass atomic.Int64 }

func (o *oldestTime) get() int64 { return min(o.thisPass.Load(), o.lastPass.Load()) }

func (o *oldestTime) include(at int64) {
	for old := o.thisPass.Load(); at < old && !o.thisPass.CompareAndSwap(old, at); {
		old = o.thisPass.Load()
	}
}

// startPass keeps the present bound in lastPass, until endPass.
func (o *oldestTime) startPass() {
	for {
		old := o.thisPass.Load()
		o.lastPass.Store(old)
		if o.thisPass.CompareAndSwap(old, math.MaxInt64) {
			return
		}
	}
}

func (o *oldestTime) endPass() { o.lastPass.Store(o.thisPass.Load()) }
