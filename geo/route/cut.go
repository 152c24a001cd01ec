package route

import (
	"context"
	"slices"
)

// This file finds a minimum vertex cut: the fewest vertices whose removal separates some
// sources from some sinks. By Menger's theorem, they are as many as the most paths from
// sources to sinks that share no vertex. Finding those paths is a maximum flow problem in
// which every vertex has a capacity of one.
//
// The method is Ford and Fulkerson's. It searches for an augmenting path, adds it to the
// flow, and repeats until there is none. An augmenting path may run backwards along a path
// that is already in the flow, which reroutes that one. For example, with sources a and b
// and sinks e and f:
//
//	b ── c ── e
//	     │
//	     a ── d ── f
//
// The first search finds a→c→e. The second starts at b and finds c in use, so it follows
// the first path backwards to a, and goes on through d to f. That cancels the step a→c, and
// leaves the paths b→c→e and a→d→f. A third search fails, so a minimum cut has two vertices.

// A port is one half of a vertex. Flow algorithms limit edges, not vertices, so each vertex
// is split into an entrance and an exit, with an edge of capacity one between them. An edge
// of the graph leads from an exit to an entrance, and has no limit.
type port uint32

func entranceOf(v int32) port { return port(2 * v) }
func exitOf(v int32) port     { return port(2*v + 1) }

func (p port) vertex() int32    { return int32(p / 2) }
func (p port) isEntrance() bool { return p%2 == 0 }

// unreached marks a port that a search has not reached.
const unreached = ^port(0)

// A cutFinder finds minimum vertex cuts. It reuses its memory from one to the next.
type cutFinder struct {
	graph  *adjacency
	isSink []bool // by vertex

	// predecessor is the flow. For each vertex on a path it holds the vertex before, or
	// the vertex itself if the path starts there. For any other vertex it holds none.
	predecessor []int32

	// The result of the latest search.
	reachedFrom  []port  // by port: the port before it, itself at a source, or unreached
	sourceOf     []int32 // by port: the source from which it was reached
	foundPath    []bool  // by source
	sinksReached []port
	queue        []port
}

// minCut returns the vertices of a minimum cut, which may include sources and sinks, and
// the number of other vertices on the sources' side.
func (f *cutFinder) minCut(ctx context.Context, graph *adjacency, sources, sinks []int32) ([]int32, int, error) {
	n := graph.vertices()
	f.graph = graph
	f.predecessor = filled(f.predecessor, n, none)
	f.sourceOf = filled(f.sourceOf, 2*n, none)
	f.isSink = filled(f.isSink, n, false)
	for _, v := range sinks {
		f.isSink[v] = true
	}

	for f.findAugmentingPaths(sources) {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		for _, sinkExit := range f.sinksReached {
			f.augment(sinkExit)
		}
	}

	// The last search reached all that it could, but no sink. What stopped it is the cut:
	// the vertices that it could enter but not leave.
	var cut []int32
	sourceSide := 0
	for v := range int32(n) {
		switch {
		case f.reachedFrom[exitOf(v)] != unreached:
			sourceSide++
		case f.reachedFrom[entranceOf(v)] != unreached:
			cut = append(cut, v)
		}
	}
	return cut, sourceSide, nil
}

// findAugmentingPaths is a breadth-first search of the residual graph, as in Edmonds and
// Karp's algorithm. It reports whether it reached a sink.
//
// It starts from every source at once. Each port is reached from only one source, so the
// paths of different sources share no port, and one search can yield a path for each.
func (f *cutFinder) findAugmentingPaths(sources []int32) bool {
	n := f.graph.vertices()
	f.reachedFrom = filled(f.reachedFrom, 2*n, unreached)
	f.foundPath = filled(f.foundPath, n, false)
	f.sinksReached = f.sinksReached[:0]

	queue, reachedFrom, sourceOf := f.queue[:0], f.reachedFrom, f.sourceOf
	for _, v := range sources {
		reachedFrom[entranceOf(v)] = entranceOf(v)
		sourceOf[entranceOf(v)] = v
		queue = append(queue, entranceOf(v))
	}
	for head := 0; head < len(queue); head++ {
		current := queue[head]
		source := sourceOf[current]
		if f.foundPath[source] {
			continue
		}
		reach := func(next port) {
			if reachedFrom[next] == unreached {
				reachedFrom[next] = current
				sourceOf[next] = source
				queue = append(queue, next)
			}
		}

		v := current.vertex()
		switch {
		case current.isEntrance() && f.predecessor[v] == none:
			reach(exitOf(v)) // v is free, so go through it
		case current.isEntrance():
			// v is on a path. Follow that path backwards, unless it starts here.
			if f.predecessor[v] != v {
				reach(exitOf(f.predecessor[v]))
			}
		case f.isSink[v]:
			f.foundPath[source] = true
			f.sinksReached = append(f.sinksReached, current)
		default:
			// At an exit. If the search came here backwards along a path, it may go on
			// backwards through v. It may also take any edge.
			reach(entranceOf(v))
			for _, neighbor := range f.graph.of(v) {
				reach(entranceOf(neighbor))
			}
		}
	}
	f.queue = queue
	return len(f.sinksReached) > 0
}

// augment adds to the flow the path that the search found to a sink's exit. It walks back
// to the source, and at each entrance records where the vertex's flow now comes from.
func (f *cutFinder) augment(sinkExit port) {
	p := sinkExit
	for f.reachedFrom[p] != p {
		previous := f.reachedFrom[p]
		if p.isEntrance() {
			v := p.vertex()
			if previous == exitOf(v) {
				f.predecessor[v] = none // the path went backwards through v, which frees it
			} else {
				f.predecessor[v] = previous.vertex()
			}
		}
		p = previous
	}
	source := p.vertex()
	f.predecessor[source] = source
}

// filled returns n copies of v, in the memory of s if that is enough.
func filled[T any](s []T, n int, v T) []T {
	s = slices.Grow(s[:0], n)[:n]
	for i := range s {
		s[i] = v
	}
	return s
}
