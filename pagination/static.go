package pagination

import (
	"context"
	"errors"
	"fmt"
)

// Queries reads a list with fixed SQL statements, such as those that sqlc turns into
// methods. Each function returns up to limit rows. A list that is only read forward
// needs no Last or Before.
type Queries[T, K any] struct {
	// First reads from the beginning of the list.
	First func(ctx context.Context, limit int) ([]T, error)
	// After reads the rows after key, without key's own.
	After func(ctx context.Context, key K, limit int) ([]T, error)
	// Last reads from the end of the list, in reverse order.
	Last func(ctx context.Context, limit int) ([]T, error)
	// Before reads the rows before key, without key's own, in reverse order.
	Before func(ctx context.Context, key K, limit int) ([]T, error)
}

// Static returns a [Fetch] that runs q. A seek that needs a function that q lacks
// fails with an error that wraps both [ErrCursor] and [errors.ErrUnsupported].
func (p *Pager[T, K]) Static(q Queries[T, K]) Fetch[T, K] {
	return func(ctx context.Context, s Seek[K]) ([]T, error) {
		key := s.Key
		if key != nil && s.Inclusive {
			if !q.reads(s.Backward) {
				return nil, errDirection
			}
			// The rows from a key on are the rows after the one before it. This spares
			// the caller two more statements that differ only by an equals sign.
			neighbours, err := q.run(ctx, key, !s.Backward, 1)
			if err != nil {
				return nil, err
			}
			key = nil
			if len(neighbours) > 0 {
				key = new(p.key(neighbours[0]))
			}
		}
		return q.run(ctx, key, s.Backward, s.Limit)
	}
}

var errDirection = fmt.Errorf("%w: the list has no queries for that direction: %w", ErrCursor, errors.ErrUnsupported)

func (q Queries[T, K]) reads(backward bool) bool {
	if backward {
		return q.Last != nil && q.Before != nil
	}
	return q.First != nil && q.After != nil
}

func (q Queries[T, K]) run(ctx context.Context, key *K, backward bool, limit int) ([]T, error) {
	switch {
	case !q.reads(backward):
		return nil, errDirection
	case backward && key == nil:
		return q.Last(ctx, limit)
	case backward:
		return q.Before(ctx, *key, limit)
	case key == nil:
		return q.First(ctx, limit)
	default:
		return q.After(ctx, *key, limit)
	}
}
