package quadtree

import "github.com/gathuni/gathuni/geo"

// Explain is [Tree.Search] that also returns the leaves that the search read, each once
// and in the order of reading. It skipped all the others that [Tree.Leaves] lists. Use it
// to draw a search, or to see why one is slow.
func (t *Tree[ID]) Explain(dst []geo.Hit[ID], q geo.Query[ID]) (hits []geo.Hit[ID], read []Leaf, err error) {
	if err := validateQuery(q); err != nil {
		return dst, nil, err
	}
	cutoff := t.cutoff()
	seen := map[*node[ID]]bool{} // a wider circle reads the leaves of a narrower one again
	best := t.search(dst, q, func(n *node[ID]) {
		if !seen[n] {
			seen[n] = true
			read = append(read, n.describe(cutoff))
		}
	})
	return best.Sorted(), read, nil
}
