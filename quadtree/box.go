package quadtree

import "github.com/gathuni/gathuni/geo"

var earth = geo.Box{South: -90, West: -180, North: 90, East: 180}

// InBox appends to dst every id inside b or on its edge, in any order, with its
// distance from the centre of b. For a bad box it returns dst and an error
// wrapping [geo.ErrInvalid].
func (t *Tree[ID]) InBox(dst []geo.Hit[ID], b geo.Box) ([]geo.Hit[ID], error) {
	if err := b.Validate(); err != nil {
		return dst, err
	}
	start := len(dst)
	cutoff := t.cutoff()
	t.versions.read(func(startVersion uint64) bool {
		dst = dst[:start]
		return t.root.walk(b, startVersion, func(n *node[ID]) {
			for i, c := range n.coords {
				p := c.point()
				if b.Contains(p) && n.entries[i].at >= cutoff {
					dst = append(dst, geo.Hit[ID]{ID: n.entries[i].id, Point: p})
				}
			}
		})
	})
	geo.Measure(b.Center(), dst[start:])
	return dst, nil
}

// A Leaf is a cell of the tree that has not been split.
type Leaf struct {
	// Bounds is the leaf's area. A point on an edge between two leaves belongs
	// to the northern or eastern one.
	Bounds geo.Box
	// Depth is the number of splits above the leaf, from 0 to 32.
	Depth int
	// Count is the number of points in the leaf that have not expired.
	Count int
}

// Leaves appends to dst every leaf, empty ones too. Together they tile the Earth.
func (t *Tree[ID]) Leaves(dst []Leaf) []Leaf {
	dst, _ = t.LeavesIn(dst, earth) // a valid box
	return dst
}

// LeavesIn appends to dst the leaves that touch b, such as a map's view. For a
// bad box it returns dst and an error wrapping [geo.ErrInvalid].
func (t *Tree[ID]) LeavesIn(dst []Leaf, b geo.Box) ([]Leaf, error) {
	if err := b.Validate(); err != nil {
		return dst, err
	}
	start := len(dst)
	cutoff := t.cutoff()
	t.versions.read(func(startVersion uint64) bool {
		dst = dst[:start]
		return t.root.walk(b, startVersion, func(n *node[ID]) {
			dst = append(dst, n.describe(cutoff))
		})
	})
	return dst, nil
}

func (n *node[ID]) describe(cutoff int64) Leaf {
	leaf := Leaf{Bounds: n.cell().box(), Depth: int(rootLevel - n.level)}
	for _, e := range n.entries {
		if e.at >= cutoff {
			leaf.Count++
		}
	}
	return leaf
}

// walk calls visit with each leaf under n that touches b, while holding its
// lock. It returns false if it meets a leaf that has changed: see optimistic.go.
func (n *node[ID]) walk(b geo.Box, startVersion uint64, visit func(*node[ID])) bool {
	if !n.cell().onEarth() || !touches(n.cell().box(), b) {
		return true
	}
	if children := n.children.Load(); children != nil {
		for q := range children {
			if !children[q].walk(b, startVersion, visit) {
				return false
			}
		}
		return true
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	if !n.unchangedSince(startVersion) {
		return false
	}
	visit(n)
	return true
}

// touches reports whether two boxes share a point. If they do, the south-west
// corner of what they share is on the western edge of one of them.
func touches(a, b geo.Box) bool {
	south := max(a.South, b.South)
	if south > min(a.North, b.North) {
		return false
	}
	return a.Contains(geo.Point{Lat: south, Lng: b.West}) || b.Contains(geo.Point{Lat: south, Lng: a.West})
}
