package counter

import (
	"context"
	"fmt"
	"time"
)

// PruneMinutes deletes every key's counts of the minutes that ended by the given time.
// Series then shows zero for them, and totals still include them.
func (b *Buckets) PruneMinutes(ctx context.Context, before time.Time) error {
	minute := MinuteOf(before)
	if err := minute.check(); err != nil {
		return err
	}
	if err := b.store.PruneMinutes(ctx, minute); err != nil {
		return fmt.Errorf("counter: prune minutes: %w", err)
	}
	return nil
}

// PruneMinutes implements [BucketStore].
func (s *MemoryBucketStore) PruneMinutes(ctx context.Context, before Minute) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		oldest, found := s.byMinute.Min()
		if !found || oldest.Minute >= before {
			return nil
		}
		s.byMinute.Delete(oldest)
		s.buckets.Delete(oldest)
	}
}
