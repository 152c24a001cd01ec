// Package batchfilter calls a search's batch filter, so that it behaves the same on every
// geo store: it is asked about each id once, in batches that start small and grow.
package batchfilter

import (
	"context"
	"fmt"
)

const (
	// MaxBatch is the most ids in one call.
	MaxBatch = 4096
	// minBatch is the size of a first batch. A call may be a round trip, which costs
	// about the same for one id as for a few dozen.
	minBatch = 32
	// growth is how many times larger each batch may be than the one before.
	growth = 4
)

// A Func reports, in the order given, whether to keep each id.
type Func[ID comparable] = func(ctx context.Context, ids []ID) ([]bool, error)

// A Filter holds the answers that one search has had.
type Filter[ID comparable] struct {
	ask        Func[ID]
	errInvalid error
	keeps      map[ID]bool
	batchSize  int
}

// New returns the filter of a search for k hits. An answer of the wrong length gives an
// error that wraps errInvalid.
func New[ID comparable](ask Func[ID], k int, errInvalid error) *Filter[ID] {
	firstSize := max(2*min(k, MaxBatch/2), minBatch)
	return &Filter[ID]{ask: ask, errInvalid: errInvalid, keeps: map[ID]bool{}, batchSize: firstSize}
}

// BatchSize returns the most ids that the next call will hold.
func (f *Filter[ID]) BatchSize() int { return f.batchSize }

// Keeps reports whether id has been asked about and kept.
func (f *Filter[ID]) Keeps(id ID) bool { return f.keeps[id] }

// Ask makes at most one call, about the first of ids that are new. It returns n such
// that all of ids[:n] now have an answer, which is at least 1 unless ids is empty.
func (f *Filter[ID]) Ask(ctx context.Context, ids []ID) (n int, err error) {
	var batch []ID
	for n < len(ids) && len(batch) < f.batchSize {
		id := ids[n]
		n++
		if _, seen := f.keeps[id]; !seen {
			f.keeps[id] = false // so that a repeat in ids is not asked about twice
			batch = append(batch, id)
		}
	}
	if len(batch) == 0 {
		return n, nil
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	answers, err := f.ask(ctx, batch)
	if err != nil {
		return 0, err
	}
	if len(answers) != len(batch) {
		return 0, fmt.Errorf("%w: Query.FilterBatch gave %d answers for %d ids", f.errInvalid, len(answers), len(batch))
	}
	for i, id := range batch {
		f.keeps[id] = answers[i]
	}
	f.batchSize = min(growth*f.batchSize, MaxBatch)
	return n, nil
}
