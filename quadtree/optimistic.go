package quadtree

import (
	"math"
	"sync"
	"sync/atomic"
)

// versions keeps queries right although they lock one leaf at a time. It is optimistic
// concurrency control: a query reads freely, checks for conflicts, and retries on one.
//
// The danger is a point that moves between leaves during a query. Going from a leaf that
// has been read to one that has not, it would be found twice; going the other way, never.
// So such a move, or an insert, takes the next version number and writes it to its leaves
// while it holds their locks. Splits and merges pass versions on. A query notes the latest
// version when it begins, and starts again if it meets a leaf with a later one. If it meets
// none, no point entered or left any leaf between the start and the moment it was read.
//
// A wide query in heavy traffic could retry for ever. So after two conflicts it locks out
// those writers for its last attempt. Moves within a leaf, which are most moves, and
// queries that meet no conflict never touch that lock.
type versions struct {
	// writers is held shared by inserts, removals and moves between leaves, and
	// exclusively by a query on its last attempt.
	writers         sync.RWMutex
	latest          atomic.Uint64
	retries, pauses atomic.Uint64
}

const (
	optimisticAttempts = 2
	// mergedVersion marks a leaf that has left the tree. It is later than any query's start.
	mergedVersion = math.MaxUint64
)

func (v *versions) next() uint64 { return v.latest.Add(1) }

// read calls attempt until it returns true, which means that it met no conflict.
func (v *versions) read(attempt func(startVersion uint64) bool) {
	for range optimisticAttempts {
		if attempt(v.latest.Load()) {
			return
		}
		v.retries.Add(1)
	}
	v.pauses.Add(1)
	v.writers.Lock()
	defer v.writers.Unlock()
	attempt(v.latest.Load())
}

// unchangedSince reports whether n, which is locked, is still a leaf, and no point has
// been inserted into it or moved between it and another leaf since the given version.
func (n *node[ID]) unchangedSince(version uint64) bool {
	return n.version <= version && n.children.Load() == nil
}
