package route

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/gathuni/gathuni/geo"
)

// A Graph is a road map prepared for routing. It is safe for concurrent use.
type Graph struct {
	roads
	turnGraph
	hierarchy
	edgesOfArc adjacency
	index      boxTree
	snapMeters float64

	current  atomic.Pointer[weights]
	updateMu sync.Mutex
	spare    *weights // guarded by updateMu; may be nil
	updates  atomic.Int64
	queries  sync.Pool // of *query
}

// New prepares a graph of the ways, and keeps none of their slices. Ways closed
// in both directions are left out; at least one must be open. If ctx ends
// first, New returns its error.
func New(ctx context.Context, ways []Way, opts *Options) (*Graph, error) {
	o := cmp.Or(opts, &Options{})
	if !validRadius(o.SnapMeters) {
		return nil, fmt.Errorf("%w: SnapMeters %v is not from 0 to %v", ErrInvalid, o.SnapMeters, MaxSnapMeters)
	}
	g := &Graph{snapMeters: cmp.Or(o.SnapMeters, DefaultSnapMeters)}
	g.queries.New = func() any { return newQuery(g) }
	newStage := func(name string, total int) *stage {
		return &stage{ctx: ctx, report: o.Progress, name: name, total: total}
	}

	junctions, err := g.join(newStage("joining roads", len(ways)), ways)
	if err != nil {
		return nil, err
	}
	rank, err := rankJunctions(newStage("ordering junctions", len(junctions)), junctions, g.links)
	if err != nil {
		return nil, err
	}
	junctions = g.renumber(junctions, rank)

	arms := g.armsOf(len(junctions))
	g.markEnclaves(junctions, &arms)
	rules, err := newTurnRules(&g.roads, junctions, &arms, ways)
	if err != nil {
		return nil, err
	}
	g.split(rules)

	n := g.numVertices()
	if err := g.contract(newStage("adding shortcuts", n), n, g.vertexPairs(g.links), MaxArcs, MaxTriangles); err != nil {
		return nil, err
	}
	g.assignArcs()
	g.markUses()
	if err := g.index.build(newStage("indexing roads", len(g.segments)), &g.roads); err != nil {
		return nil, err
	}
	w, err := g.defaultWeights(newStage("weighing roads", 2*n))
	if err != nil {
		return nil, err
	}
	g.current.Store(w)
	return g, nil
}

// renumber makes each junction's number its rank, and returns the junctions in that order.
func (r *roads) renumber(junctions []junction, rank []int32) []junction {
	for i := range r.links {
		l := &r.links[i]
		l.ends = [2]int32{rank[l.ends[0]], rank[l.ends[1]]}
	}
	ranked := make([]junction, len(junctions))
	for i, j := range junctions {
		ranked[rank[i]] = j
	}
	return ranked
}

// assignArcs tells each edge its arc, and each arc its edges.
func (g *Graph) assignArcs() {
	for i, e := range g.edges {
		if e.to != none && e.to != e.from {
			g.edges[i].arc = g.arcBetween(min(e.from, e.to), max(e.from, e.to))
		}
	}
	g.edgesOfArc = newAdjacency(len(g.upper), func(yield func(arc, edge int32) bool) {
		for i, e := range g.edges {
			if e.arc != none && !yield(e.arc, int32(i)) {
				return
			}
		}
	})
}

func validRadius(meters float64) bool { return meters >= 0 && meters <= MaxSnapMeters }

// Segment returns the segment with the given id, and whether there is one.
func (g *Graph) Segment(id int) (Segment, bool) {
	if id < 0 || id >= len(g.segments) {
		return Segment{}, false
	}
	w := g.acquireWeights()
	defer w.release()
	return g.describe(id, w.speeds[id]), true
}

// Segments yields every segment in order of id, which is the order of the ways
// and of their points, with the speeds that held when the loop began.
func (g *Graph) Segments() iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		w := g.acquireWeights()
		defer w.release()
		for id := range g.segments {
			if !yield(g.describe(id, w.speeds[id])) {
				return
			}
		}
	}
}

// defaultSegment is Segment at the default speeds, which needs no weights.
func (g *Graph) defaultSegment(id int) Segment { return g.describe(id, g.wayOf(id).speed) }

func (g *Graph) describe(id int, speeds [2]float64) Segment {
	s := g.segments[id]
	way := g.wayOf(id)
	return Segment{
		ID: id, Meters: s.meters, Class: way.class, Name: way.name,
		From: g.points[s.point], To: g.points[s.point+1],
		FromNode: g.nodes[s.point], ToNode: g.nodes[s.point+1],
		Forward: speeds[forward], Backward: speeds[backward],
		DefaultForward: way.speed[forward], DefaultBackward: way.speed[backward],
		ForwardWait: s.wait[forward], BackwardWait: s.wait[backward],
		Local: g.links[s.link].local, NoStopping: way.noStopping,
	}
}

// Bounds returns a box around every point of the roads. It crosses the
// antimeridian if that makes it narrower.
func (g *Graph) Bounds() geo.Box { return g.bounds }

// Stats returns the graph's size and the number of changes to its speeds.
func (g *Graph) Stats() Stats {
	return Stats{
		Ways: len(g.ways), Segments: len(g.segments), Junctions: len(g.firstVertex) - 1,
		Arcs: len(g.upper), Height: g.height, Updates: g.updates.Load(),
	}
}
