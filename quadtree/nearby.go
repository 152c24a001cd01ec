package quadtree

import (
	"iter"
	"math"

	"github.com/gathuni/gathuni/geo"
)

// Nearby returns the ids within maxMeters of p, nearest first, for a caller who
// cannot say in advance how many it needs. Errors are those of [Tree.Nearest].
//
// It fetches in growing batches, so its time and memory follow the number of
// hits taken, and those tied with them. It holds no lock while the loop's body
// runs, which may therefore be slow or change the tree. No id comes twice, and
// every id that stays still comes in order. One that moves may be reported
// where it was when its batch was fetched, or after farther ones, or be
// missed if it comes into range after the last batch.
func (t *Tree[ID]) Nearby(p geo.Point, maxMeters float64) (iter.Seq[geo.Hit[ID]], error) {
	if err := validateCircle(p, maxMeters); err != nil {
		return nil, err
	}
	return func(yield func(geo.Hit[ID]) bool) { t.nearby(p, maxMeters, yield) }, nil
}

// nearby repeats a search for the nearest ids that it has not yielded yet, with a K four
// times larger each time.
func (t *Tree[ID]) nearby(p geo.Point, maxMeters float64, yield func(geo.Hit[ID]) bool) {
	const firstBatch = 16
	yielded := map[ID]bool{}
	q := geo.Query[ID]{Center: p, Meters: maxMeters, K: firstBatch, Filter: func(id ID) bool { return !yielded[id] }}
	batch := make([]geo.Hit[ID], 0, firstBatch)
	for {
		best := t.search(batch[:0], q, nil)
		batch = best.Sorted()
		// Hits that tie with the last of a full batch wait for the next batch, where
		// rounding might put others before them.
		yieldUpTo := math.Inf(1)
		if best.Full() {
			yieldUpTo = best.Radius()*(1-1e-7) - 1e-6
		}
		for _, hit := range batch {
			if hit.Meters > yieldUpTo {
				break
			}
			if !yield(hit) {
				return
			}
			yielded[hit.ID] = true
		}
		if !best.Full() {
			return
		}
		q.K = 4 * min(q.K, math.MaxInt/4)
	}
}
