package counter

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// flush seals the open epochs and moves them to the sink. It first moves any that an
// earlier flush left, which would block the seal. It goes on
// when some shards cannot be reached, so that they do not hold up the others.
func (c *Sharded) flush(ctx context.Context) error {
	left, leftErr := c.store.Sealed(ctx)
	if err := c.move(ctx, left); err != nil {
		return errors.Join(leftErr, err)
	}
	sealErr := c.store.Seal(ctx)
	sealed, sealedErr := c.store.Sealed(ctx)
	return errors.Join(cmp.Or(leftErr, sealErr, sealedErr), c.move(ctx, sealed))
}

// move drops each epoch only after it is merged, so that a failure loses nothing.
func (c *Sharded) move(ctx context.Context, sealed []Tally) error {
	for _, t := range sealed {
		if err := c.merge(ctx, t); err != nil {
			return err
		}
		if err := c.store.Drop(ctx, t.Epoch); err != nil {
			return err
		}
	}
	clear(c.merged)
	return nil
}

// merge sends a large epoch in batches, and resumes after the last one that got through.
func (c *Sharded) merge(ctx context.Context, t Tally) error {
	if len(t.Counts)+len(t.Subtracted) <= MaxBatch {
		return c.sink.Merge(ctx, t)
	}
	keys := t.keys()
	slices.Sort(keys)
	keys = slices.DeleteFunc(keys, func(key string) bool { return key <= c.merged[t.Epoch] })
	for part := range slices.Chunk(keys, MaxBatch) {
		if err := c.sink.Merge(ctx, t.pick(part)); err != nil {
			return err
		}
		c.merged[t.Epoch] = part[len(part)-1]
	}
	return nil
}
