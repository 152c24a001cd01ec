package quadtree

import (
	"errors"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/ping"
)

// This file adds, moves and removes points. A point changes only under the lock of its
// leaf, which makes each change atomic. To rule out deadlock, nodes are locked in the order
// of their serials, and a shard is locked last.

// errConflict means that the id or its leaf changed between being looked up and being
// locked. Nothing was done, and the caller starts again.
var errConflict = errors.New("quadtree: conflict")

// set tries once to store p.
//
// It looks first in the leaf where p belongs. A driver covers about 30 m between pings and
// a city's leaves are hundreds of metres wide, so most are there already and need no id map.
func (t *Tree[ID]) set(p point[ID], hash uint64) error {
	leaf := t.lockLeaf(p.coord, hash)
	if i := leaf.find(p.id, hash); i >= 0 {
		last := leaf.points[i].at
		if p.at <= last {
			leaf.mu.Unlock()
			return t.stale(last)
		}
		leaf.put(i, p, tagOf(hash))
		leaf.mu.Unlock()
		return nil
	}
	leaf.mu.Unlock()
	if anchor, exists := t.shard(hash).anchor(p.id); exists {
		return t.move(t.leafAt(anchor, hash), leaf, p, hash)
	}
	return t.insert(p, hash)
}

// stale returns the error for a ping that is no newer than its id's last.
func (t *Tree[ID]) stale(last int64) error {
	if last < t.cutoff() {
		return nil // an expired point makes no ping stale, and this ping is expired too
	}
	return geo.ErrStale
}

// move takes a point from src to dst while it holds both, so that the point is never seen
// in neither or in both.
func (t *Tree[ID]) move(src, dst *node[ID], p point[ID], hash uint64) error {
	if src == dst || !lockLeaves(src, dst) {
		return errConflict
	}
	defer t.mergeAbove(src) // once both are unlocked
	defer src.mu.Unlock()
	defer dst.mu.Unlock()
	i := src.find(p.id, hash)
	if i < 0 {
		return errConflict
	}
	if last := src.points[i].at; p.at <= last {
		return t.stale(last)
	}
	t.shard(hash).setAnchor(p.id, p.coord)
	src.removeAt(i)
	src.version = t.addToLeaf(dst, p, hash)
	return nil
}

// insert adds an id that the tree does not hold.
func (t *Tree[ID]) insert(p point[ID], hash uint64) error {
	now := time.Now()
	t.refreshLatestAllowed(now)
	cutoff := ping.Cutoff(now, t.ttl)
	if p.at < cutoff { // storing it would only give the sweeper work
		return t.shard(hash).check(p, now)
	}
	t.sweepForInsert(cutoff)
	leaf := t.lockLeaf(p.coord, hash)
	defer leaf.mu.Unlock()
	if err := t.shard(hash).add(p, now, t.reservePoint); err != nil {
		return err
	}
	t.addToLeaf(leaf, p, hash)
	return nil
}

// reservePoint counts one more point, unless the tree is full.
func (t *Tree[ID]) reservePoint() bool {
	for {
		added := t.added.Load()
		if added-t.freed.Load() >= t.maxPoints {
			return false
		}
		if t.added.CompareAndSwap(added, added+1) {
			return true
		}
	}
}

// addToLeaf adds p to a locked leaf, and returns the version of that change.
func (t *Tree[ID]) addToLeaf(leaf *node[ID], p point[ID], hash uint64) (version uint64) {
	version = t.versions.record(p)
	leaf.version = version
	leaf.add(p, tagOf(hash))
	t.oldest.include(p.at)
	t.splitIfFull(leaf)
	return version
}

// removeFromLeaf takes the point at index i out of a locked leaf, and out of the count.
func (t *Tree[ID]) removeFromLeaf(leaf *node[ID], i int, expired bool) {
	leaf.removeAt(i)
	if expired {
		leaf.freed++
		t.freed.Add(1)
	} else {
		t.added.Add(-1)
	}
}

// lockLeaf returns the leaf in which a point belongs, locked.
func (t *Tree[ID]) lockLeaf(c coord, hash uint64) *node[ID] {
	for {
		leaf := t.leafAt(c, hash)
		if leaf.lockIfLeaf() {
			return leaf
		}
	}
}

// lockLeaves locks two nodes and returns true if both are still leaves of the tree.
func lockLeaves[ID comparable](first, second *node[ID]) bool {
	if second.serial < first.serial {
		first, second = second, first
	}
	if !first.lockIfLeaf() {
		return false
	}
	if !second.lockIfLeaf() {
		first.mu.Unlock()
		return false
	}
	return true
}

// lockPoint returns the leaf that holds id, locked, and the id's index in it. The leaf is
// nil if the id is absent.
func (t *Tree[ID]) lockPoint(id ID, hash uint64) (*node[ID], int) {
	for {
		anchor, exists := t.shard(hash).anchor(id)
		if !exists {
			return nil, 0
		}
		leaf := t.lockLeaf(anchor, hash)
		if i := leaf.find(id, hash); i >= 0 {
			return leaf, i
		}
		leaf.mu.Unlock() // it has just left
	}
}
