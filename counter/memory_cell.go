package counter

import (
	"math/rand/v2"
	"sync/atomic"
)

// An add to a live key takes no lock, for two reasons.
//
// A table is only ever added to. To grow it or to evict keys, the store publishes
// a new one, so a reader of the old one can at worst miss, and a miss is checked
// again under the lock.
//
// Evicting a cell swaps each of its words for the value evicted. An add that raced with the
// eviction either got in first, and is in the value swapped out, or sees that value
// and starts again under the lock.
const evicted = -1

// A cell is one key's two sums in the open epoch. Each spreads as a Striped does.
type cell struct {
	added, subtracted Striped
	key               string
	hash              uint64
	_                 [8]byte // fills a cache line, so that adds to a neighbour do not evict it
}

// noStripes stops an evicted cell from spreading.
var noStripes = new([]stripe)

// add reports false, having added nothing, if the cell is evicted or full.
func (c *cell) add(delta int64, shards int) bool {
	if delta < 0 {
		return addToSum(&c.subtracted, -delta, shards)
	}
	return addToSum(&c.added, delta, shards)
}

// addToSum is cell.add for one of the two sums, and a positive delta.
func addToSum(sum *Striped, delta int64, shards int) bool {
	stripes := sum.stripes.Load()
	if stripes == nil {
		n := sum.base.Load()
		if n == evicted || n > MaxShardCount-delta {
			return false
		}
		if sum.base.CompareAndSwap(n, n+delta) {
			return true
		}
		fresh := make([]stripe, shards)
		sum.stripes.CompareAndSwap(nil, &fresh)
		stripes = sum.stripes.Load()
	}
	if stripes == noStripes {
		return false
	}
	hint := stripeHints.Get().(*stripeHint)
	for {
		s := hint.pick(*stripes)
		n := s.Load()
		fits := n != evicted && n <= MaxShardCount-delta
		if !fits || s.CompareAndSwap(n, n+delta) {
			stripeHints.Put(hint)
			return fits
		}
		hint.random = rand.Uint32()
	}
}

// evict marks one of a cell's sums as evicted, and returns what it held.
func evict(sum *Striped) int64 {
	sum.stripes.CompareAndSwap(nil, noStripes)
	return sum.sum(func(word *atomic.Int64) int64 { return word.Swap(evicted) })
}
