package counter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A KeyCount is a key and its count over some minutes.
type KeyCount struct {
	Key   string `json:"key"`
	Count int64  `json:"count"`
}

// Top returns the k keys with the highest counts from from up to but not including to,
// highest first. Equal counts are in the byte order of their keys, and keys that count
// zero are left out. The range is widened to whole minutes, and k is 1 to [MaxBatch].
//
// It reads every bucket in the range and no other. For a trending list that many
// readers share, call it on a timer and keep the result.
func (b *Buckets) Top(ctx context.Context, from, to time.Time, k int) ([]KeyCount, error) {
	first, end, err := minutesOf(from, to)
	if err != nil {
		return nil, err
	}
	if err := ValidateTop(first, end, k); err != nil {
		return nil, err
	}
	top, err := b.store.Top(ctx, first, end, k)
	if err != nil {
		return nil, fmt.Errorf("counter: read top keys: %w", err)
	}
	return top, nil
}

// Top implements [BucketStore].
func (s *MemoryBucketStore) Top(ctx context.Context, from, to Minute, k int) ([]KeyCount, error) {
	if err := cmp.Or(ValidateTop(from, to, k), ctx.Err()); err != nil {
		return nil, err
	}
	sums := map[string]int64{}
	s.mu.RLock()
	s.byMinute.AscendRange(Bucket{Minute: from}, Bucket{Minute: to}, func(entry Bucket) bool {
		bucket, _ := s.buckets.Get(entry)
		sums[bucket.Key] = saturatingAdd(sums[bucket.Key], bucket.Count)
		return true
	})
	s.mu.RUnlock()

	var all []KeyCount
	for key, sum := range sums {
		if sum > 0 {
			all = append(all, KeyCount{Key: key, Count: sum})
		}
	}
	slices.SortFunc(all, func(a, b KeyCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Key, b.Key))
	})
	return slices.Clone(all[:min(k, len(all))]), nil
}
