package storetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/counter"
)

// BucketStore checks a [counter.BucketStore].
func BucketStore(t *testing.T, open func(t *testing.T) counter.BucketStore) {
	at := func(second int) time.Time { return time.Unix(1_700_000_000+int64(second), 0) }
	batch := func(id string, second int, buckets ...counter.Bucket) counter.BucketBatch {
		return counter.BucketBatch{ID: id, Made: at(second).Add(time.Second / 2), Buckets: buckets}
	}
	add := func(key string, minute counter.Minute, n int64) counter.Bucket {
		return counter.Bucket{Key: key, Minute: minute, Count: n}
	}
	t.Run("BadArguments", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		apply := func(id string, bad counter.Bucket) error {
			buckets := []counter.Bucket{{Key: "k", Count: 1}, bad}
			return s.Apply(ctx, counter.BucketBatch{ID: id, Made: time.Now(), Buckets: buckets})
		}
		for _, key := range badCounterKeys {
			require.ErrorIs(t, apply("id", counter.Bucket{Key: key}), counter.ErrInvalid)
			require.ErrorIs(t, apply(key, counter.Bucket{Key: "k"}), counter.ErrInvalid)
			call(s.Sums(ctx, key, 0, 1, 1)).fails(t, counter.ErrInvalid)
		}
		require.ErrorIs(t, apply("id", counter.Bucket{Key: "k", Count: -1}), counter.ErrInvalid)
		call(s.Sums(ctx, "k", -1, 1, 1)).fails(t, counter.ErrInvalid)
		call(s.Sums(ctx, "k", 1, 1, 1)).fails(t, counter.ErrInvalid)
		call(s.Sums(ctx, "k", 0, 1, 0)).fails(t, counter.ErrInvalid)
		call(s.Sums(ctx, "k", 0, counter.MaxPoints+1, 1)).fails(t, counter.ErrInvalid)
		refusesBadKeys(t, func(keys []string) error { return call(s.Totals(ctx, keys)).err })
		call(s.Totals(ctx, []string{"k"})).is(t, []int64{0})
	})
	t.Run("SumsByStep", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		b := batch("x", 0, add("a", 14, 8), add("a", 9, 1), add("a", 10, 2), add("b", 10, 7), add("a", 10, 2), add("a", 11, 1), add("a", 15, 16))
		require.NoError(t, s.Apply(ctx, b))
		require.Equal(t, add("a", 14, 8), b.Buckets[0])
		require.NoError(t, s.Apply(ctx, b))
		require.NoError(t, s.Apply(ctx, batch("empty", 0)))
		require.ErrorIs(t, s.Apply(endedContext(t), batch("y", 0, b.Buckets...)), context.Canceled)
		call(s.Totals(ctx, []string{"b", "none", "a", "b"})).is(t, []int64{7, 0, 30, 7})
		call(s.Sums(ctx, "a", 10, 15, 1)).is(t, []int64{4, 1, 0, 0, 8})
		call(s.Sums(ctx, "a", 10, 15, 2)).is(t, []int64{5, 0, 8})
		call(s.Sums(ctx, "a", 0, 1<<32, 1<<33)).is(t, []int64{30})
		call(s.Sums(ctx, "none", 10, 12, 1)).is(t, []int64{0, 0})
	})
	t.Run("TopAgreesWithAScan", func(t *testing.T) {
		s, ctx, r := open(t), t.Context(), rand.New(rand.NewPCG(1, 2))
		var all []counter.Bucket
		for range 200 {
			key := awkwardKeys[r.IntN(len(awkwardKeys))]
			all = append(all, add(key, counter.Minute(r.IntN(30)), r.Int64N(3)*math.MaxUint32))
		}
		require.NoError(t, s.Apply(ctx, batch("x", 0, all[:100]...)))
		require.NoError(t, s.Apply(ctx, batch("y", 0, all[100:]...)))
		const pruned = 4
		require.NoError(t, s.PruneMinutes(ctx, pruned))
		for range 60 {
			from := counter.Minute(r.IntN(32))
			to, k := from+counter.Minute(r.IntN(12)), 1+r.IntN(len(awkwardKeys))
			want := slowTop(all, max(from, pruned), to, k)
			require.Equal(t, want, append([]counter.KeyCount{}, call(s.Top(ctx, from, to, k)).ok(t)...))
		}
		call(s.Top(ctx, -1, 1, 1)).fails(t, counter.ErrInvalid)
		call(s.Top(ctx, 2, 1, 1)).fails(t, counter.ErrInvalid)
		call(s.Top(ctx, 0, 1, 0)).fails(t, counter.ErrInvalid)
		call(s.Top(ctx, 0, 1, counter.MaxBatch+1)).fails(t, counter.ErrInvalid)
		call(s.Top(endedContext(t), 0, 1, 1)).fails(t, context.Canceled)
	})
	t.Run("PruneMinutesKeepsTotals", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		b := batch("x", 0, add("a", 9, 1), add("a", 10, 2), add("b", 0, 4), add("b", 11, 8))
		require.NoError(t, s.Apply(ctx, b))
		require.NoError(t, s.PruneMinutes(ctx, 10))
		require.NoError(t, s.Apply(ctx, b))
		call(s.Sums(ctx, "a", 9, 11, 1)).is(t, []int64{0, 2})
		call(s.Sums(ctx, "b", 0, 20, 10)).is(t, []int64{0, 8})
		call(s.Totals(ctx, []string{"a", "b"})).is(t, []int64{3, 12})
		require.ErrorIs(t, s.PruneMinutes(endedContext(t), 10), context.Canceled)
	})
	t.Run("SumsAreExactAndNeverWrap", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		require.NoError(t, s.Apply(ctx, batch("x", 0, add("a", 1, pastFloat), add("a", 2, pastFloat), add("a", 3, pastFloat), add("a", 3, pastFloat))))
		call(s.Sums(ctx, "a", 1, 4, 2)).is(t, []int64{math.MaxInt64, math.MaxInt64})
		require.NoError(t, s.Apply(ctx, batch("y", 0, add("a", 2, pastFloat))))
		call(s.Sums(ctx, "a", 1, 3, 1)).is(t, []int64{pastFloat, math.MaxInt64})
		call(s.Totals(ctx, []string{"a"})).is(t, []int64{math.MaxInt64})
		call(s.Top(ctx, 1, 2, 1)).is(t, []counter.KeyCount{{Key: "a", Count: pastFloat}})
		call(s.Top(ctx, 1, 4, 1)).is(t, []counter.KeyCount{{Key: "a", Count: math.MaxInt64}})
	})
	t.Run("AForgottenBatchIsRefused", func(t *testing.T) {
		s, ctx, one := open(t), t.Context(), add("a", 1, 1)
		require.NoError(t, s.Prune(ctx, at(100)), "with nothing to forget")
		require.NoError(t, s.Apply(ctx, batch("old", 10, one)))
		require.NoError(t, s.Apply(ctx, batch("kept", 20, one)))
		require.NoError(t, s.Prune(ctx, at(20).Add(time.Second-1)))
		require.NoError(t, s.Prune(ctx, at(0)))
		for range 2 {
			require.ErrorIs(t, s.Apply(ctx, batch("old", 10, one)), counter.ErrExpired)
			require.NoError(t, s.Apply(ctx, batch("kept", 20, one)))
			require.NoError(t, s.Apply(ctx, batch("late", 11, one)))
		}
		call(s.Totals(ctx, []string{"a"})).is(t, []int64{3})
	})
	t.Run("RacingDeliveriesCountOnce", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		eightWorkers(t, func(w int) (err error) {
			for i := 0; i < 10 && err == nil; i++ {
				b := batch(fmt.Sprint(w/2, i), 0)
				for j := range awkwardKeys {
					b.Buckets = append(b.Buckets, add(awkwardKeys[(j+w/2*4)%len(awkwardKeys)], 1, 1))
				}
				err = s.Apply(ctx, b)
			}
			return err
		})
		call(s.Totals(ctx, awkwardKeys)).is(t, slices.Repeat([]int64{40}, len(awkwardKeys)))
	})
	t.Run("PruningDuringRedeliveryDoublesNothing", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for round := range 15 {
			b := batch(fmt.Sprint(round), round, add("a", 1, 1))
			require.NoError(t, s.Apply(ctx, b))
			eightWorkers(t, func(w int) error {
				if w%4 == 0 {
					return s.Prune(ctx, at(round+1))
				}
				if err := s.Apply(ctx, b); !errors.Is(err, counter.ErrExpired) {
					return err
				}
				return nil
			})
		}
		call(s.Totals(ctx, []string{"a"})).is(t, []int64{15})
	})
}

// slowTop is the obvious twin of [counter.BucketStore.Top].
func slowTop(all []counter.Bucket, from, to counter.Minute, k int) []counter.KeyCount {
	top := []counter.KeyCount{}
	for _, key := range slices.Sorted(slices.Values(awkwardKeys)) {
		var sum int64
		for _, b := range all {
			if b.Key == key && from <= b.Minute && b.Minute < to {
				sum += b.Count
			}
		}
		if sum > 0 {
			top = append(top, counter.KeyCount{Key: key, Count: sum})
		}
	}
	slices.SortStableFunc(top, func(a, b counter.KeyCount) int { return cmp.Compare(b.Count, a.Count) })
	return top[:min(k, len(top))]
}
