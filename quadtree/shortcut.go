package quadtree

import "sync/atomic"

// The root is the Earth, so every walk to a leaf of one city starts with the same dozen
// steps. A table of the inner nodes of one level, about 6 km wide, lets it skip them.
//
// The table is a direct-mapped cache: a node has one slot, by the low bits of its column and
// row, and a later node may take it. An entry is checked before use, so none is ever cleared.

const (
	shortcutLevel = 19
	shortcutSide  = 16 // slots, so no two nodes within 90 km north to south share one
)

type shortcuts[ID comparable] [shortcutSide][shortcutSide]atomic.Pointer[node[ID]]

func (s *shortcuts[ID]) slot(c coord) *atomic.Pointer[node[ID]] {
	return &s[uint32(c.y)>>shortcutLevel%shortcutSide][uint32(c.x)>>shortcutLevel%shortcutSide]
}

// leafAt is t.root.leafAt, from a shortcut if there is one.
func (t *Tree[ID]) leafAt(c coord, hash uint64) *node[ID] {
	n := t.shortcuts.slot(c).Load()
	// A node that has children is still in the tree, since only leaves are merged away.
	if n == nil || !n.cell().contains(c) || n.children.Load() == nil {
		n = t.root
	}
	return n.leafAt(c, hash)
}

// note records the shortcut on the way from n, which has just split, to c.
func (s *shortcuts[ID]) note(n *node[ID], c coord) {
	for n = n.leafAt(c, 0); n != nil; n = n.parent {
		if n.level == shortcutLevel {
			s.slot(c).Store(n)
		}
	}
}
