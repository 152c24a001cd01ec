package nearest

import "math"

// Most searches want about ten hits. So few are quicker to keep by insertion sort than in
// a heap, and they need no sort at the end. Insertion is quickest when the hits arrive
// nearest first, so AddBatch ranks a batch before it adds it.

// SmallK is the largest k for which a set is kept sorted, and the largest batch.
const SmallK = 32

// addSorted is [Set.Add] by one step of insertion sort.
func (s *Set[H, ID, Point]) addSorted(h H) {
	if !s.Full() {
		s.hits = append(s.hits, h)
	}
	own := s.hits[s.start:]
	i := len(own) - 1
	for i > 0 && meters(own[i-1]) > meters(h) {
		own[i] = own[i-1]
		i--
	}
	own[i] = h
	if len(own) == s.k {
		s.radius = meters(own[len(own)-1])
	}
}

// AddBatch adds those of up to [SmallK] hits that the set accepts and that pass the filter,
// which may be nil. The filter is asked only about hits that are near enough.
func (s *Set[H, ID, Point]) AddBatch(batch []H, filter func(ID) bool) {
	if s.k == All && filter == nil { // the order makes no difference
		hits, radius := s.hits, s.radius
		for _, h := range batch {
			if meters(h) <= radius {
				hits = append(hits, h)
			}
		}
		s.hits = hits
		return
	}
	var keys [SmallK]uint64
	for i := range batch {
		keys[i] = sortKey(fields[ID, Point](batch[i]).Meters, i)
	}
	var order [SmallK]uint8
	rankSort(&order, &keys, len(batch))
	for _, i := range order[:len(batch)] {
		h := fields[ID, Point](batch[i])
		switch {
		case !s.Accepts(h.Meters) || filter != nil && !filter(h.ID):
			continue
		case s.k <= SmallK:
			s.addSorted(batch[i])
		default:
			s.addToHeap(batch[i])
		}
	}
}

// sortKey returns an integer that orders the hit at index i of a batch by distance.
// Floats that are not negative are ordered as their bits are. The index replaces the last
// five bits, so no two keys are equal; addSorted corrects the rare order that this changes.
func sortKey(meters float64, i int) uint64 {
	return math.Float64bits(meters)/SmallK*SmallK + uint64(i)
}

// rankSort fills order with the indexes of the first n keys, smallest key first. The
// other keys must be zero.
//
// It counts, for each key, the keys that are greater. For the keys 70, 20 and 50 the
// counts are 0, 2 and 1. Those are their places from the end, so the order is 1, 2, 0.
// That takes n² comparisons, but no branch depends on them, whereas a usual sort makes the
// processor mispredict about one branch for each key.
func rankSort(order *[SmallK]uint8, keys *[SmallK]uint64, n int) {
	for i, key := range keys[:n] {
		var greater uint64
		// Four keys at a time. The zeros past the last key are never greater.
		for j := 0; j < n && j <= SmallK-4; j += 4 {
			greater += less(key, keys[j]) + less(key, keys[j+1]) + less(key, keys[j+2]) + less(key, keys[j+3])
		}
		order[n-1-int(greater)] = uint8(i)
	}
}

// less returns 1 if a < b and 0 if not, for numbers below 2⁶³. It is the sign bit of a - b.
func less(a, b uint64) uint64 { return (a - b) >> 63 }
