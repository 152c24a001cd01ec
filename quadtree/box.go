package quadtree

import "github.com/gathuni/gathuni/geo"

// InBox appends to dst every id inside b or on its edge, in any order, with its
// distance from the centre of b. For a bad box it returns dst and an error
// wrapping [geo.ErrInvalid].
func (t *Tree[ID]) InBox(dst []geo.Hit[ID], b geo.Box) ([]geo.Hit[ID], error) {
	if err := b.Validate(); err != nil {
		return dst, err
	}
	start := len(dst)
	cutoff := t.cutoff()
	scan := func(leaf *node[ID]) {
		for _, p := range leaf.points {
			if place := p.coord.point(); b.Contains(place) && p.at >= cutoff {
				dst = append(dst, geo.Hit[ID]{ID: p.id, Point: place})
			}
		}
	}
	run := func(a attempt[ID]) bool {
		dst = dst[:start]
		return t.root.walk(&b, func(leaf *node[ID]) bool {
			if leaf = a.view(leaf); leaf != nil {
				scan(leaf)
			}
			return leaf != nil
		})
	}
	if !run(t.versions.firstAttempt()) {
		scan(t.versions.secondAttempt(func(a attempt[ID]) []geo.Hit[ID] {
			run(a)
			return dst[start:]
		}))
	}
	geo.Measure(b.Center(), dst[start:])
	return dst, nil
}

// walk calls visit with each leaf under n that touches b, or with all if b is nil, while
// holding its lock. It stops and returns false if visit does.
func (n *node[ID]) walk(b *geo.Box, visit func(*node[ID]) bool) bool {
	if b != nil && !n.cell().touches(*b) {
		return true
	}
	children := n.childrenOrRLock()
	if children == nil {
		defer n.mu.RUnlock()
		return visit(n)
	}
	for q := range children {
		if !children[q].walk(b, visit) {
			return false
		}
	}
	return true
}

// touches reports whether c shares a point with b. If it does, the south-west corner of
// what they share is on the western edge of one of them.
func (c cell) touches(b geo.Box) bool {
	a := c.box()
	south := max(a.South, b.South)
	if !c.onEarth() || south > min(a.North, b.North) {
		return false
	}
	return a.Contains(geo.Point{Lat: south, Lng: b.West}) || b.Contains(geo.Point{Lat: south, Lng: a.West})
}
