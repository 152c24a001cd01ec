package quadtree

import (
	"hash/maphash"
	"maps"
	"sync"
	"time"

	"github.com/gathuni/gathuni/geo"
)

const (
	shardCount            = 256
	maxTombstonesPerShard = geo.MaxRemovals / shardCount
)

// A shard is one part of the id map, which leads from an id to its leaf.
//
// It holds an anchor for each id: some coord in the cell of that leaf, which is a short
// walk from the root. A move within the leaf, or a merge, leaves the anchor right. Only
// a move to another leaf, or a split, has to set it, under the lock of the id's leaf.
type shard[ID comparable] struct {
	mu         sync.Mutex
	anchors    map[ID]coord
	tombstones map[ID]tombstone // no id is in both maps
	sweepSize  int              // the size that triggers the next sweep of tombstones
	peakSize   int              // the largest size since the maps were made
	_          [24]byte         // fills the cache line
}

// A tombstone is the memory of a Remove. Its times are Unix milliseconds.
type tombstone struct {
	at        int64 // a Set must be newer than this
	expiresAt int64 // when to forget the tombstone, by the tree's clock
}

func (t *Tree[ID]) hash(id ID) uint64            { return maphash.Comparable(t.seed, id) }
func (t *Tree[ID]) shard(hash uint64) *shard[ID] { return &t.shards[hash%shardCount] }

func (sh *shard[ID]) anchor(id ID) (c coord, exists bool) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	c, exists = sh.anchors[id]
	return c, exists
}

func (sh *shard[ID]) setAnchor(id ID, c coord) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.anchors[id] = c
}

// check returns nil if p is of a new id that no tombstone forbids.
func (sh *shard[ID]) check(p point[ID], now time.Time) error {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return sh.checkLocked(p, now)
}

// add adds the id of p, if it passes check and reserve finds room.
func (sh *shard[ID]) add(p point[ID], now time.Time, reserve func() bool) error {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if err := sh.checkLocked(p, now); err != nil {
		return err
	}
	if !reserve() {
		return geo.ErrFull
	}
	sh.beforeGrowing(now)
	delete(sh.tombstones, p.id)
	sh.anchors[p.id] = p.coord
	return nil
}

// forget deletes an id that has expired. It needs no tombstone, since any ping that it
// would have made stale is expired too.
func (sh *shard[ID]) forget(id ID) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	delete(sh.anchors, id)
	sh.shrink()
}

// remove replaces an id with a tombstone. It does nothing and returns false if the id is
// in a leaf that the caller has not locked. A shard that holds its share of
// geo.MaxRemovals forgets some other tombstone early.
func (sh *shard[ID]) remove(id ID, leafLocked bool, tomb tombstone, now time.Time) bool {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if _, exists := sh.anchors[id]; exists && !leafLocked {
		return false
	}
	delete(sh.anchors, id)
	sh.beforeGrowing(now)
	old, exists := sh.tombstones[id]
	if exists && now.UnixMilli() <= old.expiresAt {
		tomb.at = max(tomb.at, old.at)
	}
	if !exists && len(sh.tombstones) >= maxTombstonesPerShard {
		for other := range sh.tombstones {
			delete(sh.tombstones, other)
			break
		}
	}
	sh.tombstones[id] = tomb
	return true
}

// The methods below are for a shard whose lock the caller holds.

func (sh *shard[ID]) size() int { return len(sh.anchors) + len(sh.tombstones) }

func (sh *shard[ID]) checkLocked(p point[ID], now time.Time) error {
	if _, exists := sh.anchors[p.id]; exists {
		return errConflict
	}
	if tomb, ok := sh.tombstones[p.id]; ok && p.at <= tomb.at && now.UnixMilli() <= tomb.expiresAt {
		return geo.ErrStale
	}
	return nil
}

// beforeGrowing readies the shard for one more id. It sweeps each time the shard has grown
// by half, which is an amortized constant cost for each id.
func (sh *shard[ID]) beforeGrowing(now time.Time) {
	if sh.anchors == nil {
		sh.anchors = map[ID]coord{}
		sh.tombstones = map[ID]tombstone{}
	}
	sh.peakSize = max(sh.peakSize, sh.size())
	if sh.size() > sh.sweepSize {
		sh.sweep(now)
	}
}

// sweep frees the tombstones whose time is up.
func (sh *shard[ID]) sweep(now time.Time) {
	nowMillis := now.UnixMilli()
	maps.DeleteFunc(sh.tombstones, func(_ ID, tomb tombstone) bool { return tomb.expiresAt < nowMillis })
	sh.shrink()
	sh.sweepSize = sh.size() + sh.size()/2 + 8
}

// shrink remakes maps that are mostly empty, since a map never gives memory back.
func (sh *shard[ID]) shrink() {
	if size := sh.size(); size < sh.peakSize/4 {
		sh.anchors, sh.tombstones = shrunk(sh.anchors), shrunk(sh.tombstones)
		sh.peakSize, sh.sweepSize = size, size
	}
}

// shrunk copies m into a map of just its size, which maps.Clone does not.
func shrunk[K comparable, V any](m map[K]V) map[K]V {
	small := make(map[K]V, len(m))
	maps.Copy(small, m)
	return small
}
