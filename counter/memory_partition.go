package counter

import (
	"sync"
	"sync/atomic"
)

// partitionCount is how many parts the keys are divided into. Growing a table and sealing
// an epoch lock one part at a time, so no add waits for more than a small share of the keys.
const partitionCount = 1 << partitionBits

const partitionBits = 8

// partitionOf uses the top bits of a hash, since a table uses the bottom ones.
func partitionOf(hash uint64) int { return int(hash >> (64 - partitionBits)) }

// A partition holds the cells of some of the keys.
type partition struct {
	table atomic.Pointer[table]

	mu    sync.Mutex // for changes to the table
	cells []*cell
}

// insert needs the lock.
func (p *partition) insert(c *cell) {
	p.cells = append(p.cells, c)
	if t := p.table.Load(); 2*len(p.cells) <= len(*t) {
		t.insert(c)
	} else {
		p.table.Store(newTable(p.cells))
	}
}

// moveTo empties the cells into a tally. It evicts those that were empty already, or all
// of them if evictAll is set, and takes those off the store's count of keys. It does that
// under the lock, so that an add which waits to bring such a key back finds room.
func (p *partition) moveTo(tally *Tally, evictAll bool, keys *atomic.Int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var kept []*cell
	for _, c := range p.cells {
		added := c.added.Reset()
		subtracted := c.subtracted.Reset()
		if (added == 0 && subtracted == 0) || evictAll {
			added += evict(&c.added)
			subtracted += evict(&c.subtracted)
		} else {
			kept = append(kept, c)
		}
		tally.raise(c.key, added, subtracted)
	}
	if evictions := len(p.cells) - len(kept); evictions > 0 {
		keys.Add(-int64(evictions))
		p.cells = kept
		p.table.Store(newTable(kept))
	}
}

// net returns what the cells have added, less what they have subtracted.
func (p *partition) net() (sum int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.cells {
		sum = saturatingAdd(sum, c.added.Value()-c.subtracted.Value())
	}
	return sum
}
