package quadtree

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/geo"
)

const (
	shardCount            = 256
	maxTombstonesPerShard = geo.MaxRemovals / shardCount
)

// A shard is one part of the map from ids to positions. Its lock is held for the whole of
// a Set or Remove, which makes each atomic for its id.
//
// It records an id's coord, not its leaf. The leaf is a short walk from the root, and
// splits and merges then have no shard to update.
type shard[ID comparable] struct {
	mu         sync.Mutex
	coords     map[ID]coord
	tombstones map[ID]tombstone // no id is in both maps
	oldest     atomic.Int64     // no point here has an older time
	sweepSize  int              // the size that triggers the next sweep
	peakSize   int              // the largest size since the maps were made
	_          [16]byte         // fills the cache line
}

// A tombstone is the memory of a Remove. Its times are Unix milliseconds.
type tombstone struct {
	at        int64 // a Set must be newer than this
	expiresAt int64 // when to forget the tombstone, by the tree's clock
}

func (sh *shard[ID]) size() int { return len(sh.coords) + len(sh.tombstones) }

// lockShard returns the shard of id, locked.
func (t *Tree[ID]) lockShard(id ID) *shard[ID] {
	sh := &t.shards[maphash.Comparable(t.seed, id)%shardCount]
	sh.mu.Lock()
	return sh
}

// insert adds an id that the tree does not hold.
func (t *Tree[ID]) insert(sh *shard[ID], c coord, e entry[ID]) error {
	tomb, wasRemoved := sh.tombstones[e.id]
	if wasRemoved && e.at <= tomb.at && time.Now().UnixMilli() <= tomb.expiresAt {
		return geo.ErrStale
	}
	if !t.reservePoint() {
		return geo.ErrFull
	}
	t.beforeGrowing(sh)
	if len(sh.coords) == 0 || e.at < sh.oldest.Load() {
		sh.oldest.Store(e.at)
	}
	delete(sh.tombstones, e.id)
	sh.coords[e.id] = c
	t.addToLeaf(c, e)
	return nil
}

// reservePoint counts one more point, unless the tree is full.
func (t *Tree[ID]) reservePoint() bool {
	for {
		n := t.points.Load()
		if n >= t.maxPoints {
			return false
		}
		if t.points.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// delete removes id, which is at c.
func (t *Tree[ID]) delete(sh *shard[ID], id ID, c coord) {
	t.removeFromLeaf(id, c)
	delete(sh.coords, id)
	t.points.Add(-1)
}

// addTombstone makes id refuse times up to at for a while. A shard that holds its share
// of geo.MaxRemovals forgets some other tombstone early.
func (t *Tree[ID]) addTombstone(sh *shard[ID], id ID, at int64, now time.Time) {
	t.beforeGrowing(sh)
	old, exists := sh.tombstones[id]
	if exists && now.UnixMilli() <= old.expiresAt {
		at = max(at, old.at)
	}
	if !exists && len(sh.tombstones) >= maxTombstonesPerShard {
		for other := range sh.tombstones {
			delete(sh.tombstones, other)
			break
		}
	}
	sh.tombstones[id] = tombstone{at: at, expiresAt: now.Add(t.rememberRemovals).UnixMilli()}
}
