package route

import (
	"math"

	"github.com/gathuni/gathuni/geo"
)

const maxCandidates = 3

// candidates are the places where a route may start or end for one point. Most points have
// just one, and a point with no road nearby has none.
type candidates struct {
	snaps [maxCandidates]Snap
	count int
}

func (c *candidates) all() []Snap { return c.snaps[:c.count] }

// snapCandidates returns the candidates of an origin (up) or a destination (down): the
// nearest road, the nearest that serves this end of a trip, and the nearest that serves both.
//
// The second matters at the edge of a map. There, one carriageway of an avenue only leads
// in and the other only leads out. A pickup on the one that leads out need only cross the
// avenue, though the nearest road that serves both ends may be hundreds of metres away.
func (g *Graph) snapCandidates(w *weights, p geo.Point, dir int) (c candidates) {
	thisEnd := canLeave
	if dir == down {
		thisEnd = canReach
	}
	for _, want := range [maxCandidates]uses{0, thisEnd, canLeave | canReach} {
		if c.count > 0 && g.usesOf(c.snaps[c.count-1])&want == want {
			continue
		}
		snap, ok := g.snapFor(w, p, want)
		if !ok {
			break
		}
		c.snaps[c.count] = snap
		c.count++
	}
	return c
}

// tryNearestFirst calls connects with pairs of candidates until it returns true, and reports
// whether it did. The first of each goes first, and then the pairs that are nearest in all.
func tryNearestFirst(from, to *candidates, connects func(i, j int) bool) bool {
	var tried [maxCandidates][maxCandidates]bool
	nextFrom, nextTo := 0, 0
	for range from.count * to.count {
		if connects(nextFrom, nextTo) {
			return true
		}
		tried[nextFrom][nextTo] = true
		least := math.Inf(1)
		for i, start := range from.all() {
			for j, finish := range to.all() {
				if !tried[i][j] && start.Meters+finish.Meters < least {
					least = start.Meters + finish.Meters
					nextFrom, nextTo = i, j
				}
			}
		}
	}
	return false
}
