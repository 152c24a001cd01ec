// Package geosearch finds the k nearest ids in a remote index, such as Redis GEO, which can
// only list what is in a circle and takes longer the more that is.
//
// It is an expanding ring search: it reads a small circle, and widens it until it holds k
// hits. What the index lists may be out of date, so each candidate is verified before it
// counts. This file has the search, filter.go applies a batch filter, and radius.go
// chooses the first circle.
package geosearch

import (
	"cmp"
	"context"
	"slices"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/batchfilter"
	"github.com/gathuni/gathuni/internal/nearest"
)

// MaxBatch is the most candidates in one call of [Source.Verify].
const MaxBatch = 4096

// A Candidate is an entry of the index. Its id may since have moved, left or expired.
type Candidate struct {
	// Entry tells this entry from all others, even those of the same id.
	Entry string
	// Meters is the entry's distance from the centre of the search.
	Meters float64
}

// A Source is the index, as one search sees it.
type Source[ID comparable] interface {
	// Candidates returns every entry within radius of the centre, in any order, and
	// perhaps some beyond. The caller does not change the slice.
	Candidates(ctx context.Context, radius float64) ([]Candidate, error)
	// Nearest is Candidates for the first circle, and also returns its radius. That is the
	// first of radii, or a later one if the source can widen the circle to hold k entries
	// without another round trip.
	Nearest(ctx context.Context, radii []float64, k int) ([]Candidate, float64, error)
	// IDOf returns the id of a candidate. It does no I/O.
	IDOf(c Candidate) (ID, error)
	// Verify returns the true positions of the candidates' ids, as hits. It leaves out
	// the ids that have none.
	Verify(ctx context.Context, batch []Candidate) ([]geo.Hit[ID], error)
}

// A Searcher runs searches, and learns from each where the next should start. Its zero
// value is ready to use, and it is safe for concurrent use.
type Searcher[ID comparable] struct{ radii radiusCache }

// Search returns the answer to a valid query, nearest first.
func (sr *Searcher[ID]) Search(ctx context.Context, src Source[ID], q geo.Query[ID]) ([]geo.Hit[ID], error) {
	usualHits := min(q.K, nearest.SmallK)
	s := search[ID]{
		source:  src,
		filter:  q.Filter,
		best:    nearest.New(make([]geo.Hit[ID], 0, usualHits), q.K, q.Meters),
		handled: make(map[string]bool, usualHits),
		added:   make(map[ID]bool, usualHits),
	}
	if q.FilterBatch != nil {
		s.batchFilter = batchfilter.New(q.FilterBatch, q.K, geo.ErrInvalid)
	}
	area := areaOf(q.Center, q.Filter != nil || q.FilterBatch != nil)
	maxRadius := min(q.Meters, 4*geo.EarthRadius) // no distance is over π radii
	all, radius, err := src.Nearest(ctx, firstRadii(sr.radii.firstRadius(area, q.K), maxRadius), q.K)
	for ; err == nil; all, err = src.Candidates(ctx, radius) {
		candidates := s.unhandled(all, radius)
		// Verifying is a round trip, so it waits until there may be enough hits.
		found := s.best.Len() + len(candidates)
		if found >= q.K || radius == maxRadius {
			if err := s.handle(ctx, candidates); err != nil {
				return nil, err
			}
			found = s.best.Len()
		}

		// If the Kth hit is inside the circle, nothing outside it can be nearer.
		if s.best.Full() && s.best.Radius() <= radius {
			sr.radii.learn(area, q.K, s.best.Radius())
			return s.best.Sorted(), nil
		}
		if radius == maxRadius {
			return s.best.Sorted(), nil
		}
		growth := 2.0
		if 4*found < q.K { // twice the radius has four times the area, which would not be enough
			growth = 4
		}
		radius = min(growth*radius, maxRadius)
	}
	return nil, err
}

// firstRadii returns the radii that a source may try at once.
func firstRadii(first, maxRadius float64) []float64 {
	return slices.Compact([]float64{min(first, maxRadius), min(2*first, maxRadius), min(4*first, maxRadius)})
}

// A search is the state of one query.
type search[ID comparable] struct {
	source      Source[ID]
	filter      func(ID) bool
	batchFilter *batchfilter.Filter[ID] // nil if the query has none
	best        nearest.Set[geo.Hit[ID], ID, geo.Point]
	handled     map[string]bool // the entries that have been verified or filtered out
	added       map[ID]bool     // the ids that have been added to best
}

// unhandled returns the candidates within radius that a smaller circle has not handled.
func (s *search[ID]) unhandled(all []Candidate, radius float64) []Candidate {
	candidates := make([]Candidate, 0, len(all))
	for _, c := range all {
		if c.Meters <= radius && !s.handled[c.Entry] {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// handle filters and verifies candidates, nearest first, until the rest are too far to matter.
func (s *search[ID]) handle(ctx context.Context, candidates []Candidate) error {
	slices.SortFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.Meters, b.Meters) })
	if s.batchFilter != nil {
		return s.filterThenVerify(ctx, candidates)
	}
	return s.verify(ctx, candidates)
}

// verify turns sorted candidates into hits, until the rest are too far to matter.
// Its batches double in size, so that a crowd of expired ids costs few round trips.
func (s *search[ID]) verify(ctx context.Context, candidates []Candidate) error {
	batchSize := min(max(s.best.K()-s.best.Len(), 1), MaxBatch)
	for {
		batch, rest, err := s.nextBatch(candidates, batchSize)
		if err != nil || len(batch) == 0 {
			return err
		}
		hits, err := s.source.Verify(ctx, batch)
		if err != nil {
			return err
		}
		for _, hit := range hits {
			if s.best.Accepts(hit.Meters) && !s.added[hit.ID] {
				s.added[hit.ID] = true
				s.best.Add(hit)
			}
		}
		candidates = rest
		batchSize = min(2*batchSize, MaxBatch)
	}
}

// nextBatch takes up to size of the sorted candidates that are near enough and pass the
// filter. It also returns the candidates that it did not come to.
func (s *search[ID]) nextBatch(candidates []Candidate, size int) (batch, rest []Candidate, err error) {
	batch = make([]Candidate, 0, min(size, len(candidates)))
	for i, c := range candidates {
		if len(batch) == size || !s.best.Accepts(c.Meters) {
			return batch, candidates[i:], nil
		}
		s.handled[c.Entry] = true
		if s.filter != nil {
			id, err := s.source.IDOf(c)
			if err != nil {
				return nil, nil, err
			}
			if !s.filter(id) {
				continue
			}
		}
		batch = append(batch, c)
	}
	return batch, nil, nil
}
