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
	children atomic.Pointer[[4]node[ID]] // by quadrant; nil in a leaf; changes under mu
	parent   *node[ID]
	corner   coord
	level    uint8
	depth    uint8        // the number of splits above it
	size     atomic.Int32 // len(points), for those who do not hold mu
	serial   uint64       // numbers the nodes in the order in which they were made
	blocks   []block      // a summary of the points: see sketch.go

	mu      sync.RWMutex
	points  []point[ID]
	version uint64 // see optimistic.go
	freed   int64  // the expired points that have been freed from it: see Tree.Len
}

func (n *node[ID]) cell() cell { return cell{n.corner, n.level} }

// A cell of level 0 is a single coord, and any number of points may stand on it. Such a
// pile goes on splitting, into four nodes with the same cell, by the hashes of its ids.
// So no leaf is ever large. Each split uses two bits of the hash.
const maxDepth = rootLevel + 64/2

// quadrantOf says which child of a node at the given depth holds a point.
func quadrantOf(c coord, hash uint64, depth uint8) quadrant {
	if depth < rootLevel {
		return c.quadrant(rootLevel - depth)
	}
	return quadrant(hash>>(2*(maxDepth-1-depth))) % 4
}

// leafAt walks down from n, without locks, to the leaf in which a point belongs. The leaf
// may split or merge before the caller locks it.
func (n *node[ID]) leafAt(c coord, hash uint64) *node[ID] {
	for depth := n.depth; ; depth++ {
		children := n.children.Load()
		if children == nil {
			return n
		}
		n = &children[quadrantOf(c, hash, depth)]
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

// childrenOrRLock returns the children of n. If it has none, it locks n for reading.
func (n *node[ID]) childrenOrRLock() *[4]node[ID] {
	children := n.children.Load()
	if children == nil {
		n.mu.RLock()
		if children = n.children.Load(); children != nil { // it has just split
			n.mu.RUnlock()
		}
	}
	return children
}
