package quadtree

// Len returns the number of points that have not expired. With a TTL it may read the time
// of every point, one leaf after another. It frees nothing.
func (t *Tree[ID]) Len() int {
	cutoff := t.cutoff()
	if t.oldest.get() >= cutoff {
		return int(max(t.added.Load()-t.freed.Load(), 0))
	}
	// Counting live points would miss those that move meanwhile. Expired ones stay where they
	// are, and a sweep only turns them into freed ones in the same leaf, so this sum is steady.
	var gone int64
	t.root.walk(nil, func(leaf *node[ID]) bool {
		gone += int64(leaf.countExpired(cutoff)) + leaf.freed
		return true
	})
	return int(max(t.added.Load()-gone, 0))
}

// Stats describes a tree at about one moment.
type Stats struct {
	// Points is Len. Removals counts the removals that are still in memory.
	Points, Removals int
	// Splits, Merges and Expired count cells split, cells merged and expired
	// points freed since New.
	Splits, Merges, Expired uint64
	// Retries counts the queries that started again because a point entered or
	// left a leaf under them.
	Retries uint64
}

// Stats returns the tree's counts. It costs as much as [Tree.Len].
func (t *Tree[ID]) Stats() Stats {
	s := Stats{
		Points:  t.Len(),
		Splits:  t.splits.Load(),
		Merges:  t.merges.Load(),
		Expired: uint64(t.freed.Load()),
		Retries: t.versions.retries.Load(),
	}
	for i := range t.shards {
		sh := &t.shards[i]
		sh.mu.Lock()
		s.Removals += len(sh.tombstones)
		sh.mu.Unlock()
	}
	return s
}
