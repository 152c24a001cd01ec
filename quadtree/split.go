package quadtree

// splitIfFull splits a locked leaf that is over capacity.
func (t *Tree[ID]) splitIfFull(leaf *node[ID]) {
	if len(leaf.points) <= t.capacity {
		return
	}
	// An anchor may be anywhere in the leaf, and must now lead to the right part of it.
	for _, p := range leaf.points {
		t.shard(t.hash(p.id)).setAnchor(p.id, p.coord)
	}
	c := leaf.points[0].coord
	t.split(leaf)
	t.shortcuts.note(leaf, c)
}

// split divides n until no part of it is over capacity.
func (t *Tree[ID]) split(n *node[ID]) {
	if len(n.points) <= t.capacity || n.depth == maxDepth {
		return
	}
	children := new([4]node[ID])
	firstSerial := 4 * t.splits.Add(1)
	for q := range quadrant(4) {
		child, cell := &children[q], n.cell()
		if n.level > 0 { // the parts of a pile share its cell
			cell = cell.quarter(q)
		}
		child.parent, child.corner, child.level, child.depth = n, cell.corner, cell.level, n.depth+1
		child.serial, child.version = firstSerial+uint64(q), n.version
	}
	children[0].freed = n.freed
	var sizes [4]int
	for _, p := range n.points {
		sizes[quadrantOf(p.coord, t.hash(p.id), n.depth)]++
	}
	for i, p := range n.points {
		q := quadrantOf(p.coord, t.hash(p.id), n.depth)
		if children[q].points == nil {
			children[q].reallocate(sizes[q])
		}
		children[q].add(p, n.tag(i))
	}
	for q := range children {
		t.split(&children[q]) // no lock: nobody else can reach the children yet
	}
	n.children.Store(children)
	n.points, n.blocks, n.freed = nil, nil, 0
	n.size.Store(0)
}

// mergeAbove merges the ancestors of a leaf, from the lowest, while they are sparse.
func (t *Tree[ID]) mergeAbove(leaf *node[ID]) {
	for n := leaf.parent; n != nil; n = n.parent {
		// The first check takes no lock, and nearly always says no.
		if !t.sparse(n.children.Load()) || !t.merge(n) {
			return
		}
	}
}

// sparse reports whether children are four leaves that would together fill at most half
// of one. Merging at half and splitting at full is hysteresis: it keeps a point that goes
// to and fro from reshaping the tree each time.
func (t *Tree[ID]) sparse(children *[4]node[ID]) bool {
	if children == nil {
		return false
	}
	total := 0
	for q := range children {
		total += int(children[q].size.Load())
		if total > t.capacity/2 || children[q].children.Load() != nil {
			return false
		}
	}
	return true
}

// merge makes n a leaf again, if it is still sparse once it is locked. The children keep
// their points, for any walk that has already passed n.
func (t *Tree[ID]) merge(n *node[ID]) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	children := n.children.Load()
	if children == nil {
		return false
	}
	size := 0
	for q := range children {
		children[q].mu.Lock()
		defer children[q].mu.Unlock()
		size += len(children[q].points)
	}
	if !t.sparse(children) {
		return false
	}
	n.reallocate(size)
	for q := range children {
		child := &children[q]
		for i, p := range child.points {
			n.add(p, child.tag(i))
		}
		n.freed += child.freed
		n.version = max(n.version, child.version)
		child.version = mergedVersion
	}
	n.children.Store(nil)
	t.merges.Add(1)
	return true
}
