package storetest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/counter"
)

// MarkStore checks a [counter.MarkStore].
func MarkStore(t *testing.T, open func(t *testing.T) counter.MarkStore) {
	t.Run("BadArguments", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for _, key := range badCounterKeys {
			call(s.Set(ctx, key, 1, true)).fails(t, counter.ErrInvalid)
		}
		call(s.Set(ctx, "k", 0, true)).fails(t, counter.ErrInvalid)
		call(s.Marked(ctx, -1, []string{"k"})).fails(t, counter.ErrInvalid)
		refusesBadKeys(t, func(keys []string) error { return call(s.Marked(ctx, 1, keys)).err })
		refusesBadKeys(t, func(keys []string) error { return call(s.Counts(ctx, keys)).err })
		call(s.Counts(ctx, []string{"k"})).is(t, []int64{0})
	})
	t.Run("CountsMoveOnlyWithMarks", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		keys := []string{"a", "none", "a"}
		for _, step := range []struct {
			user            int64
			marked, changed bool
			count           int64
		}{
			{0, false, false, 0}, {0, true, true, 1}, {0, true, false, 1}, {1, true, true, 2},
			{0, false, true, 1}, {0, false, false, 1}, {1, false, true, 0}, {0, true, true, 1},
		} {
			call(s.Set(ctx, "a", pastFloat+step.user, step.marked)).is(t, step.changed)
			call(s.Marked(ctx, pastFloat+step.user, keys)).is(t, []bool{step.marked, false, step.marked})
			call(s.Counts(ctx, keys)).is(t, []int64{step.count, 0, step.count})
			call(s.Fold(ctx)).is(t, false)
			call(s.Counts(ctx, keys)).is(t, []int64{step.count, 0, step.count})
		}
		call(s.Set(endedContext(t), "a", 1, true)).fails(t, context.Canceled)
		call(s.Counts(ctx, keys)).is(t, []int64{1, 0, 1})
	})
	t.Run("KeysAreOnlyText", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for _, key := range awkwardKeys {
			call(s.Set(ctx, key, 1, true)).is(t, true)
		}
		call(s.Fold(ctx)).ok(t)
		call(s.Counts(ctx, awkwardKeys)).is(t, slices.Repeat([]int64{1}, len(awkwardKeys)))
		call(s.Marked(ctx, 1, awkwardKeys)).is(t, slices.Repeat([]bool{true}, len(awkwardKeys)))
	})
	t.Run("RacingMarksHaveOneWinner", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for _, marked := range []bool{true, false} {
			var wins atomic.Int64
			eightWorkers(t, func(int) error {
				for user := range int64(20) {
					changed, err := s.Set(ctx, "a", user+1, marked)
					if err != nil {
						return err
					}
					if changed {
						wins.Add(1)
					}
				}
				return nil
			})
			require.EqualValues(t, 20, wins.Load())
		}
		call(s.Counts(ctx, []string{"a"})).is(t, []int64{0})
	})
	t.Run("RacingFoldsAlterNoCount", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		eightWorkers(t, func(w int) error {
			own := fmt.Sprint(w)
			for n := int64(1); n <= 15; n++ {
				err := cmp.Or(call(s.Set(ctx, own, n, true)).err, call(s.Set(ctx, "shared", 8*n+int64(w), true)).err)
				counts := call(s.Counts(ctx, []string{own}))
				if err := cmp.Or(err, counts.err, call(s.Fold(ctx)).err); err != nil {
					return err
				}
				if counts.value[0] != n {
					return fmt.Errorf("%d marks count as %d", n, counts.value[0])
				}
			}
			return nil
		})
		call(s.Counts(ctx, []string{"shared"})).is(t, []int64{120})
	})
}
