package route

import "slices"

// networkMeters is the length of road that makes a network in its own right, such as an
// island's, rather than a fragment, such as a cut-off car park.
const networkMeters = 2000

// markCore marks the links that snapping falls back on: those in the core of a network.
//
// A network is a weakly connected component of the map that is long enough, or about as
// long as any. Its core is where a car can both come and go: its longest strongly connected
// component, and any other that is long enough. A network with no round trip is all core.
func (g *Graph) markCore() {
	weak := g.weakComponents()
	strong := g.strongComponents()

	// Lengths of road, by component.
	n := len(g.parent)
	weakMeters := make([]float64, n)
	strongMeters := make([]float64, n)
	longestStrongIn := make([]float64, n) // by weak component
	for _, s := range g.segments {
		ends := g.links[s.link].ends
		w, st := weak[ends[0]], strong[ends[0]]
		weakMeters[w] += s.meters
		if st == strong[ends[1]] {
			strongMeters[st] += s.meters
			longestStrongIn[w] = max(longestStrongIn[w], strongMeters[st])
		}
	}

	minNetwork := min(networkMeters, 0.9*slices.Max(weakMeters))
	for i := range g.links {
		l := &g.links[i]
		w, st := weak[l.ends[0]], strong[l.ends[0]]
		inNetwork := weakMeters[w] >= minNetwork
		inLongStrong := st == strong[l.ends[1]] && strongMeters[st] >= min(networkMeters, longestStrongIn[w])
		noRoundTrip := longestStrongIn[w] == 0
		l.inCore = inNetwork && (inLongStrong || noRoundTrip)
	}
}

// weakComponents names each junction's weakly connected component after one of its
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

// strongComponents names each junction's strongly connected component after one of its
// members, by Kosaraju's algorithm. It takes the junctions in reverse postorder. Those that
// can reach one, and have no component yet, are its component.
func (g *Graph) strongComponents() []int32 {
	n := len(g.parent)
	outgoing := newAdjacency(n, g.openDirections)
	incoming := newAdjacency(n, func(yield func(to, from int32) bool) {
		g.openDirections(func(from, to int32) bool { return yield(to, from) })
	})

	component := slices.Repeat([]int32{none}, n)
	var stack []int32
	for _, start := range slices.Backward(postorder(&outgoing)) {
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

// openDirections yields the ends of each link, for each direction that its way allows.
func (r *roads) openDirections(yield func(from, to int32) bool) {
	for i := range r.links {
		l := &r.links[i]
		for dir, speed := range r.ways[l.way].speed {
			if speed > 0 && !yield(l.endsInDirection(dir)) {
				return
			}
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
