package nearest

import "slices"

// Most searches want about ten hits. So few are quicker to keep by insertion sort than in
// a heap, and they need no sort at the end. Insertion is quickest when the hits arrive
// nearest first.

// SmallK is the largest k for which a set is kept sorted.
const SmallK = 32

// addSorted is [Set.AddBatch] by insertion sort.
func (s *Set[H, ID, Point]) addSorted(batch []H, filter func(ID) bool) {
	s.hits = slices.Grow(s.hits, min(len(batch), s.k-s.Len()))
	own, k, radius := s.hits[s.start:], s.k, s.radius
	for _, hit := range batch {
		h := fields[ID, Point](hit)
		if h.Meters > radius || h.Meters == radius && len(own) == k || filter != nil && !filter(h.ID) {
			continue
		}
		own = own[:min(len(own)+1, k)]
		i := len(own) - 1
		for ; i > 0 && fields[ID, Point](own[i-1]).Meters > h.Meters; i-- {
			own[i] = own[i-1]
		}
		own[i] = H(h)
		if len(own) == k {
			radius = fields[ID, Point](own[k-1]).Meters
		}
	}
	s.hits, s.radius = s.hits[:s.start+len(own)], radius
}
