package quadtree

import (
	"sync"
	"sync/atomic"
)

// A node is a cell with either four children or, as a leaf, its own points.
//
// It fills two cache lines on 64-bit machines. The first is all that a walk down the tree
// reads, and searches and moves within a leaf never write it, so every core keeps a copy.
// The lock is in the second.
type node[ID comparable] struct {
	children  atomic.Pointer[[4]node[ID]] // by quadrant; nil in a leaf; changes under mu
	parent    *node[ID]
	corner    coord
	level     uint8
	size      atomic.Int32 // len(coords), for those who do not hold mu
	minCosLat float64      // of its cell
	// entries[i] is the point at coords[i]. They are separate slices so that a search reads
	// eight positions from each cache line, and ids only for the few that it keeps.
	entries []entry[ID]

	mu     sync.RWMutex
	coords []coord
	// indexByID is nil except in a leaf of level 0 that is over capacity. Such a leaf
	// cannot split and may hold any number of points, too many to scan for an id.
	indexByID map[ID]int
	version   uint64 // see optimistic.go
}

type entry[ID comparable] struct {
	id ID
	at int64 // Unix milliseconds
}

func (n *node[ID]) init(c cell, parent *node[ID]) {
	n.parent = parent
	n.corner = c.corner
	n.level = c.level
	n.minCosLat = c.minCosLat()
}

func (n *node[ID]) cell() cell { return cell{n.corner, n.level} }

// leafAt walks down from n, without locks, to the leaf that covers c. The leaf
// may split or merge before the caller locks it.
func (n *node[ID]) leafAt(c coord) *node[ID] {
	for level := n.level; ; level-- {
		children := n.children.Load()
		if children == nil {
			return n
		}
		n = &children[c.quadrant(level)]
	}
}

// lockIfLeaf locks n and returns true if it is still a leaf of the tree.
func (n *node[ID]) lockIfLeaf() bool {
	n.mu.Lock()
	if n.children.Load() == nil && n.version != mergedVersion {
		return true
	}
	n.mu.Unlock()
	return false
}

// The methods below are for a leaf whose lock the caller holds.

// find returns the index of id, which must be in this leaf at c.
func (n *node[ID]) find(id ID, c coord) int {
	if n.indexByID != nil {
		return n.indexByID[id]
	}
	i := 0
	for n.coords[i] != c || n.entries[i].id != id {
		i++
	}
	return i
}

func (n *node[ID]) add(c coord, e entry[ID]) {
	size := len(n.coords)
	if size == cap(n.coords) {
		n.reallocate(size)
	}
	if n.indexByID != nil {
		n.indexByID[e.id] = size
	}
	n.coords = append(n.coords, c)
	n.entries = append(n.entries, e)
	n.size.Store(int32(size + 1))
}

// removeAt removes the point at index i by moving the last one over it.
func (n *node[ID]) removeAt(i int) {
	last := len(n.coords) - 1
	if n.indexByID != nil {
		n.indexByID[n.entries[last].id] = i
		delete(n.indexByID, n.entries[i].id)
	}
	n.coords[i] = n.coords[last]
	n.entries[i] = n.entries[last]
	n.entries[last] = entry[ID]{} // the id may hold a pointer
	n.coords = n.coords[:last]
	n.entries = n.entries[:last]
	n.size.Store(int32(last))

	unused := cap(n.coords) - last
	if unused > 5*headroom(last)/2 {
		n.reallocate(last)
		if n.indexByID != nil {
			n.buildIndex() // a map never shrinks by itself
		}
	}
}

// headroom is the space that a leaf of this size keeps for growth. Doubling, as append
// does, would leave a third of all leaf memory unused.
func headroom(size int) int { return size/8 + 4 }

// reallocate moves the points to slices with space for size points and some headroom.
func (n *node[ID]) reallocate(size int) {
	capacity := size + headroom(size)
	n.coords = append(make([]coord, 0, capacity), n.coords...)
	n.entries = append(make([]entry[ID], 0, capacity), n.entries...)
}

func (n *node[ID]) buildIndex() {
	n.indexByID = make(map[ID]int, len(n.entries))
	for i, e := range n.entries {
		n.indexByID[e.id] = i
	}
}

func (n *node[ID]) clear() {
	n.coords, n.entries, n.indexByID = nil, nil, nil
	n.size.Store(0)
}
