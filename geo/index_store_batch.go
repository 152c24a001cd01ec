package geo

import (
	"context"

	"github.com/gathuni/gathuni/internal/batchfilter"
)

// searchInBatches answers a query that has a FilterBatch, which must not run under the
// index's lock. It fetches the nearest ids and then filters them. While too few are kept,
// it fetches four times as many, so all its fetches cost little more than the last.
//
// The hits all come from the last fetch, so they show the index at one moment.
func (s indexStore[ID]) searchInBatches(ctx context.Context, dst []Hit[ID], q Query[ID]) ([]Hit[ID], error) {
	if err := q.Validate(); err != nil {
		return dst, err
	}
	filter := batchfilter.New(q.FilterBatch, q.K, ErrInvalid)
	fetch := Query[ID]{Center: q.Center, Meters: q.Meters, K: max(q.K, filter.BatchSize()), Filter: q.Filter}
	for {
		fetched, err := s.Search(ctx, nil, fetch)
		if err != nil {
			return dst, err
		}
		kept, err := firstKept(ctx, filter, fetched, q.K)
		if err != nil {
			return dst, err
		}
		if len(kept) == q.K || len(fetched) < fetch.K {
			return append(dst, kept...), nil
		}
		fetch.K *= 4
	}
}

// firstKept returns the first k hits that the filter keeps, or as many as there are.
func firstKept[ID comparable](ctx context.Context, filter *batchfilter.Filter[ID], hits []Hit[ID], k int) ([]Hit[ID], error) {
	ids := make([]ID, len(hits))
	for i, hit := range hits {
		ids[i] = hit.ID
	}
	var kept []Hit[ID]
	for len(hits) > 0 && len(kept) < k {
		n, err := filter.Ask(ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, hit := range hits[:n] {
			if len(kept) < k && filter.Keeps(hit.ID) {
				kept = append(kept, hit)
			}
		}
		hits = hits[n:]
		ids = ids[n:]
	}
	return kept, nil
}
