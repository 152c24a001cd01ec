package quadtree

// split divides the locked leaf n until no part of it is over capacity. A leaf of
// level 0 cannot be divided, so it indexes its points instead.
func (t *Tree[ID]) split(n *node[ID]) {
	if len(n.coords) <= t.capacity {
		return
	}
	if n.level == 0 {
		if n.indexByID == nil {
			n.buildIndex()
		}
		return
	}
	var sizes [4]int
	for _, c := range n.coords {
		sizes[c.quadrant(n.level)]++
	}
	children := new([4]node[ID])
	for q := range quadrant(4) {
		child := &children[q]
		child.init(n.cell().quarter(q), n)
		child.version = n.version
		if sizes[q] > 0 {
			child.reallocate(sizes[q])
		}
	}
	for i, c := range n.coords {
		children[c.quadrant(n.level)].add(c, n.entries[i])
	}
	for q := range children {
		t.split(&children[q]) // no lock: nobody else can reach the children yet
	}
	n.children.Store(children)
	n.clear()
	t.splits.Add(1)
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

// merge makes n a leaf again, if it is still sparse once it is locked.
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
		size += len(children[q].coords)
	}
	if !t.sparse(children) {
		return false
	}
	n.reallocate(size)
	for q := range children {
		child := &children[q]
		for i, c := range child.coords {
			n.add(c, child.entries[i])
		}
		n.version = max(n.version, child.version)
		child.version = mergedVersion
	}
	n.children.Store(nil)
	t.merges.Add(1)
	return true
}
