package kgs

import (
	"context"
	"fmt"
	"slices"
)

// MaxRejected is how many keys in a row a Reject function may refuse before the call that
// needs a key fails. Those keys are spent, and the next call goes on after them.
const MaxRejected = 10_000

var errAllRejected = fmt.Errorf("%w: the Reject function refused %d in a row", ErrExhausted, MaxRejected)

// fetchAccepted takes bundles from the source until one has a key that is not rejected.
// It returns such keys, and the number of the others.
func (g *Generator) fetchAccepted(ctx context.Context) (keys []string, rejected int, err error) {
	size := g.size
	for rejected < MaxRejected {
		keys, err := g.source.Bundle(ctx, size)
		if err != nil {
			return nil, rejected, err
		}
		fetched := len(keys)
		if fetched == 0 {
			return nil, rejected, ErrExhausted
		}
		if g.reject != nil {
			keys = slices.DeleteFunc(keys, g.reject)
		}
		rejected += fetched - len(keys)
		if len(keys) > 0 {
			return keys, rejected, nil
		}
		// Doubling keeps the store calls few, even with bundles of one key.
		size = min(2*size, MaxRejected-rejected)
	}
	return nil, rejected, errAllRejected
}
