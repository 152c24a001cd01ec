package route

import (
	"iter"
	"slices"
)

// A turnGraph is the map as searches see it. A search knows where a driver is but not how
// they came there, so a junction where that matters is split into one vertex for each state
// that a driver can be in. Every path along the edges is then a legal route.
//
// For example, a crossroads bans the left turn for drivers from the south. It gets two
// vertices. The road from the south leads to the second, which has no edge to the west. The
// other three roads lead to the first, which has all four. Most junctions have only that
// first vertex, which is also where a route starts if it starts on the junction itself.
type turnGraph struct {
	firstVertex []int32 // junction j's vertices are firstVertex[j] to firstVertex[j+1]-1
	edges       []edge
	firstEdge   []int32 // likewise, by directed link
	// startVertex is where a route that starts on a directed link comes to at its end. It
	// is none for a closed direction.
	startVertex []int32
}

// An edge is a drive along a whole link. If to is none, a route may enter the link but
// must end on it.
type edge struct {
	from, to int32
	link     directedLink
	arc      int32 // between its vertices; none unless it has two different ones
}

func (g *turnGraph) edgesOf(d directedLink) []edge { return g.edges[g.firstEdge[d]:g.firstEdge[d+1]] }

func (g *turnGraph) numVertices() int { return int(g.firstVertex[len(g.firstVertex)-1]) }

// A state is what limits a driver's choice of road at a junction. The zero state limits nothing.
type state struct {
	matches []match
	// arriving says that the driver has left the public roads for local ones, and so
	// cannot go back to them.
	arriving bool
}

func (s state) equal(other state) bool {
	return s.arriving == other.arriving && slices.Equal(s.matches, other.matches)
}

// A splitter finds the states of each junction.
type splitter struct {
	*turnRules
	public     []bool          // by junction: a road that is not local ends there
	states     [][]state       // by junction, without the zero state
	unexplored []junctionState // those whose arms have not been followed yet
}

type junctionState struct {
	junction int32
	state    state
}

// split fills in g from the roads and their rules.
func (g *turnGraph) split(rules *turnRules) {
	n := len(rules.junctions)
	s := splitter{turnRules: rules, public: make([]bool, n), states: make([][]state, n)}
	for _, l := range s.roads.links {
		if !l.local {
			s.public[l.ends[0]] = true
			s.public[l.ends[1]] = true
		}
	}
	s.findStates()
	g.firstVertex = make([]int32, n+1)
	for j, states := range s.states {
		g.firstVertex[j+1] = g.firstVertex[j] + 1 + int32(len(states))
	}

	vertex := func(j int32, st state) int32 {
		return g.firstVertex[j] + 1 + int32(slices.IndexFunc(s.states[j], st.equal)) // the zero state is not found
	}
	numDirected := 2 * len(s.roads.links)
	g.edges = make([]edge, 0, numDirected)
	g.firstEdge = make([]int32, numDirected+1)
	g.startVertex = slices.Repeat([]int32{none}, numDirected)
	for d := range directedLink(numDirected) {
		from, to := s.roads.endsOf(d)
		addEdge := func(before state) {
			after, mayEnter, mayLeave := s.drive(d, before)
			e := edge{from: vertex(from, before), to: none, link: d, arc: none}
			if mayLeave {
				e.to = vertex(to, after)
			}
			if mayEnter {
				g.edges = append(g.edges, e)
			}
		}
		if s.roads.isOpen(d) {
			g.startVertex[d] = vertex(to, s.startState(d))
			addEdge(state{})
			for _, before := range s.states[from] {
				addEdge(before)
			}
		}
		g.firstEdge[d+1] = int32(len(g.edges))
	}
}

// startState returns the state, at the end of a link, of a driver who started on it.
func (s *splitter) startState(d directedLink) state {
	_, to := s.roads.endsOf(d)
	return state{matches: s.begin(nil, d, to)}
}

// drive reports whether a driver in some state may enter a link, and go on from its other
// end. If so, it returns the state there.
func (s *splitter) drive(d directedLink, before state) (after state, mayEnter, mayLeave bool) {
	from, to := s.roads.endsOf(d)
	if len(before.matches) > 0 {
		_, next := s.roads.firstNodes(d)
		after.matches, mayEnter = s.follow(before.matches, next)
		if !mayEnter {
			return state{}, false, false
		}
	}
	after.matches = s.begin(after.matches, d, to)
	after.arriving = s.roads.links[d.link()].local && (before.arriving || s.public[from])
	isShortCut := after.arriving && s.public[to]
	return after, true, !isShortCut
}

// findStates finds every state that a route can be in, wherever it starts.
func (s *splitter) findStates() {
	for d := range s.roads.openLinks {
		_, to := s.roads.endsOf(d)
		s.discover(to, s.startState(d))
		s.discoverAlong(d, state{})
	}
	for len(s.unexplored) > 0 {
		at := s.unexplored[len(s.unexplored)-1]
		s.unexplored = s.unexplored[:len(s.unexplored)-1]
		for _, arm := range s.arms.of(at.junction) {
			if s.roads.isOpen(directedLink(arm)) {
				s.discoverAlong(directedLink(arm), at.state)
			}
		}
	}
}

// discover records a state of junction j, if it is new.
func (s *splitter) discover(j int32, st state) {
	if !st.equal(state{}) && !slices.ContainsFunc(s.states[j], st.equal) {
		s.states[j] = append(s.states[j], st)
		s.unexplored = append(s.unexplored, junctionState{junction: j, state: st})
	}
}

func (s *splitter) discoverAlong(d directedLink, before state) {
	if after, _, mayLeave := s.drive(d, before); mayLeave {
		_, to := s.roads.endsOf(d)
		s.discover(to, after)
	}
}

// vertexPairs yields the pairs of vertices that need an arc. Besides those of the edges,
// they chain all the vertices at both ends of a link, from the lowest to the highest. One
// walk up the elimination tree then passes every vertex by which a route can enter or
// leave that link.
func (g *turnGraph) vertexPairs(links []link) iter.Seq2[int32, int32] {
	return func(yield func(a, b int32) bool) {
		for from, to := range g.throughEdges {
			if !yield(from, to) {
				return
			}
		}
		for j, end := range g.firstVertex[1:] {
			for v := g.firstVertex[j] + 1; v < end; v++ {
				if !yield(v-1, v) {
					return
				}
			}
		}
		for i := range links {
			lower, upper := links[i].endsByRank()
			if !yield(g.firstVertex[lower+1]-1, g.firstVertex[upper]) {
				return
			}
		}
	}
}
