package counter

import (
	"hash/maphash"
	"sync/atomic"
)

// A table is a hash table of cells, with linear probing, that can be read without a
// lock. Its length is a power of two, and it is never more than half full.
type table []atomic.Pointer[cell]

var seed = maphash.MakeSeed()

func hashKey(key string) uint64 { return maphash.String(seed, key) }

func newTable(cells []*cell) *table {
	size := 1
	for size <= 2*len(cells) {
		size *= 2
	}
	t := make(table, size)
	for _, c := range cells {
		t.insert(c)
	}
	return &t
}

// find returns the cell of key, or nil.
func (t table) find(hash uint64, key string) *cell {
	for i := hash; ; i++ {
		c := t.slot(i).Load()
		if c == nil || (c.hash == hash && c.key == key) {
			return c
		}
	}
}

// insert needs the partition's lock.
func (t table) insert(c *cell) {
	i := c.hash
	for t.slot(i).Load() != nil {
		i++
	}
	t.slot(i).Store(c)
}

// slot wraps i round the table. For a power of two, the mask gives the remainder.
func (t table) slot(i uint64) *atomic.Pointer[cell] { return &t[i&uint64(len(t)-1)] }
