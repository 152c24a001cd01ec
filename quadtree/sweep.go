package quadtree

import (
	"context"
	"maps"
	"math"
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
	for i := range t.shards {
		if err := ctx.Err(); err != nil {
			return err
		}
		sh := &t.shards[i]
		sh.mu.Lock()
		t.sweep(sh)
		sh.mu.Unlock()
	}
	return nil
}

// beforeGrowing readies a locked shard for one more id. It sweeps each time the
// shard has grown by half, which is an amortized constant cost for each id.
func (t *Tree[ID]) beforeGrowing(sh *shard[ID]) {
	if sh.coords == nil {
		sh.coords = map[ID]coord{}
		sh.tombstones = map[ID]tombstone{}
	}
	sh.peakSize = max(sh.peakSize, sh.size())
	if sh.size() > sh.sweepSize {
		t.sweep(sh)
	}
}

// sweep frees what a locked shard no longer needs.
func (t *Tree[ID]) sweep(sh *shard[ID]) {
	now := time.Now()
	t.refreshLatestAllowed(now)
	t.expire(sh, ping.Cutoff(now, t.ttl))
	nowMillis := now.UnixMilli()
	maps.DeleteFunc(sh.tombstones, func(_ ID, tomb tombstone) bool { return tomb.expiresAt < nowMillis })

	size := sh.size()
	if size < sh.peakSize/4 {
		sh.coords = shrunk(sh.coords)
		sh.tombstones = shrunk(sh.tombstones)
		sh.peakSize = size
	}
	sh.sweepSize = size + size/2 + 8
}

// shrunk copies m into a map of just its size, which maps.Clone does not.
func shrunk[K comparable, V any](m map[K]V) map[K]V {
	small := make(map[K]V, len(m))
	maps.Copy(small, m)
	return small
}

// expire frees a locked shard's points from before cutoff, and reports whether
// there were any.
func (t *Tree[ID]) expire(sh *shard[ID], cutoff int64) bool {
	if sh.oldest.Load() >= cutoff {
		return false
	}
	var freed uint64
	oldest := int64(math.MaxInt64)
	for id, c := range sh.coords {
		at := t.timeOf(id, c)
		if at < cutoff {
			t.delete(sh, id, c)
			freed++
		} else {
			oldest = min(oldest, at)
		}
	}
	sh.oldest.Store(oldest)
	t.expired.Add(freed)
	return freed > 0
}

// lockAndExpire is expire for a shard that is not locked. It takes the lock only if a
// point may have expired.
func (t *Tree[ID]) lockAndExpire(sh *shard[ID], cutoff int64) bool {
	if sh.oldest.Load() >= cutoff {
		return false
	}
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return t.expire(sh, cutoff)
}

// makeRoom frees some expired points, and reports whether there is now room.
func (t *Tree[ID]) makeRoom() bool {
	if t.ttl == 0 {
		return false
	}
	cutoff := t.cutoff()
	for i := range t.shards {
		if t.lockAndExpire(&t.shards[i], cutoff) {
			return true
		}
	}
	return t.points.Load() < t.maxPoints // another caller may have freed them
}
