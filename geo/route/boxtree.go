package route

const maxLeafSegments = 8

// A boxTree finds the segments near a point. It is a bounding volume hierarchy: a binary
// tree in which each node has a box around all that is below it. Each segment is in
// exactly one leaf, however long it is.
type boxTree struct {
	nodes   []boxNode // in preorder, so a node's left child is the next node
	entries []boxEntry
}

type boxNode struct {
	box
	first, end int32 // its entries
	right      int32 // its right child; zero in a leaf
	uses       uses  // of all the segments below, together
}

// A boxEntry is a segment from a to b.
type boxEntry struct {
	a, b    vector
	segment int32
	uses    uses
}

// doubleMidpoint orders entries as their midpoints would, and spares a division.
func (e *boxEntry) doubleMidpoint() vector { return e.a.plus(e.b) }

func (t *boxTree) build(progress *stage, r *roads) error {
	t.entries = make([]boxEntry, len(r.segments))
	for i, s := range r.segments {
		t.entries[i] = boxEntry{
			a:       vectorOf(r.points[s.point]),
			b:       vectorOf(r.points[s.point+1]),
			segment: int32(i),
			uses:    r.links[s.link].uses,
		}
	}
	return t.appendSubtree(progress, 0, int32(len(t.entries)))
}

// appendSubtree appends the nodes for the entries from first to end-1.
func (t *boxTree) appendSubtree(progress *stage, first, end int32) error {
	entries := t.entries[first:end]
	node := boxNode{first: first, end: end}
	if len(entries) <= maxLeafSegments {
		node.box = boxOfArc(entries[0].a, entries[0].b)
		for _, e := range entries {
			node.box = node.union(boxOfArc(e.a, e.b))
			node.uses |= e.uses
		}
		t.nodes = append(t.nodes, node)
		return progress.advance(len(entries))
	}

	index := len(t.nodes)
	t.nodes = append(t.nodes, node) // filled in once its children are known
	middle := first + int32(partition(entries))
	if err := t.appendSubtree(progress, first, middle); err != nil {
		return err
	}
	node.right = int32(len(t.nodes))
	if err := t.appendSubtree(progress, middle, end); err != nil {
		return err
	}
	left, right := &t.nodes[index+1], &t.nodes[node.right]
	node.box = left.union(right.box)
	node.uses = left.uses | right.uses
	t.nodes[index] = node
	return nil
}

// partition divides the entries at the middle of the axis on which their midpoints are most
// spread out, or by count if those all coincide. It returns the size of the first part.
func partition(entries []boxEntry) int {
	extent := boxOfPoint(entries[0].doubleMidpoint())
	for i := range entries {
		extent.include(entries[i].doubleMidpoint())
	}
	axis := extent.longestAxis()
	middle := extent.lo.plus(extent.hi).dot(axis) / 2

	below := 0
	for i := range entries {
		if entries[i].doubleMidpoint().dot(axis) < middle {
			entries[i], entries[below] = entries[below], entries[i]
			below++
		}
	}
	if below == 0 || below == len(entries) {
		return len(entries) / 2
	}
	return below
}

// A boxSearch asks for the segments near a point. Its distances are squared chords.
type boxSearch struct {
	center     vector
	maxSquared float64 // the visitor may lower it
	want       uses    // a segment must have all of these
}

// search visits the segments below a node that are near enough, nearer boxes first, each
// with its nearest point and the squared chord to that.
func (t *boxTree) search(index int32, s *boxSearch, visit func(segment int32, nearest vector, squared float64)) {
	node := &t.nodes[index]
	if node.uses&s.want != s.want {
		return
	}
	if node.right == 0 {
		for i := node.first; i < node.end; i++ {
			e := &t.entries[i]
			nearest := nearestOnArc(s.center, e.a, e.b)
			squared := nearest.minus(s.center).squared()
			if squared < s.maxSquared && e.uses&s.want == s.want {
				visit(e.segment, nearest, squared)
			}
		}
		return
	}
	near, far := index+1, node.right
	toNear := t.nodes[near].squaredDistance(s.center)
	toFar := t.nodes[far].squaredDistance(s.center)
	if toFar < toNear {
		near, far = far, near
		toNear, toFar = toFar, toNear
	}
	if toNear < s.maxSquared {
		t.search(near, s, visit)
	}
	if toFar < s.maxSquared {
		t.search(far, s, visit)
	}
}
