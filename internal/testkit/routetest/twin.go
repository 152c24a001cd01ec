// Package routetest is the slow, obvious twin of package route: plain Dijkstra
// over every segment, which checks each turn as it makes it, and snapping by a
// linear scan.
package routetest

import (
	"container/heap"
	"math"
	"slices"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// sameSpotMeters is how near two points of a segment must be to count as one.
const sameSpotMeters = 0.01

// A Twin is a copy of a graph with the speeds that it had when [New] was
// called. It is safe for concurrent use.
type Twin struct {
	g        *route.Graph
	segments []route.Segment
	rules
}

// New copies g, which was made of these ways. They may be nil if they have no
// barriers or restrictions. Make another twin after changing the graph's speeds.
func New(g *route.Graph, ways []route.Way) *Twin {
	segments := slices.AppendSeq(make([]route.Segment, 0, g.Stats().Segments), g.Segments())
	return &Twin{g: g, segments: segments, rules: newRules(segments, ways)}
}

// Snap returns the nearest point of any open segment, however far or cut off.
// It treats the Earth around p as flat, which is good for a city's streets.
func (t *Twin) Snap(p geo.Point) route.Snap {
	best, nearest := route.Snap{}, math.Inf(1)
	shrink := math.Cos(p.Lat * math.Pi / 180)
	for _, s := range t.segments {
		east := math.Remainder(s.To.Lng-s.From.Lng, 360)
		x, y := math.Remainder(s.From.Lng-p.Lng, 360)*shrink, s.From.Lat-p.Lat
		dx, dy := east*shrink, s.To.Lat-s.From.Lat
		f := 0.0
		if dx != 0 || dy != 0 {
			f = min(max(-(x*dx+y*dy)/(dx*dx+dy*dy), 0), 1)
		}
		if d := math.Hypot(x+f*dx, y+f*dy); d < nearest && s.Forward+s.Backward > 0 {
			q := geo.Point{Lat: s.From.Lat + f*dy, Lng: math.Remainder(s.From.Lng+f*east, 360)}
			best, nearest = route.Snap{Point: q, Meters: geo.Distance(p, q), Segment: s.ID, Fraction: f}, d
		}
	}
	return best
}

// along returns the cost of driving a share of a segment.
func (t *Twin) along(s step, share float64, timed bool) float64 {
	segment := &t.segments[s.segment]
	speed, wait := segment.Forward, segment.ForwardWait
	if s.backward {
		speed, wait = segment.Backward, segment.BackwardWait
	}
	switch {
	case speed == 0:
		return math.Inf(1)
	case timed:
		return share * (segment.Meters/speed + wait.Seconds())
	}
	return share * segment.Meters
}

// nodeAt returns the node that a snapped point is exactly on, if any.
func (t *Twin) nodeAt(s route.Snap) (*node, bool) {
	if s.Fraction == 0 {
		return t.ends[s.Segment][0], true
	}
	return t.ends[s.Segment][1], s.Fraction == 1
}

// shareBefore returns how much of a step's segment comes before a point on it.
func shareBefore(s step, p route.Snap) float64 {
	if s.backward {
		return 1 - p.Fraction
	}
	return p.Fraction
}

func (t *Twin) dijkstra(from, to route.Snap, timed bool) float64 {
	apart := math.Abs(from.Fraction - to.Fraction)
	if from.Segment == to.Segment && apart*t.segments[to.Segment].Meters <= sameSpotMeters {
		return 0
	}
	var open queue
	reach := func(d driver, cost float64) {
		if !math.IsInf(cost, 1) {
			open = append(open, label{&d, cost})
			heap.Fix(&open, len(open)-1) // heap.Push would allocate
		}
	}
	best := math.Inf(1)
	finish, finishesOnNode := t.nodeAt(to)
	if start, startsOnNode := t.nodeAt(from); startsOnNode {
		reach(driver{last: step{to: start}}, 0)
	} else {
		for _, s := range t.stepsAlong(&t.segments[from.Segment]) {
			reach(driver{last: s, trail: t.trailAfter(nil, s)}, t.along(s, 1-shareBefore(s, from), timed))
			if from.Segment == to.Segment && shareBefore(s, from) < shareBefore(s, to) {
				best = t.along(s, apart, timed)
			}
		}
	}

	settled := make([][]*driver, len(t.segments)) // by the segment of their last step
	for len(open) > 0 && open[0].cost < best {
		at := open[0]
		heap.Pop(&open)
		if slices.ContainsFunc(settled[at.last.segment], func(d *driver) bool { return d.same(*at.driver) }) {
			continue
		}
		settled[at.last.segment] = append(settled[at.last.segment], at.driver)
		if finishesOnNode && at.last.to == finish {
			return at.cost
		}
		for _, s := range at.last.to.steps {
			if !t.mayEnter(*at.driver, s) {
				continue
			}
			if !finishesOnNode && s.segment == to.Segment {
				best = min(best, at.cost+t.along(s, shareBefore(s, to), timed))
			}
			if next, ok := t.after(*at.driver, s); ok {
				reach(next, at.cost+t.along(s, 1, timed))
			}
		}
	}
	return best
}

type label struct {
	*driver
	cost float64
}

// A queue is a heap whose Pop returns nothing, so that it does not allocate.
type queue []label

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].cost < (*q)[j].cost }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(x any)         { *q = append(*q, x.(label)) }
func (q *queue) Pop() any           { *q = (*q)[:len(*q)-1]; return nil }
