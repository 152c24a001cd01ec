package quadtree

import "github.com/gathuni/gathuni/geo"

// A Leaf is a cell of the tree that has not been split into smaller ones.
type Leaf struct {
	// Bounds is the leaf's area. A point on an edge between two leaves belongs
	// to the northern or eastern one.
	Bounds geo.Box
	// Depth is the number of splits above the leaf, from 0 to 32.
	Depth int
	// Count is the number of points in the leaf that have not expired. A point
	// that moves between leaves meanwhile may count in both, or in neither.
	Count int
}

// Leaves appends to dst every leaf, empty ones too. Together they tile the Earth.
func (t *Tree[ID]) Leaves(dst []Leaf) []Leaf {
	return t.root.appendLeaves(dst, geo.Box{South: -90, West: -180, North: 90, East: 180}, t.cutoff())
}

// LeavesIn appends to dst the leaves that touch b, such as a map's view. For a
// bad box it returns dst and an error wrapping [geo.ErrInvalid].
func (t *Tree[ID]) LeavesIn(dst []Leaf, b geo.Box) ([]Leaf, error) {
	if err := b.Validate(); err != nil {
		return dst, err
	}
	return t.root.appendLeaves(dst, b, t.cutoff()), nil
}

// Explain is [Tree.Search] that also returns the leaves that the search read, each once
// and in the order of reading. It skipped all the others that [Tree.Leaves] lists. Use it
// to draw a search, or to see why one is slow.
func (t *Tree[ID]) Explain(dst []geo.Hit[ID], q geo.Query[ID]) (hits []geo.Hit[ID], read []Leaf, err error) {
	if err := validateQuery(q); err != nil {
		return dst, nil, err
	}
	var nodes []*node[ID]
	best := t.search(dst, q, func(n *node[ID]) { nodes = append(nodes, n) })
	seen := map[cell]bool{} // a wider circle reads the leaves of a narrower one again
	for _, n := range nodes {
		for n.depth > rootLevel { // a pile is one Leaf
			n = n.parent
		}
		if !seen[n.cell()] {
			seen[n.cell()] = true
			read = append(read, n.describe(t.cutoff()))
		}
	}
	return best.Sorted(), read, nil
}

func (n *node[ID]) appendLeaves(dst []Leaf, b geo.Box, cutoff int64) []Leaf {
	if !n.cell().touches(b) {
		return dst
	}
	children := n.children.Load()
	if children == nil || n.level == 0 {
		return append(dst, n.describe(cutoff))
	}
	for q := range children {
		dst = children[q].appendLeaves(dst, b, cutoff)
	}
	return dst
}

func (n *node[ID]) describe(cutoff int64) Leaf {
	leaf := Leaf{Bounds: n.cell().box(), Depth: int(n.depth)}
	n.walk(nil, func(part *node[ID]) bool {
		leaf.Count += len(part.points) - part.countExpired(cutoff)
		return true
	})
	return leaf
}
