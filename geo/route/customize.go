package route

import "math"

// Directions along an arc.
const (
	up   = 0
	down = 1
)

// A metric gives every link and arc a cost, which is infinite if it is closed.
type metric struct {
	inSeconds  bool           // or else in metres
	linkCosts  [][2]float64   // by link, then forward or backward
	arcCosts   [2][]float64   // by up or down, then arc
	expansions [2][]expansion // likewise
}

// An expansion says what an arc's cost is made of. A shortcut goes down one arc and up
// another. If the arc is a single link instead, downArc is negative: see linkExpansion.
type expansion struct{ downArc, upArc int32 }

func linkExpansion(link int32, dir int) expansion { return expansion{-1 - link, int32(dir)} }

func (e expansion) isShortcut() bool { return e.downArc >= 0 }

func (e expansion) link() (link, dir int32) { return -1 - e.downArc, e.upArc }

func (m *metric) segmentCost(meters, speed float64) float64 {
	switch {
	case speed == 0:
		return math.Inf(1)
	case m.inSeconds:
		return meters / speed
	}
	return meters
}

// improve lowers the cost of one direction of an arc, if the given way is cheaper.
func (m *metric) improve(dir int, arc int32, cost float64, way expansion) {
	if cost < m.arcCosts[dir][arc] {
		m.arcCosts[dir][arc] = cost
		m.expansions[dir][arc] = way
	}
}

// customize fills in m for the speeds. It is the customization phase of a customizable
// contraction hierarchy.
func (g *Graph) customize(progress *stage, speeds [][2]float64, m *metric) error {
	for dir := range m.arcCosts {
		m.arcCosts[dir] = filled(nil, len(g.upper), math.Inf(1))
		m.expansions[dir] = make([]expansion, len(g.upper))
	}
	g.costLinks(speeds, m)
	return g.costShortcuts(progress, m)
}

// costLinks sums the segments of each link, and gives each arc the cost of its cheapest link.
func (g *Graph) costLinks(speeds [][2]float64, m *metric) {
	m.linkCosts = make([][2]float64, len(g.links))
	for i := range g.links {
		l := &g.links[i]
		for dir := range 2 {
			cost := 0.0
			for s := l.firstSegment; s < l.firstSegment+l.numSegments; s++ {
				cost += m.segmentCost(g.segments[s].meters, speeds[s][dir])
			}
			m.linkCosts[i][dir] = cost
			if l.arc == none {
				continue
			}
			from, to := l.endsInDirection(dir)
			arcDir := up
			if from > to {
				arcDir = down
			}
			m.improve(arcDir, l.arc, cost, linkExpansion(int32(i), dir))
		}
	}
}

// costShortcuts enumerates the lower triangles. If junction v has arcs to two upper
// neighbours x and y, then x→v→y is a way along the arc between x and y, and so is y→v→x.
// Junctions are taken from the lowest up. The arcs of v are final by then, since only lower
// junctions improve them.
func (g *Graph) costShortcuts(progress *stage, m *metric) error {
	upper, upCost, downCost := g.upper, m.arcCosts[up], m.arcCosts[down]
	for v := range g.parent {
		first, end := g.firstArc[v], g.firstArc[v+1]
		for vx := first; vx < end; vx++ {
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
