// Package routetest is the slow, obvious twin of package route: plain Dijkstra
// over every segment, and snapping by a linear scan.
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
	ends     [][2]int // each segment's two vertices
	edges    [][]edge // by vertex
}

type edge struct {
	to            int
	meters, speed float64
}

// New copies g. Make another twin after changing its speeds.
func New(g *route.Graph) *Twin {
	t := &Twin{g: g, segments: slices.AppendSeq(make([]route.Segment, 0, g.Stats().Segments), g.Segments())}
	vertices := map[int64]int{}
	vertex := func(node int64) int {
		if _, ok := vertices[node]; !ok {
			vertices[node] = len(t.edges)
			t.edges = append(t.edges, nil)
		}
		return vertices[node]
	}
	for _, s := range t.segments {
		a, b := vertex(s.FromNode), vertex(s.ToNode)
		t.ends = append(t.ends, [2]int{a, b})
		t.edges[a] = append(t.edges[a], edge{b, s.Meters, s.Forward})
		t.edges[b] = append(t.edges[b], edge{a, s.Meters, s.Backward})
	}
	return t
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

func cost(meters, speed float64, timed bool) float64 {
	if speed == 0 {
		return math.Inf(1)
	}
	if timed {
		return meters / speed
	}
	return meters
}

// along returns the cost of driving between two fractions of a segment.
func (t *Twin) along(segment int, from, to float64, timed bool) float64 {
	s := &t.segments[segment]
	switch {
	case from < to:
		return cost((to-from)*s.Meters, s.Forward, timed)
	case from > to:
		return cost((from-to)*s.Meters, s.Backward, timed)
	}
	return 0
}

func (t *Twin) dijkstra(from, to route.Snap, timed bool) float64 {
	best := math.Inf(1)
	if from.Segment == to.Segment {
		if math.Abs(from.Fraction-to.Fraction)*t.segments[to.Segment].Meters <= sameSpotMeters {
			return 0
		}
		best = t.along(to.Segment, from.Fraction, to.Fraction, timed)
	}
	costs := slices.Repeat([]float64{math.Inf(1)}, len(t.edges))
	var open queue
	reach := func(v int, c float64) {
		if c < costs[v] {
			costs[v] = c
			open = append(open, label{v, c})
			heap.Fix(&open, len(open)-1) // heap.Push would allocate
		}
	}
	for end, v := range t.ends[from.Segment] {
		reach(v, t.along(from.Segment, from.Fraction, float64(end), timed))
	}
	last := t.ends[to.Segment]
	for len(open) > 0 && open[0].cost < best {
		at := open[0]
		heap.Pop(&open)
		if at.cost > costs[at.vertex] {
			continue
		}
		for end, v := range last {
			if v == at.vertex {
				best = min(best, at.cost+t.along(to.Segment, float64(end), to.Fraction, timed))
			}
		}
		for _, e := range t.edges[at.vertex] {
			reach(e.to, at.cost+cost(e.meters, e.speed, timed))
		}
	}
	return best
}

type label struct {
	vertex int
	cost   float64
}

// A queue is a heap whose Pop returns nothing, so that it does not allocate.
type queue []label

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].cost < (*q)[j].cost }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(x any)         { *q = append(*q, x.(label)) }
func (q *queue) Pop() any           { *q = (*q)[:len(*q)-1]; return nil }
