package route

import (
	"math"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// A leg is a drive along one link, between two offsets. An offset counts segments from the
// link's start, so 2.5 is halfway along its third segment.
type leg struct {
	link     int32
	from, to float64
}

// legAtEnd returns the leg from a source (up) to one end of its link, or from that end to a
// target (down).
func (g *Graph) legAtEnd(p position, end int32, dir int) leg {
	linkEnd := g.links[p.link].offsetOfEnd(end)
	if dir == up {
		return leg{link: p.link, from: p.offset, to: linkEnd}
	}
	return leg{link: p.link, from: linkEnd, to: p.offset}
}

// directLeg returns the leg from a source to a target, if they are inside the same link. A
// position on a junction is left to the search, which knows the junction's rules.
func (g *Graph) directLeg(source, target *position) (direct leg, ok bool) {
	if source.link != target.link {
		return leg{}, false
	}
	if source.snap.Segment == target.snap.Segment {
		apart := math.Abs(source.snap.Fraction-target.snap.Fraction) * g.segments[source.snap.Segment].meters
		if apart <= samePointMeters {
			return leg{link: source.link, from: source.offset, to: source.offset}, true
		}
	}
	return leg{link: source.link, from: source.offset, to: target.offset}, source.atEnd == none && target.atEnd == none
}

// legMeters returns the length of a leg that is open.
func (q *query) legMeters(drive leg) float64 {
	l := &q.graph.links[drive.link]
	if math.Abs(drive.to-drive.from) == float64(l.numSegments) {
		return l.meters
	}
	return q.legCost(q.weights.meters, drive)
}

// legCost returns what a leg costs by metric m.
func (q *query) legCost(m *metric, drive leg) float64 {
	l := &q.graph.links[drive.link]
	dir := forward
	low, high := drive.from, drive.to
	if low > high {
		dir = backward
		low, high = high, low
	}
	if low == 0 && high == float64(l.numSegments) {
		return m.linkCosts[directed(drive.link, dir)]
	}
	if low == high {
		return 0 // even on a closed road
	}
	total := 0.0
	for offset := math.Floor(low); offset < high; offset++ {
		s := l.firstSegment + int32(offset)
		fraction := min(high, offset+1) - max(low, offset)
		total += fraction * m.segmentCost(&q.graph.segments[s], dir, q.weights.speeds[s][dir])
	}
	return total
}

// unpack sets q.legs to the route that a search found, with every shortcut expanded.
func (q *query) unpack(found meeting) {
	q.legs = q.legs[:0]
	if found.depth == none {
		direct, _ := q.graph.directLeg(&q.source.position, &found.target.position)
		q.legs = append(q.legs, direct)
		return
	}
	q.unpackFromSource(found.depth)
	q.unpackToTarget(found.depth, found.target)
}

// unpackFromSource appends the legs from the source up to its ancestor at a depth.
func (q *query) unpackFromSource(depth int32) {
	g, source := q.graph, &q.source
	last := source.via[depth]
	if !last.isArc() {
		q.legs = append(q.legs, g.legAtEnd(source.position, last.linkEnd(), up))
		return
	}
	q.unpackFromSource(g.depth[g.lower[last]])
	q.unpackArc(up, int32(last))
}

// unpackToTarget appends the legs from the target's ancestor at a depth down to the target.
func (q *query) unpackToTarget(depth int32, target *endpoint) {
	g := q.graph
	next := target.via[depth]
	for next.isArc() {
		q.unpackArc(down, int32(next))
		next = target.via[g.depth[g.lower[next]]]
	}
	q.legs = append(q.legs, g.legAtEnd(target.position, next.linkEnd(), down))
}

// unpackArc appends the links that one direction of an arc stands for.
func (q *query) unpackArc(dir int, arc int32) {
	e := q.metric.expansions[dir][arc]
	for e.isShortcut() {
		q.unpackArc(down, e.downArc)
		e = q.metric.expansions[up][e.upArc]
	}
	// Forward is from end 0 to end 1, and backward from end 1 to end 0.
	id, linkDir := e.link().link(), int32(e.link().dir())
	l := &q.graph.links[id]
	q.legs = append(q.legs, leg{link: id, from: l.offsetOfEnd(linkDir), to: l.offsetOfEnd(1 - linkDir)})
}

// route measures and draws the route that a search found.
func (q *query) route(found meeting) Route {
	q.unpack(found)
	r := Route{From: q.source.snap, To: found.target.snap}
	maxPoints := 2
	for _, drive := range q.legs {
		r.Meters += q.legMeters(drive)
		maxPoints += int(math.Abs(drive.to-drive.from)) + 1
	}
	seconds := found.cost // summed as ETAs sums it, so that the two agree exactly
	if !q.metric.inSeconds {
		seconds = 0
		for _, drive := range q.legs {
			seconds += q.legCost(q.weights.seconds, drive)
		}
	}
	r.Duration = duration(seconds)

	path := make([]geo.Point, 0, maxPoints)
	path = append(path, r.From.Point)
	for _, drive := range q.legs {
		// Each leg adds the points that it comes to after its start.
		points := q.graph.points[q.graph.links[drive.link].firstPoint:]
		if drive.from <= drive.to {
			path = append(path, points[int(drive.from)+1:int(drive.to)+1]...)
			continue
		}
		first, last := int(math.Ceil(drive.from))-1, int(math.Ceil(drive.to))
		for i := first; i >= last; i-- {
			path = append(path, points[i])
		}
	}
	r.Path = slices.Compact(append(path, r.To.Point))
	return r
}

// duration converts seconds, and stops at the longest time.Duration.
func duration(seconds float64) time.Duration {
	nanos := math.Round(seconds * 1e9)
	if nanos < math.MaxInt64 {
		return time.Duration(nanos)
	}
	return math.MaxInt64
}
