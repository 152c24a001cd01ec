package storetest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/counter"
)

// CounterSink checks a [counter.Sink].
func CounterSink(t *testing.T, open func(t *testing.T) counter.Sink) {
	type counts = map[string]int64
	tally := func(source string, seq int64, c counts) counter.Tally {
		return counter.Tally{Epoch: counter.Epoch{Source: source, Seq: pastFloat + seq}, Counts: c}
	}
	t.Run("TakesOnlyWhatIsNew", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for i, step := range []struct {
			merge, latest counter.Tally
			a, b          int64
		}{
			{tally("s", 1, counts{"a": 5}), tally("s", 1, counts{"a": 5}), 5, 0},
			{tally("s", 1, counts{"a": 5}), tally("s", 1, counts{"a": 5}), 5, 0},
			{tally("s", 1, counts{"a": 3, "b": 2, "c": 9}), tally("s", 1, counts{"a": 5, "b": 2}), 5, 2},
			{tally("s", 1, counts{"a": 7}), tally("s", 1, counts{"a": 7, "b": 2}), 7, 2},
			{tally("S", 0, counts{"a": 1}), tally("s", 1, counts{"a": 7, "b": 2}), 8, 2},
			{tally("s", 2, counts{"a": 1, "b": 0}), tally("s", 2, counts{"a": 1}), 9, 2},
			{tally("s", 1, counts{"a": 99}), tally("s", 2, counts{"a": 1}), 9, 2},
			{tally("s", 3, nil), tally("s", 3, counts{}), 9, 2},
		} {
			require.NoError(t, s.Merge(ctx, step.merge))
			totals, latest, err := s.Read(ctx, []string{"b", "a", "none", "b"}, []string{"unknown", "s"})
			require.NoError(t, err)
			require.Equal(t, []int64{step.b, step.a, 0, step.b}, totals, "step %d", i)
			require.Len(t, latest, 1)
			require.Equal(t, step.latest.Epoch, latest[0].Epoch, "step %d", i)
			require.Equal(t, fmt.Sprint(step.latest.Counts), fmt.Sprint(latest[0].Counts), "step %d", i)
		}
	})
	t.Run("AFullBatchIsExactAndNeverWraps", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		keys, all, want := slices.Clone(awkwardKeys), counts{}, make([]int64, counter.MaxBatch)
		for len(keys) < len(want) {
			keys = append(keys, fmt.Sprint("key", len(keys)))
		}
		for i, key := range keys {
			all[key], want[i] = pastFloat+int64(i), pastFloat+int64(i)
		}
		require.NoError(t, s.Merge(ctx, tally("s", 1, all)))
		require.NoError(t, s.Merge(ctx, tally("r", 1, counts{keys[0]: pastFloat})))
		require.ErrorIs(t, s.Merge(endedContext(t), tally("q", 1, all)), context.Canceled)
		want[0] = math.MaxInt64
		totals, latest, err := s.Read(ctx, keys, nil)
		require.NoError(t, err)
		require.Equal(t, want, totals)
		require.Empty(t, latest)
	})
	t.Run("CopiesOfAnEpochAgreeWithTheirLargestSums", func(t *testing.T) {
		s, ctx, r := open(t), t.Context(), rand.New(rand.NewPCG(1, 2))
		var earlier int64 // the total of the finished epochs
		for seq := range int64(8) {
			var added, subtracted int64
			for range 5 {
				snapshot := tally("s", seq, counts{})
				if r.IntN(3) > 0 {
					snapshot.Counts["k"] = r.Int64N(10)
				}
				if r.IntN(3) > 0 {
					snapshot.Subtracted = counts{"k": r.Int64N(15)}
				}
				require.NoError(t, s.Merge(ctx, snapshot))
				added = max(added, snapshot.Counts["k"])
				subtracted = max(subtracted, snapshot.Subtracted["k"])

				totals, latest, err := s.Read(ctx, []string{"k"}, []string{"s"})
				call(totals, err).is(t, []int64{earlier + added - subtracted})
				require.Len(t, latest, 1)
				require.Equal(t, added, latest[0].Counts["k"])
				require.Equal(t, subtracted, latest[0].Subtracted["k"])
			}
			earlier += added - subtracted
		}
	})
	t.Run("SubtractionsNeverWrap", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for seq, want := range []int64{-pastFloat, math.MinInt64, math.MinInt64} {
			down := tally("s", int64(seq), nil)
			down.Subtracted = counts{"k": pastFloat}
			require.NoError(t, s.Merge(ctx, down))
			totals, _, err := s.Read(ctx, []string{"k"}, nil)
			call(totals, err).is(t, []int64{want})
		}
	})
	t.Run("BadArguments", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for _, key := range badCounterKeys {
			require.ErrorIs(t, s.Merge(ctx, tally("s", 1, counts{"k": 1, key: 1})), counter.ErrInvalid)
			down := tally("s", 1, nil)
			down.Subtracted = counts{"k": 1, key: 1}
			require.ErrorIs(t, s.Merge(ctx, down), counter.ErrInvalid)
			require.ErrorIs(t, s.Merge(ctx, tally(key, 1, counts{"k": 1})), counter.ErrInvalid)
		}
		refusesBadKeys(t, func(keys []string) error {
			_, _, err := s.Read(ctx, keys, nil)
			return err
		})
		totals, _, err := s.Read(ctx, []string{"k"}, nil)
		call(totals, err).is(t, []int64{0})
	})
	t.Run("RacingFlushersCountOnce", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		all := counts{}
		for _, key := range awkwardKeys {
			all[key] = 1
		}
		eightWorkers(t, func(w int) (err error) {
			for seq := int64(0); seq < 10 && err == nil; seq++ {
				err = s.Merge(ctx, tally(fmt.Sprint(w/2), seq, all))
			}
			return err
		})
		totals, _, err := s.Read(ctx, awkwardKeys, nil)
		require.NoError(t, err)
		require.Equal(t, slices.Repeat([]int64{40}, len(all)), totals)
	})
	t.Run("ReadIsOneSnapshot", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		eightWorkers(t, func(w int) error {
			for n := range int64(20) {
				if err := s.Merge(ctx, tally("s", 1, counts{"a": 8*n + int64(w) + 1})); err != nil {
					return err
				}
				totals, latest, err := s.Read(ctx, []string{"a"}, []string{"s"})
				if err != nil {
					return err
				}
				if len(latest) != 1 || totals[0] != latest[0].Counts["a"] {
					return fmt.Errorf("a total of %d beside %v", totals[0], latest)
				}
			}
			return nil
		})
	})
}
