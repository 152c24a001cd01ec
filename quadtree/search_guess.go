package quadtree

import (
	"math"

	"github.com/gathuni/gathuni/internal/nearest"
)

// A search that starts with a wide circle measures many points that nearer ones soon
// displace. So it first tries a small circle, sized by the density of the leaf under its
// centre. If that holds k points, they are the k nearest. If not, the guess has only cost
// time, and the hits that it did find correct the next one.
//
// For example, a leaf of 400 by 400 m holds 80 points, or one in 2,000 m². To find 10, the
// search aims for 15, which need 30,000 m²: a circle of 98 m. If a filter keeps only 4 of
// them, it tries three times that area. After three guesses it takes the caller's radius.

const maxGuesses = 3

// runWithGuesses is search.run, with small circles tried first.
func (s *search[ID]) runWithGuesses(centerLeaf *node[ID], meters float64) bool {
	count := centerLeaf.size.Load()
	s.guessed = count > 0 && s.best.K() != nearest.All
	want := 1.25*float64(s.best.K()) + 2.5
	height := float64(centerLeaf.cell().side()) * metersPerStep
	area := height * height * s.circle.cosLat * (want / float64(count))
	for guesses := 0; s.guessed && guesses < maxGuesses; guesses++ {
		radius := min(math.Sqrt(area*(1/math.Pi)), meters)
		if !s.run(centerLeaf, radius) {
			return false
		}
		if s.best.Full() || radius == meters {
			return true
		}
		area *= want / float64(s.best.Len()+1)
	}
	s.guessed = false
	return s.run(centerLeaf, meters)
}
