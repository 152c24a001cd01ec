package counter

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/btree"
)

// MemoryBucketStore is a [BucketStore] that forgets everything when the process ends.
type MemoryBucketStore struct {
	mu       sync.RWMutex
	buckets  *btree.BTreeG[Bucket] // by key, then minute
	byMinute *btree.BTreeG[Bucket] // an index of buckets by minute, then key; it has no counts
	totals   map[string]int64
	applied  map[string]int64 // the second in which each batch was made, by ID
	pruned   int64            // the latest such second that has been forgotten
}

// NewMemoryBucketStore returns an empty store.
func NewMemoryBucketStore() *MemoryBucketStore {
	keyFirst := func(a, b Bucket) bool { return a.Key < b.Key || a.Key == b.Key && a.Minute < b.Minute }
	minuteFirst := func(a, b Bucket) bool { return a.Minute < b.Minute || a.Minute == b.Minute && a.Key < b.Key }
	return &MemoryBucketStore{
		buckets:  btree.NewG(16, keyFirst),
		byMinute: btree.NewG(16, minuteFirst),
		totals:   map[string]int64{},
		applied:  map[string]int64{},
		pruned:   -1,
	}
}

// Apply implements [BucketStore].
func (s *MemoryBucketStore) Apply(ctx context.Context, batch BucketBatch) error {
	if err := cmp.Or(batch.Validate(), ctx.Err()); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.applied[batch.ID]; known {
		return nil
	}
	if batch.Made.Unix() <= s.pruned {
		return fmt.Errorf("%w: %q was made at %v", ErrExpired, batch.ID, batch.Made)
	}
	s.applied[strings.Clone(batch.ID)] = batch.Made.Unix()
	for _, b := range batch.Buckets {
		b.Key = strings.Clone(b.Key)
		s.totals[b.Key] = saturatingAdd(s.totals[b.Key], b.Count)
		old, found := s.buckets.Get(b)
		if !found {
			s.byMinute.ReplaceOrInsert(Bucket{Key: b.Key, Minute: b.Minute})
		}
		b.Count = saturatingAdd(old.Count, b.Count)
		s.buckets.ReplaceOrInsert(b)
	}
	return nil
}

// Totals implements [BucketStore].
func (s *MemoryBucketStore) Totals(ctx context.Context, keys []string) ([]int64, error) {
	return readEach(ctx, &s.mu, keys, func(key string) int64 { return s.totals[key] })
}

// Sums implements [BucketStore].
func (s *MemoryBucketStore) Sums(ctx context.Context, key string, from, to Minute, step int64) ([]int64, error) {
	if err := cmp.Or(ValidateSums(key, from, to, step), ctx.Err()); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	sums := make([]int64, steps(from, to, step))
	s.buckets.AscendRange(Bucket{Key: key, Minute: from}, Bucket{Key: key, Minute: to}, func(b Bucket) bool {
		i := int64(b.Minute-from) / step
		sums[i] = saturatingAdd(sums[i], b.Count)
		return true
	})
	return sums, nil
}

// Prune implements [BucketStore].
func (s *MemoryBucketStore) Prune(ctx context.Context, before time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, made := range s.applied {
		if made < before.Unix() {
			delete(s.applied, id)
			s.pruned = max(s.pruned, made)
		}
	}
	return nil
}
