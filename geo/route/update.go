package route

import (
	"container/heap"
	"context"
	"math"
)

// This file is partial customization: it gives the same result as customize, but visits only
// the arcs that a change reaches.
//
// For example, a lane gets slower. The arc of its link is costed again. That arc is one side
// of some triangles, and the third side of each is costed again if it went through the lane.
// Few best routes use a lane, so this soon stops. If the lane gets faster instead, a third
// side that gains by it takes the new cost, and need not look at its other triangles.

// An arcState is a set of flags that say why an arc is queued.
type arcState uint8

const (
	arcChanged arcState = 1 << iota // its cost or length is new, and upper arcs must hear of it
	arcInDoubt                      // its best way may be a different one now
)

// An updater holds the arcs of one metric that are waiting to be brought up to date.
type updater struct {
	*metric
	queue arcQueue
}

func (u *updater) mark(arc int32, why arcState) {
	if u.arcStates[arc] == 0 {
		heap.Push(&u.queue, arc)
	}
	u.arcStates[arc] |= why
}

// update brings m in line with new speeds on some links.
func (g *Graph) update(ctx context.Context, speeds [][2]float64, m *metric, touched []directedLink) error {
	var changed []directedLink
	for _, d := range touched {
		cost := g.linkCost(speeds, m, d)
		if cost != m.linkCosts[d] {
			m.linkCosts[d] = cost
			changed = append(changed, d)
		}
	}
	// A large change reaches most of the upper arcs, and one pass over all is then faster.
	if len(changed) > 16+len(g.links)/100 {
		return g.customize(&stage{ctx: ctx}, m)
	}

	u := updater{metric: m}
	for _, d := range changed {
		for _, e := range g.edgesOf(d) {
			if e.arc != none {
				u.mark(e.arc, arcInDoubt)
			}
		}
	}
	// Arcs are numbered by their lower vertex, so each comes after all that it is made of.
	for u.queue.Len() > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		arc := heap.Pop(&u.queue).(int32)
		why := m.arcStates[arc]
		m.arcStates[arc] = 0
		before := m.totals(arc)
		if why&arcInDoubt != 0 {
			g.costAgain(m, arc)
		}
		g.measureArc(m, arc)
		if why&arcChanged != 0 || m.totals(arc) != before {
			g.passUp(&u, arc)
		}
	}
	return nil
}

// costAgain costs an arc from its edges and all its lower triangles.
func (g *Graph) costAgain(m *metric, arc int32) {
	m.arcCosts[up][arc] = math.Inf(1)
	m.arcCosts[down][arc] = math.Inf(1)
	for _, i := range g.edgesOfArc.of(arc) {
		m.improveByEdge(g.edges[i])
	}
	// The arcs that come up to x and to y are each sorted by their lower vertex.
	toX, toY := g.arcsFromBelow.of(g.lower[arc]), g.arcsFromBelow.of(g.upper[arc])
	for len(toX) > 0 && len(toY) > 0 {
		vx, vy := toX[0], toY[0]
		belowX, belowY := g.lower[vx], g.lower[vy]
		if belowX == belowY {
			m.improve(up, arc, m.arcCosts[down][vx]+m.arcCosts[up][vy], expansion{downArc: vx, upArc: vy})
			m.improve(down, arc, m.arcCosts[down][vy]+m.arcCosts[up][vx], expansion{downArc: vy, upArc: vx})
		}
		if belowX <= belowY {
			toX = toX[1:]
		}
		if belowY <= belowX {
			toY = toY[1:]
		}
	}
}

// passUp offers the new cost of an arc to the third side of each of its upper triangles.
func (g *Graph) passUp(u *updater, arc int32) {
	v := g.lower[arc]
	for other := g.firstArc[v]; other < g.firstArc[v+1]; other++ {
		if other == arc {
			continue
		}
		vx, vy := min(arc, other), max(arc, other)
		// x has an arc to every neighbour of v between x and y, so the one to y comes after those.
		xy := g.firstArc[g.upper[vx]] + (vy - vx - 1)
		for g.upper[xy] != g.upper[vy] {
			xy++
		}
		u.offer(up, xy, expansion{downArc: vx, upArc: vy})
		u.offer(down, xy, expansion{downArc: vy, upArc: vx})
	}
}

// offer tells one direction of an arc that one way along it may have changed.
func (u *updater) offer(dir int, arc int32, way expansion) {
	cost := u.arcCosts[down][way.downArc] + u.arcCosts[up][way.upArc]
	current := u.arcCosts[dir][arc]
	isBest := u.expansions[dir][arc] == way
	switch {
	case cost < current:
		u.improve(dir, arc, cost, way)
		u.mark(arc, arcChanged)
	case math.IsInf(current, 1):
	case cost > current && isBest, cost == current && !isBest: // a tie must go as in customize
		u.mark(arc, arcInDoubt)
	case isBest && u.inSeconds && u.arcMeters[dir][arc] != u.shortcutMeters(way):
		u.mark(arc, arcChanged)
	}
}

// totals returns all that upper arcs take from an arc.
func (m *metric) totals(arc int32) [4]float64 {
	totals := [4]float64{m.arcCosts[up][arc], m.arcCosts[down][arc]}
	if m.inSeconds {
		totals[2], totals[3] = m.arcMeters[up][arc], m.arcMeters[down][arc]
	}
	return totals
}

// An arcQueue is a heap of arcs, the lowest number first.
type arcQueue []int32

func (q *arcQueue) Len() int           { return len(*q) }
func (q *arcQueue) Less(i, j int) bool { return (*q)[i] < (*q)[j] }
func (q *arcQueue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *arcQueue) Push(arc any)       { *q = append(*q, arc.(int32)) }

func (q *arcQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
