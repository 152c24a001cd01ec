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
		return m.linkCosts[drive.link][dir]
	}
	if low == high {
		return 0 // even on a closed road
	}
	total := 0.0
	for offset := math.Floor(low); offset < high; offset++ {
		s := l.firstSegment + int32(offset)
		fraction := min(high, offset+1) - max(low, offset)
		total += fraction * m.segmentCost(q.graph.segments[s].meters, q.weights.speeds[s][dir])
	}
	return total
}

// unpack sets q.legs to the route that a search found, with every shortcut expanded.
func (q *query) unpack(found meeting) {
	q.legs = q.legs[:0]
	if found.depth == none {
		q.legs = append(q.legs, q.directLeg(found.target))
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
		linkEnd := g.links[source.link].offsetOfEnd(last.linkEnd())
		q.legs = append(q.legs, leg{link: source.link, from: source.offset, to: linkEnd})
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
	linkEnd := g.links[target.link].offsetOfEnd(next.linkEnd())
	q.legs = append(q.legs, leg{link: target.link, from: linkEnd, to: target.offset})
}

// unpackArc appends the links that one direction of an arc stands for.
func (q *query) unpackArc(dir int, arc int32) {
	e := q.metric.expansions[dir][arc]
	for e.isShortcut() {
		q.unpackArc(down, e.downArc)
		e = q.metric.expansions[up][e.upArc]
	}
	// Forward is from end 0 to end 1, and backward from end 1 to end 0.
	id, linkDir := e.link()
	l := &q.graph.links[id]
	q.legs = append(q.legs, leg{link: id, from: l.offsetOfEnd(linkDir), to: l.offsetOfEnd(1 - linkDir)})
}

// route measures and draws the route that a search found.
func (q *query) route(found meeting) Route {
	q.unpack(found)
	r := Route{From: q.source.snap, To: found.target.snap}
	seconds := 0.0
	maxPoints := 2
	for _, drive := range q.legs {
		r.Meters += q.legCost(q.weights.meters, drive)
		seconds += q.legCost(q.weights.seconds, drive)
		maxPoints += int(math.Abs(drive.to-drive.from)) + 1
	}
	if q.metric.inSeconds {
		seconds = found.cost // summed as ETAs sums it, so that the two agree exactly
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
