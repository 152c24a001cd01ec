package route

import (
	"math"
	"slices"
)

// Directions along an arc.
const (
	up   = 0
	down = 1
)

// A metric gives every link and arc a cost, which is infinite if it is closed.
type metric struct {
	inSeconds  bool           // or else in metres
	linkCosts  []float64      // by directed link
	arcCosts   [2][]float64   // by up or down, then arc
	expansions [2][]expansion // likewise
	arcMeters  [2][]float64   // likewise, the length of the expansion; only if inSeconds
	arcStates  []arcState     // by arc; all zero except during an update
}

// newMetric returns a metric whose links have costs, and whose arcs have none yet.
func (g *Graph) newMetric(speeds [][2]float64, inSeconds bool) *metric {
	m := &metric{inSeconds: inSeconds, linkCosts: make([]float64, 2*len(g.links)), arcStates: make([]arcState, len(g.upper))}
	for d := range m.linkCosts {
		m.linkCosts[d] = g.linkCost(speeds, m, directedLink(d))
	}
	for dir := range m.arcCosts {
		m.expansions[dir] = make([]expansion, len(g.upper))
		if inSeconds {
			m.arcMeters[dir] = make([]float64, len(g.upper))
		}
	}
	return m
}

func (m *metric) clone() *metric {
	c := &metric{inSeconds: m.inSeconds, linkCosts: slices.Clone(m.linkCosts), arcStates: make([]arcState, len(m.arcStates))}
	for dir := range m.arcCosts {
		c.arcCosts[dir] = slices.Clone(m.arcCosts[dir])
		c.expansions[dir] = slices.Clone(m.expansions[dir])
		c.arcMeters[dir] = slices.Clone(m.arcMeters[dir])
	}
	return c
}

// An expansion says what an arc's cost is made of. A shortcut goes down one arc and up
// another. If the arc is a single link instead, downArc is negative: see linkExpansion.
type expansion struct{ downArc, upArc int32 }

func linkExpansion(d directedLink) expansion { return expansion{downArc: none, upArc: int32(d)} }

func (e expansion) isShortcut() bool { return e.downArc >= 0 }

func (e expansion) link() directedLink { return directedLink(e.upArc) }

func (m *metric) segmentCost(s *segment, dir int, speed float64) float64 {
	switch {
	case speed == 0:
		return math.Inf(1)
	case m.inSeconds:
		return s.meters/speed + float64(s.wait[dir])/1e9
	}
	return s.meters
}

// linkCost sums the segments of a link.
func (g *Graph) linkCost(speeds [][2]float64, m *metric, d directedLink) float64 {
	l, dir := &g.links[d.link()], d.dir()
	cost := 0.0
	for s := l.firstSegment; s < l.firstSegment+l.numSegments; s++ {
		cost += m.segmentCost(&g.segments[s], dir, speeds[s][dir])
	}
	return cost
}

// improve lowers the cost of one direction of an arc, if the given way is cheaper.
func (m *metric) improve(dir int, arc int32, cost float64, way expansion) {
	if cost < m.arcCosts[dir][arc] {
		m.arcCosts[dir][arc] = cost
		m.expansions[dir][arc] = way
	}
}

// improveByEdge is improve for the link that an edge follows.
func (m *metric) improveByEdge(e edge) {
	dir := up
	if e.from > e.to {
		dir = down
	}
	m.improve(dir, e.arc, m.linkCosts[e.link], linkExpansion(e.link))
}

// customize costs every arc from the costs of the links. It is the customization phase of a
// customizable contraction hierarchy.
func (g *Graph) customize(progress *stage, m *metric) error {
	for dir := range m.arcCosts {
		m.arcCosts[dir] = filled(m.arcCosts[dir], len(g.upper), math.Inf(1))
	}
	for _, e := range g.edges {
		if e.arc != none {
			m.improveByEdge(e)
		}
	}
	return g.costShortcuts(progress, m)
}

// measureArc records the length of an arc whose cost is final. With it, a [Matrix] gets
// its metres without unpacking any route.
func (g *Graph) measureArc(m *metric, arc int32) {
	if !m.inSeconds {
		return
	}
	for dir := range m.arcMeters {
		switch e := m.expansions[dir][arc]; {
		case math.IsInf(m.arcCosts[dir][arc], 1):
			m.arcMeters[dir][arc] = 0
		case e.isShortcut():
			m.arcMeters[dir][arc] = m.shortcutMeters(e)
		default:
			m.arcMeters[dir][arc] = g.links[e.link().link()].meters
		}
	}
}

func (m *metric) shortcutMeters(e expansion) float64 {
	return m.arcMeters[down][e.downArc] + m.arcMeters[up][e.upArc]
}

// costShortcuts enumerates the lower triangles. If vertex v has arcs to two upper
// neighbours x and y, then x→v→y is a way along the arc between x and y, and so is y→v→x.
// Vertices are taken from the lowest up. The arcs of v are final by then, since only lower
// vertices improve them.
func (g *Graph) costShortcuts(progress *stage, m *metric) error {
	upper, upCost, downCost := g.upper, m.arcCosts[up], m.arcCosts[down]
	for v := range g.parent {
		first, end := g.firstArc[v], g.firstArc[v+1]
		for vx := first; vx < end; vx++ {
			g.measureArc(m, vx)
			xy := g.firstArc[upper[vx]]
			for vy := vx + 1; vy < end; vy++ {
				// The arcs of x are sorted as those of v are, and include one to each y.
				for upper[xy] != upper[vy] {
					xy++
				}
				m.improve(up, xy, downCost[vx]+upCost[vy], expansion{downArc: vx, upArc: vy})
				m.improve(down, xy, downCost[vy]+upCost[vx], expansion{downArc: vy, upArc: vx})
			}
		}
		if err := progress.advance(1); err != nil {
			return err
		}
	}
	return nil
}
