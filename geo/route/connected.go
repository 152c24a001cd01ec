package route

import "slices"

// networkMeters is the length of road that makes a network in its own right, such as an
// island's, rather than a fragment, such as a cut-off car park.
const networkMeters = 2000

// minPieceMeters is the least length at which a piece of a network stands by itself, given
// that of the longest piece. A shorter one, such as an estate behind a gate, is a fragment.
func minPieceMeters(longest float64) float64 {
	return max(min(networkMeters, 0.9*longest), longest/10)
}

// uses is a set of the things that a link is good for. Snapping chooses roads by it.
type uses uint8

const (
	canLeave uses = 1 << iota // a route leads from the link to the core of a network
	canReach                  // a route leads from the core of a network to the link
	canStop                   // its way is not marked NoStopping
)

// markUses sets the uses of each link.
func (g *Graph) markUses() {
	n := len(g.parent)
	outgoing := newAdjacency(n, g.throughEdges)
	incoming := newAdjacency(n, func(yield func(to, from int32) bool) {
		g.throughEdges(func(from, to int32) bool { return yield(to, from) })
	})
	core := g.coreVertices(strongComponents(&outgoing, &incoming))
	fromCore, toCore := reachable(&outgoing, core), reachable(&incoming, core)
	for d := range g.openLinks {
		l := &g.links[d.link()]
		if toCore[g.startVertex[d]] {
			l.uses |= canLeave
		}
		if slices.ContainsFunc(g.edgesOf(d), func(e edge) bool { return fromCore[e.from] }) {
			l.uses |= canReach
		}
		if !g.ways[l.way].noStopping {
			l.uses |= canStop
		}
	}
}

// coreVertices returns the vertices in the core of a network, given each one's strongly
// connected component.
//
// A network is a weakly connected component of the map that is long enough, or about as
// long as any. Its core is where a car can both come and go: its longest strongly connected
// component, and any other that stands by itself. A network with no round trip is all core.
func (g *Graph) coreVertices(strong []int32) []int32 {
	weak := g.weakComponents()

	// Lengths of road, by component.
	n := len(g.parent)
	weakMeters := make([]float64, n)
	strongMeters := make([]float64, n)
	longestStrongIn := make([]float64, n)          // by weak component
	lastCounted := slices.Repeat([]int32{none}, n) // by strong component: a link counts once
	for id := range int32(len(g.links)) {
		weakMeters[weak[g.lowestVertex(id)]] += g.links[id].meters
	}
	for _, e := range g.edges {
		id, w, st := e.link.link(), weak[e.from], strong[e.from]
		if e.to != none && strong[e.to] == st && lastCounted[st] != id {
			lastCounted[st] = id
			strongMeters[st] += g.links[id].meters
			longestStrongIn[w] = max(longestStrongIn[w], strongMeters[st])
		}
	}

	minNetwork := min(networkMeters, 0.9*slices.Max(weakMeters))
	var core []int32
	for v := range int32(n) {
		w := weak[v]
		if weakMeters[w] >= minNetwork && strongMeters[strong[v]] >= minPieceMeters(longestStrongIn[w]) {
			core = append(core, v)
		}
	}
	return core
}

// reachable marks the vertices that some path leads to from one of the starts.
func reachable(graph *adjacency, starts []int32) []bool {
	reached := make([]bool, graph.vertices())
	stack := slices.Clone(starts)
	for len(stack) > 0 {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !reached[v] {
			reached[v] = true
			stack = append(stack, graph.of(v)...)
		}
	}
	return reached
}

// weakComponents names each vertex's weakly connected component after one of its
// members. Each such component is one elimination tree, so its root serves.
func (g *Graph) weakComponents() []int32 {
	root := make([]int32, len(g.parent))
	for v, parent := range slices.Backward(g.parent) { // parents first
		if parent == none {
			root[v] = int32(v)
		} else {
			root[v] = root[parent]
		}
	}
	return root
}

// strongComponents names each vertex's strongly connected component after one of its
// members, by Kosaraju's algorithm. It takes the vertices in reverse postorder. Those that
// can reach one, and have no component yet, are its component.
func strongComponents(outgoing, incoming *adjacency) []int32 {
	component := slices.Repeat([]int32{none}, outgoing.vertices())
	var stack []int32
	for _, start := range slices.Backward(postorder(outgoing)) {
		stack = append(stack, start)
		for len(stack) > 0 {
			v := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if component[v] == none {
				component[v] = start
				stack = append(stack, incoming.of(v)...)
			}
		}
	}
	return component
}

// throughEdges yields the vertices of each edge that has two.
func (g *turnGraph) throughEdges(yield func(from, to int32) bool) {
	for _, e := range g.edges {
		if e.to != none && !yield(e.from, e.to) {
			return
		}
	}
}

// postorder returns the vertices in the order in which a depth-first search finishes them.
// It keeps its own stack, since the search may go millions of vertices deep.
func postorder(graph *adjacency) []int32 {
	type frame struct {
		vertex int32
		next   int32 // the index of the next neighbour to try
	}
	n := graph.vertices()
	order := make([]int32, 0, n)
	visited := make([]bool, n)
	var stack []frame
	enter := func(v int32) {
		if !visited[v] {
			visited[v] = true
			stack = append(stack, frame{vertex: v})
		}
	}
	for start := range int32(n) {
		enter(start)
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			neighbors := graph.of(top.vertex)
			if int(top.next) == len(neighbors) {
				order = append(order, top.vertex)
				stack = stack[:len(stack)-1]
				continue
			}
			neighbor := neighbors[top.next]
			top.next++
			enter(neighbor)
		}
	}
	return order
}
