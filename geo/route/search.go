package route

import "math"

// A query is the reusable memory of one elimination tree search.
//
// A best route goes up in rank and then down, so the search goes up from both ends and
// looks for the junction where the two meet most cheaply. All that it can reach by going up
// from a junction are that junction's ancestors in the elimination tree. So, unlike
// Dijkstra's algorithm, it needs no priority queue: it walks to the root and relaxes each
// junction's arcs. The two ends of a link share an arc, so they lie on one such walk.
type query struct {
	graph   *Graph
	weights *weights
	metric  *metric

	source     endpoint
	targets    [2]endpoint // one for each of the destination's snap candidates
	numTargets int
	legs       []leg // of the route being unpacked
}

// An endpoint is one end of a route, and the labels of the upward search from it.
//
// A junction's ancestors all differ in depth, so the labels are indexed by depth and not by
// junction. They then take a few hundred words, which stay in the processor's cache.
type endpoint struct {
	snap     Snap
	link     int32
	offset   float64 // along the link, in segments from its start
	searched bool    // the labels of a target are complete

	junction []int32   // the ancestor at each depth; only a target records it
	cost     []float64 // between the endpoint and that ancestor
	via      []via
}

// A via says how a search reached a junction: by the arc of that number or, if it is
// negative, straight along the endpoint's link to one of its ends.
type via int32

func viaLinkEnd(end int32) via { return via(-1 - end) }

func (v via) isArc() bool    { return v >= 0 }
func (v via) linkEnd() int32 { return int32(-1 - v) }

// A meeting is the best way found from the source to a target.
type meeting struct {
	cost   float64
	target *endpoint
	depth  int32 // of the route's highest junction; none if it stays on one link
}

func newQuery(g *Graph) *query {
	newEndpoint := func() endpoint {
		return endpoint{junction: make([]int32, g.height), cost: make([]float64, g.height), via: make([]via, g.height)}
	}
	return &query{graph: g, source: newEndpoint(), targets: [2]endpoint{newEndpoint(), newEndpoint()}}
}

// moveTo puts an endpoint at a snapped point.
func (q *query) moveTo(e *endpoint, snap Snap) {
	e.snap = snap
	e.link = q.graph.segments[snap.Segment].link
	e.offset = float64(int32(snap.Segment)-q.graph.links[e.link].firstSegment) + snap.Fraction
	e.searched = false
}

// search returns the best way from the source to a target. The search from the target is
// done once, and serves any number of sources.
func (q *query) search(target *endpoint) meeting {
	source := &q.source
	best := meeting{cost: math.Inf(1), target: target, depth: none}
	if source.link == target.link {
		best.cost = q.legCost(q.metric, q.directLeg(target))
	}
	if !target.searched {
		q.searchFromTarget(target)
	}
	for v := q.initLabels(source, up); v != none; v = q.graph.parent[v] {
		depth := q.graph.depth[v]
		if source.cost[depth] >= best.cost {
			continue
		}
		cost := source.cost[depth] + target.cost[depth]
		if target.junction[depth] == v && cost < best.cost {
			best.cost = cost
			best.depth = depth
		}
		q.relax(source, up, v, source.cost[depth])
	}
	return best
}

// searchFromTarget labels every ancestor of a target with the cost of driving down to it.
func (q *query) searchFromTarget(target *endpoint) {
	for v := q.initLabels(target, down); v != none; v = q.graph.parent[v] {
		depth := q.graph.depth[v]
		target.junction[depth] = v
		if !math.IsInf(target.cost[depth], 1) {
			q.relax(target, down, v, target.cost[depth])
		}
	}
	target.searched = true
}

// initLabels clears an endpoint's labels, labels the two ends of its link, and returns the
// lower of them. The direction is up for a source and down for a target.
func (q *query) initLabels(e *endpoint, dir int) int32 {
	for depth := range e.cost {
		e.cost[depth] = math.Inf(1)
		e.junction[depth] = none
	}
	l := &q.graph.links[e.link]
	for end := range int32(2) {
		drive := leg{link: e.link, from: e.offset, to: l.offsetOfEnd(end)}
		if dir == down {
			drive.from, drive.to = drive.to, drive.from
		}
		cost := q.legCost(q.metric, drive)
		depth := q.graph.depth[l.ends[end]]
		if cost < e.cost[depth] { // both ends of a loop are the same junction
			e.cost[depth] = cost
			e.via[depth] = viaLinkEnd(end)
		}
	}
	lower, _ := l.endsByRank()
	return lower
}

// relax improves the labels of the upper neighbours of v, which has the label costAtV.
func (q *query) relax(e *endpoint, dir int, v int32, costAtV float64) {
	first, end := q.graph.firstArc[v], q.graph.firstArc[v+1]
	depths := q.graph.upperDepth[first:end]
	// Slices of visibly equal length spare bounds checks in the loop.
	arcCosts := q.metric.arcCosts[dir][first:end][:len(depths)]
	costs, vias := e.cost, e.via[:len(e.cost)]
	for i, depth := range depths {
		cost := costAtV + arcCosts[i]
		if cost < costs[depth] {
			costs[depth] = cost
			vias[depth] = via(first + int32(i))
		}
	}
}

// directLeg returns the leg from the source to a target on the same link.
func (q *query) directLeg(target *endpoint) leg {
	source := &q.source
	direct := leg{link: source.link, from: source.offset, to: target.offset}
	if source.snap.Segment == target.snap.Segment {
		apart := math.Abs(source.snap.Fraction-target.snap.Fraction) * q.graph.segments[source.snap.Segment].meters
		if apart <= samePointMeters {
			direct.to = direct.from
		}
	}
	return direct
}
