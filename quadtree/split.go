package quadtree

// This file changes which leaf holds a point, and the shape of the tree. Locks
// are always taken in one order: an id's shard, the gate, then nodes by
// cell.before.

// lockLeaf returns the leaf that covers s, locked.
func (t *Tree[ID]) lockLeaf(s spot) *node[ID] {
	for {
		if n := t.root.leafAt(s); n.lockIfLeaf() {
			return n
		}
	}
}

// lockLeaves returns the leaves that cover a and b, locked. They may be one.
func (t *Tree[ID]) lockLeaves(a, b spot) (leafA, leafB *node[ID]) {
	for {
		leafA, leafB = t.root.leafAt(a), t.root.leafAt(b)
		first, second := leafA, leafB
		if second.cell().before(first.cell()) {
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

// insert adds a point that is not in the tree.
func (t *Tree[ID]) insert(s spot, e entry[ID]) {
	t.gate.RLock()
	defer t.gate.RUnlock()
	n := t.lockLeaf(s)
	n.stamp = t.gate.next()
	n.add(s, e)
	t.split(n)
	n.mu.Unlock()
}

// cross moves a point between two leaves while holding both, so that it is
// never seen in neither or in both.
func (t *Tree[ID]) cross(from, to spot, e entry[ID]) {
	t.gate.RLock()
	defer t.gate.RUnlock()
	src, dst := t.lockLeaves(from, to)
	stamp := t.gate.next()
	src.stamp, dst.stamp = stamp, stamp
	src.take(src.find(e.id, from))
	dst.add(to, e)
	if src != dst {
		src.mu.Unlock()
	}
	t.split(dst)
	dst.mu.Unlock()
	t.mergeAbove(src)
}

// extract takes id, which is at s, out of the tree.
func (t *Tree[ID]) extract(id ID, s spot) {
	t.gate.RLock()
	defer t.gate.RUnlock()
	n := t.lockLeaf(s)
	n.take(n.find(id, s))
	n.mu.Unlock()
	t.mergeAbove(n)
}

// timeOf returns the time of id, which is at s.
func (t *Tree[ID]) timeOf(id ID, s spot) int64 {
	n := t.lockLeaf(s)
	defer n.mu.Unlock()
	return n.entries[n.find(id, s)].at
}

// split divides the locked leaf n until no part of it is over capacity. A
// single spot cannot be divided, and becomes a pile.
func (t *Tree[ID]) split(n *node[ID]) {
	if len(n.spots) <= t.capacity {
		return
	}
	if n.level == 0 {
		if n.slots == nil {
			n.index()
		}
		return
	}
	var sizes [4]int
	for _, s := range n.spots {
		sizes[s.quadrant(n.level)]++
	}
	kids := new([4]node[ID])
	for q := range kids {
		kids[q].init(n.cell().quarter(uint32(q)), n)
		kids[q].stamp = n.stamp
		if sizes[q] > 0 {
			kids[q].resize(sizes[q])
		}
	}
	for i, s := range n.spots {
		kids[s.quadrant(n.level)].add(s, n.entries[i])
	}
	for q := range kids {
		t.split(&kids[q]) // no lock: nobody else can reach the kids yet
	}
	n.kids.Store(kids)
	n.empty()
	t.splits.Add(1)
}

// mergeAbove merges the ancestors of n, from the lowest, while they are sparse.
func (t *Tree[ID]) mergeAbove(n *node[ID]) {
	for n = n.parent; n != nil && t.sparse(n.kids.Load()) && t.merge(n); {
		n = n.parent
	}
}

// sparse reports whether kids are four leaves that would together fill at most
// half of one. The gap to a split, at a whole one, keeps a point that goes to
// and fro from reshaping the tree each time.
func (t *Tree[ID]) sparse(kids *[4]node[ID]) bool {
	if kids == nil {
		return false
	}
	room := t.capacity / 2
	for q := range kids {
		if room -= int(kids[q].size.Load()); room < 0 || kids[q].kids.Load() != nil {
			return false
		}
	}
	return true
}

// merge makes n a leaf again, if it is still sparse once it is locked.
func (t *Tree[ID]) merge(n *node[ID]) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	kids := n.kids.Load()
	if kids == nil {
		return false
	}
	size := 0
	for q := range kids {
		kids[q].mu.Lock()
		defer kids[q].mu.Unlock()
		size += len(kids[q].spots)
	}
	if !t.sparse(kids) {
		return false
	}
	n.resize(size)
	for q := range kids {
		kid := &kids[q]
		for i, s := range kid.spots {
			n.add(s, kid.entries[i])
		}
		n.stamp, kid.stamp = max(n.stamp, kid.stamp), merged
	}
	n.kids.Store(nil)
	t.merges.Add(1)
	return true
}
