package geosearch

import "context"

// filterThenVerify is verify for a query with a batch filter. An entry names its id, so the
// filter can come first, and only the candidates that it keeps cost a read of the index.
func (s *search[ID]) filterThenVerify(ctx context.Context, candidates []Candidate) error {
	for {
		batch, rest, err := s.nextBatch(candidates, s.batchFilter.BatchSize())
		if err != nil || len(batch) == 0 {
			return err
		}
		kept, err := s.keep(ctx, batch)
		if err != nil {
			return err
		}
		if err := s.verify(ctx, kept); err != nil {
			return err
		}
		candidates = rest
	}
}

// keep returns the candidates that the batch filter keeps. They must fit in one call.
func (s *search[ID]) keep(ctx context.Context, batch []Candidate) ([]Candidate, error) {
	ids := make([]ID, len(batch))
	for i, c := range batch {
		id, err := s.source.IDOf(c)
		if err != nil {
			return nil, err
		}
		ids[i] = id
	}
	if _, err := s.batchFilter.Ask(ctx, ids); err != nil {
		return nil, err
	}
	var kept []Candidate
	for i, c := range batch {
		if s.batchFilter.Keeps(ids[i]) {
			kept = append(kept, c)
		}
	}
	return kept, nil
}
