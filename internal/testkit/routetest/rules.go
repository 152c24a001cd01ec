package routetest

import (
	"slices"

	"github.com/gathuni/gathuni/geo/route"
)

type node struct {
	id      int64
	steps   []step // those that leave it, open or not
	barrier bool
	public  bool // a road that is not local ends here
}

// A step is one direction of a segment.
type step struct {
	segment         int
	from, to        *node
	backward, local bool
}

// rules says which step may follow which.
type rules struct {
	ends         [][2]*node                       // by segment
	restrictions map[[2]int64][]route.Restriction // by their first two nodes
}

func newRules(segments []route.Segment, ways []route.Way) rules {
	r := rules{restrictions: map[[2]int64][]route.Restriction{}}
	nodes := make(map[int64]*node, len(segments))
	nodeOf := func(id int64) *node {
		n := nodes[id]
		if n == nil {
			n = &node{id: id, steps: make([]step, 0, 2)}
			nodes[id] = n
		}
		return n
	}
	for _, s := range segments {
		r.ends = append(r.ends, [2]*node{nodeOf(s.FromNode), nodeOf(s.ToNode)})
		for _, step := range r.stepsAlong(&s) {
			step.from.steps = append(step.from.steps, step)
			step.from.public = step.from.public || !s.Local
		}
	}
	for _, w := range ways {
		for _, id := range w.Barriers {
			nodeOf(id).barrier = true
		}
		for _, restriction := range w.Restrictions {
			first := [2]int64(restriction.Nodes)
			r.restrictions[first] = append(r.restrictions[first], restriction)
		}
	}
	return r
}

// stepsAlong returns both directions of a segment.
func (r *rules) stepsAlong(s *route.Segment) [2]step {
	from, to := r.ends[s.ID][0], r.ends[s.ID][1]
	return [2]step{
		{segment: s.ID, from: from, to: to, local: s.Local},
		{segment: s.ID, from: to, to: from, local: s.Local, backward: true},
	}
}

// A driver is at the end of a step, and remembers as much of the way there as any rule can
// ask about. One who has yet to set off has a step with nothing but its end.
type driver struct {
	last     step
	trail    []int64 // the longest run of the latest nodes that begins a restriction
	arriving bool    // has turned off the public roads
}

func (d driver) same(other driver) bool {
	return d.last == other.last && d.arriving == other.arriving && slices.Equal(d.trail, other.trail)
}

// begun returns the restrictions that begin with all of a trail, and go on past it.
func (r *rules) begun(trail []int64) []route.Restriction {
	var found []route.Restriction
	for _, restriction := range r.restrictions[[2]int64(trail)] {
		if len(restriction.Nodes) > len(trail) && slices.Equal(restriction.Nodes[:len(trail)], trail) {
			found = append(found, restriction)
		}
	}
	return found
}

// mayEnter reports whether a driver may set off along a step.
func (r *rules) mayEnter(d driver, s step) bool {
	if d.last.from == nil {
		return true
	}
	isUTurn := s.to == d.last.from
	if s.from.barrier && !isUTurn || !s.from.barrier && isUTurn && s.from.inMidStreet(s.to) {
		return false
	}
	for trail := d.trail; len(trail) >= 2; trail = trail[1:] {
		for _, restriction := range r.begun(trail) {
			follows := restriction.Nodes[len(trail)] == s.to.id
			completes := follows && len(restriction.Nodes) == len(trail)+1
			if restriction.Only && !follows || !restriction.Only && completes {
				return false
			}
		}
	}
	return true
}

// inMidStreet reports whether just two roads lead from a node. Local ones do not count if
// a public road leads back to the previous node.
func (n *node) inMidStreet(previous *node) bool {
	var all, public []*node
	localLeadsBack := false
	for _, s := range n.steps {
		if !slices.Contains(all, s.to) && len(all) < 3 {
			all = append(all, s.to)
		}
		if !s.local && !slices.Contains(public, s.to) && len(public) < 3 {
			public = append(public, s.to)
		}
		localLeadsBack = localLeadsBack || s.local && s.to == previous
	}
	return len(all) == 2 && localLeadsBack || len(public) == 2 && slices.Contains(public, previous)
}

// trailAfter returns a driver's trail at the end of a step.
func (r *rules) trailAfter(trail []int64, s step) []int64 {
	if len(trail) == 0 && r.restrictions[[2]int64{s.from.id, s.to.id}] == nil {
		return nil
	}
	if len(trail) == 0 {
		trail = []int64{s.from.id}
	}
	for trail = append(slices.Clip(trail), s.to.id); len(trail) >= 2; trail = trail[1:] {
		if len(r.begun(trail)) > 0 {
			return trail
		}
	}
	return nil
}

// after returns the driver at the end of a step, unless that makes a short cut of local roads.
func (r *rules) after(d driver, s step) (driver, bool) {
	next := driver{last: s, trail: r.trailAfter(d.trail, s), arriving: s.local && (d.arriving || s.from.public)}
	return next, !next.arriving || !s.to.public
}
