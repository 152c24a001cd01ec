package geo

import (
	"context"
	"time"
)

// Store returns the index as a [Store]. Both views share the same points.
func (ix *Index[ID]) Store() Store[ID] { return AsStore[ID](ix) }

// A LocalIndex is a [Store] that does no I/O, and so takes no context, as
// [Index] and the quadtree's Tree are. Only the author of another index needs it.
type LocalIndex[ID comparable] interface {
	Set(id ID, p Point, at time.Time) error
	Remove(id ID, at time.Time) bool
	Get(id ID) (Position, bool)
	Search(dst []Hit[ID], q Query[ID]) ([]Hit[ID], error)
}

// AsStore returns ix as a [Store] whose methods do nothing once their context
// has ended.
func AsStore[ID comparable](ix LocalIndex[ID]) Store[ID] { return indexStore[ID]{ix} }

type indexStore[ID comparable] struct{ ix LocalIndex[ID] }

func (s indexStore[ID]) Set(ctx context.Context, id ID, p Point, at time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.ix.Set(id, p, at)
}

func (s indexStore[ID]) Remove(ctx context.Context, id ID, at time.Time) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	return s.ix.Remove(id, at), nil
}

func (s indexStore[ID]) Get(ctx context.Context, id ID) (Position, error) {
	if err := ctx.Err(); err != nil {
		return Position{}, err
	}
	pos, ok := s.ix.Get(id)
	if !ok {
		return Position{}, ErrNotFound
	}
	return pos, nil
}

func (s indexStore[ID]) Search(ctx context.Context, dst []Hit[ID], q Query[ID]) ([]Hit[ID], error) {
	if err := ctx.Err(); err != nil {
		return dst, err
	}
	if q.FilterBatch != nil {
		return s.searchInBatches(ctx, dst, q)
	}
	return s.ix.Search(dst, q)
}
