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
	hierarchy
	index      boxTree
	snapMeters float64

	defaults *weights
	current  atomic.Pointer[weights]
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
	n := len(junctions)
	rank, err := rankJunctions(newStage("ordering junctions", n), junctions, g.links)
	if err != nil {
		return nil, err
	}
	for i := range g.links { // from here on, a junction's number is its rank
		l := &g.links[i]
		l.ends = [2]int32{rank[l.ends[0]], rank[l.ends[1]]}
	}
	if err := g.contract(newStage("adding shortcuts", n), n, g.links, MaxArcs, MaxTriangles); err != nil {
		return nil, err
	}
	g.markCore()
	if err := g.index.build(newStage("indexing roads", len(g.segments)), &g.roads); err != nil {
		return nil, err
	}
	g.defaults, err = g.newWeights(newStage("weighing roads", 2*n), g.defaultSpeeds(), nil)
	if err != nil {
		return nil, err
	}
	g.current.Store(g.defaults)
	return g, nil
}

func validRadius(meters float64) bool { return meters >= 0 && meters <= MaxSnapMeters }

// Segment returns the segment with the given id, and whether there is one.
func (g *Graph) Segment(id int) (Segment, bool) {
	if id < 0 || id >= len(g.segments) {
		return Segment{}, false
	}
	return g.describe(g.current.Load(), id), true
}

// Segments yields every segment in order of id, which is the order of the ways
// and of their points, with the speeds that held when the loop began.
func (g *Graph) Segments() iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		w := g.current.Load()
		for id := range g.segments {
			if !yield(g.describe(w, id)) {
				return
			}
		}
	}
}

func (g *Graph) describe(w *weights, id int) Segment {
	s := g.segments[id]
	way := &g.ways[g.links[s.link].way]
	return Segment{
		ID: id, Meters: s.meters, Class: way.class, Name: way.name,
		From: g.points[s.point], To: g.points[s.point+1],
		FromNode: g.nodes[s.point], ToNode: g.nodes[s.point+1],
		Forward: w.speeds[id][forward], Backward: w.speeds[id][backward],
		DefaultForward: way.speed[forward], DefaultBackward: way.speed[backward],
	}
}

// Bounds returns a box around every point of the roads. It crosses the
// antimeridian if that makes it narrower.
func (g *Graph) Bounds() geo.Box { return g.bounds }

// Stats returns the graph's size and the number of changes to its speeds.
func (g *Graph) Stats() Stats {
	return Stats{
		Ways: len(g.ways), Segments: len(g.segments), Junctions: len(g.parent),
		Arcs: len(g.upper), Height: g.height, Updates: g.updates.Load(),
	}
}
