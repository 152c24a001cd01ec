package route

import "math"

// A query is the reusable memory of one elimination tree search.
//
// A best route goes up in rank and then down, so the search goes up from both ends and
// looks for the vertex where the two meet most cheaply. All that it can reach by going up
// from a vertex are that vertex's ancestors in the elimination tree. So, unlike
// Dijkstra's algorithm, it needs no priority queue: it walks to the root and relaxes each
// vertex's arcs. The vertices at both ends of a link lie on one such walk.
type query struct {
	graph   *Graph
	weights *weights
	metric  *metric

	source      endpoint
	destination candidates
	targets     [maxCandidates]endpoint // one for each of those
	legs        []leg                   // of the route being unpacked
}

// A position is a snapped point, and where it is on its link.
type position struct {
	snap   Snap
	link   int32
	offset float64 // in segments from the link's start
	atEnd  int32   // the end of the link that it is exactly on, or none
}

// An endpoint is one end of a route, and the labels of the upward search from it.
//
// A vertex's ancestors all differ in depth, so the labels are indexed by depth and not by
// vertex. They then take a few hundred words, which stay in the processor's cache.
type endpoint struct {
	position
	searched bool // the labels of a target are complete

	vertex []int32   // the ancestor at each depth; only searchToRoot records it
	cost   []float64 // between the endpoint and that ancestor
	via    []via
}

// A via says how a search reached a vertex: by the arc of that number or, if it is
// negative, straight along the endpoint's link to one of its ends.
type via int32

func viaLinkEnd(end int32) via { return via(-1 - end) }

func (v via) isArc() bool    { return v >= 0 }
func (v via) linkEnd() int32 { return int32(-1 - v) }

// A meeting is the best way found from the source to a target.
type meeting struct {
	cost   float64
	target *endpoint
	depth  int32 // of the route's highest vertex; none if it stays on one link
}

func newQuery(g *Graph) *query {
	newEndpoint := func() endpoint {
		return endpoint{vertex: make([]int32, g.height), cost: make([]float64, g.height), via: make([]via, g.height)}
	}
	q := &query{graph: g, source: newEndpoint()}
	for i := range q.targets {
		q.targets[i] = newEndpoint()
	}
	return q
}

// moveTo puts an endpoint at a snapped point.
func (q *query) moveTo(e *endpoint, snap Snap) {
	e.snap = snap
	e.link = q.graph.segments[snap.Segment].link
	l := &q.graph.links[e.link]
	e.offset = float64(int32(snap.Segment)-l.firstSegment) + snap.Fraction
	e.atEnd = none
	for end := range int32(2) {
		if e.offset == l.offsetOfEnd(end) {
			e.atEnd = end
		}
	}
	e.searched = false
}

// search returns the best way from the source to a target. The search from the target is
// done once, and serves any number of sources.
func (q *query) search(target *endpoint) meeting {
	source := &q.source
	best := meeting{cost: math.Inf(1), target: target, depth: none}
	if direct, ok := q.graph.directLeg(&source.position, &target.position); ok {
		best.cost = q.legCost(q.metric, direct)
	}
	if !target.searched {
		q.searchToRoot(target, down)
	}
	for v := q.initLabels(source, up); v != none; v = q.graph.parent[v] {
		depth := q.graph.depth[v]
		if source.cost[depth] >= best.cost {
			continue
		}
		cost := source.cost[depth] + target.cost[depth]
		if target.vertex[depth] == v && cost < best.cost {
			best.cost = cost
			best.depth = depth
		}
		q.relax(source, up, v, source.cost[depth])
	}
	return best
}

// searchToRoot labels every ancestor of an endpoint with the cost of driving up to it from
// a source, or down from it to a target.
func (q *query) searchToRoot(e *endpoint, dir int) {
	for v := q.initLabels(e, dir); v != none; v = q.graph.parent[v] {
		depth := q.graph.depth[v]
		e.vertex[depth] = v
		if !math.IsInf(e.cost[depth], 1) {
			q.relax(e, dir, v, e.cost[depth])
		}
	}
	e.searched = true
}

// initLabels clears an endpoint's labels, and labels the vertices by which a route can leave
// its link (up, for a source) or enter it (down, for a target). It returns the vertex at
// which the walk to the root starts.
func (q *query) initLabels(e *endpoint, dir int) int32 {
	g := q.graph
	for depth := range e.cost {
		e.cost[depth] = math.Inf(1)
		e.vertex[depth] = none
	}
	label := func(v, end int32, cost float64) {
		depth := g.depth[v]
		if cost < e.cost[depth] { // both ends of a loop may be the same vertex
			e.cost[depth] = cost
			e.via[depth] = viaLinkEnd(end)
		}
	}

	if e.atEnd != none {
		// A route that starts on a junction has no past, and one that ends there may have any.
		j := g.links[e.link].ends[e.atEnd]
		label(g.firstVertex[j], e.atEnd, 0)
		for v := g.firstVertex[j] + 1; dir == down && v < g.firstVertex[j+1]; v++ {
			label(v, e.atEnd, 0)
		}
		return g.lowestVertex(e.link)
	}
	for end := range int32(2) {
		cost := q.legCost(q.metric, g.legAtEnd(e.position, end, dir))
		fromEnd := directed(e.link, int(end)) // forward is from end 0
		switch {
		case math.IsInf(cost, 1):
		case dir == up:
			label(g.startVertex[fromEnd.reversed()], end, cost)
		default:
			for _, entrance := range g.edgesOf(fromEnd) {
				label(entrance.from, end, cost)
			}
		}
	}
	return g.lowestVertex(e.link)
}

// lowestVertex returns the lowest vertex at either end of a link. The others are its ancestors.
func (g *Graph) lowestVertex(link int32) int32 {
	lower, _ := g.links[link].endsByRank()
	return g.firstVertex[lower]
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
