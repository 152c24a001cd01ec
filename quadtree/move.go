package quadtree

// This file changes which leaf holds a point. To rule out deadlock, locks are always taken
// in one order: an id's shard, then versions.writers, then nodes by cell.locksBefore.

// lockLeaf returns the leaf that covers c, locked.
func (t *Tree[ID]) lockLeaf(c coord) *node[ID] {
	for {
		leaf := t.root.leafAt(c)
		if leaf.lockIfLeaf() {
			return leaf
		}
	}
}

// lockLeaves returns the leaves that cover a and b, locked. They may be the same leaf.
func (t *Tree[ID]) lockLeaves(a, b coord) (leafA, leafB *node[ID]) {
	for {
		leafA, leafB = t.root.leafAt(a), t.root.leafAt(b)
		first, second := leafA, leafB
		if second.cell().locksBefore(first.cell()) {
			first, second = second, first
		}
		if !first.lockIfLeaf() {
			continue
		}
		if first == second || second.lockIfLeaf() {
			return leafA, leafB
		}
		first.mu.Unlock()
	}
}

// addToLeaf adds a point that is not in the tree.
func (t *Tree[ID]) addToLeaf(c coord, e entry[ID]) {
	t.versions.writers.RLock()
	defer t.versions.writers.RUnlock()
	leaf := t.lockLeaf(c)
	leaf.version = t.versions.next()
	leaf.add(c, e)
	t.split(leaf)
	leaf.mu.Unlock()
}

// moveBetweenLeaves moves a point while it holds both leaves, so that the point is never
// seen in neither or in both.
func (t *Tree[ID]) moveBetweenLeaves(from, to coord, e entry[ID]) {
	t.versions.writers.RLock()
	defer t.versions.writers.RUnlock()
	src, dst := t.lockLeaves(from, to)
	version := t.versions.next()
	src.version, dst.version = version, version
	src.removeAt(src.find(e.id, from))
	dst.add(to, e)
	if src != dst {
		src.mu.Unlock()
	}
	t.split(dst)
	dst.mu.Unlock()
	t.mergeAbove(src)
}

// removeFromLeaf takes id, which is at c, out of the tree.
func (t *Tree[ID]) removeFromLeaf(id ID, c coord) {
	t.versions.writers.RLock()
	defer t.versions.writers.RUnlock()
	leaf := t.lockLeaf(c)
	leaf.removeAt(leaf.find(id, c))
	leaf.mu.Unlock()
	t.mergeAbove(leaf)
}

// timeOf returns the time of id, which is at c.
func (t *Tree[ID]) timeOf(id ID, c coord) int64 {
	leaf := t.lockLeaf(c)
	defer leaf.mu.Unlock()
	return leaf.entries[leaf.find(id, c)].at
}
