package quadtree

import (
	"math"

	"github.com/gathuni/gathuni/internal/nearest"
)

// A search that starts with a wide circle measures many points that nearer ones soon
// displace. So a search for a few points first tries a small circle, sized by the density
// of the leaf under its centre. If that holds k points, they are the k nearest. If not,
// the guess has only cost time.
//
// For example, a leaf of 500 by 500 m holds 125 points, or one in 2,000 m². To find 10, the
// search aims for 15, which need 30,000 m²: a circle of 98 m. It tries that, then 147 m,
// and then the radius that the caller gave.

// runWithGuesses is search.run, with small circles tried first.
func (s *search[ID]) runWithGuesses(centerLeaf *node[ID], meters float64) bool {
	k := s.best.K()
	count := int(centerLeaf.size.Load())
	if k <= nearest.SmallK && count > 0 {
		s.guessed = true
		guess := s.radiusHolding(k+k/4+3, count, centerLeaf.cell())
		for _, radius := range [...]float64{guess, 1.5 * guess} {
			if !s.run(centerLeaf, min(radius, meters)) {
				return false
			}
			if s.best.Full() || radius >= meters {
				return true
			}
		}
	}
	s.guessed = false
	return s.run(centerLeaf, meters)
}

// radiusHolding returns the radius in metres that should hold want points, if they are as
// dense around the centre as count points are in the cell.
func (s *search[ID]) radiusHolding(want, count int, cl cell) float64 {
	height := float64(cl.side()) * metersPerStep
	width := height * s.circle.cosLat
	return math.Sqrt(height * width * (float64(want) / (math.Pi * float64(count))))
}
