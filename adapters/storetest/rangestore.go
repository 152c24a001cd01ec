package storetest

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/kgs"
)

// RangeStore checks a [kgs.RangeStore].
func RangeStore(t *testing.T, open func(t *testing.T) kgs.RangeStore) {
	t.Run("CountsFromZeroToTheLargestInt64", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		call(s.Reserve(ctx, "f", pastFloat)).is(t, 0)
		call(s.Reserve(ctx, "f", 1)).is(t, pastFloat)
		call(s.Reserve(ctx, "f", math.MaxInt64-pastFloat)).fails(t, kgs.ErrExhausted)
		call(s.Reserve(ctx, "f", math.MaxInt64-pastFloat-1)).is(t, pastFloat+1)
		call(s.Reserve(ctx, "f", 1)).fails(t, kgs.ErrExhausted)
		call(s.Reserve(ctx, "g", 1)).fails(t, kgs.ErrConflict)
	})
	t.Run("RefusalsChangeNothing", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		longest := strings.Repeat("f", kgs.MaxFingerprintBytes)
		call(s.Reserve(ctx, "f", 0)).fails(t, kgs.ErrInvalid)
		call(s.Reserve(ctx, "f", -1)).fails(t, kgs.ErrInvalid)
		call(s.Reserve(ctx, "", 1)).fails(t, kgs.ErrInvalid)
		call(s.Reserve(ctx, longest+"f", 1)).fails(t, kgs.ErrInvalid)
		call(s.Reserve(endedContext(t), "f", 1)).fails(t, context.Canceled)
		call(s.Reserve(ctx, longest, 5)).is(t, 0)
		call(s.Reserve(ctx, strings.ToUpper(longest), 5)).fails(t, kgs.ErrConflict)
		call(s.Reserve(ctx, longest, 5)).is(t, 5)
	})
	t.Run("CodesKeepToOneAlphabet", func(t *testing.T) {
		s := open(t)
		bundle := func(alphabet kgs.Alphabet) outcome[[]string] {
			ranges := call(kgs.NewRanges(s, make([]byte, 32), &kgs.RangesOptions{Alphabet: alphabet})).ok(t)
			return call(ranges.Bundle(t.Context(), 1))
		}
		first := bundle(kgs.Readable).ok(t)
		bundle(kgs.Base62).fails(t, kgs.ErrConflict)
		bundle(kgs.Readable[1:]+kgs.Readable[:1]).fails(t, kgs.ErrConflict)
		require.NotEqual(t, first, bundle(kgs.Readable).ok(t))
	})
	t.Run("RacingRangesNeverOverlap", func(t *testing.T) {
		s, firsts := open(t), make([]int64, 80)
		eightWorkers(t, func(w int) (err error) {
			for i := w; i < len(firsts) && err == nil; i += 8 {
				firsts[i], err = s.Reserve(t.Context(), "f", 10)
			}
			return err
		})
		slices.Sort(firsts)
		for i, first := range firsts {
			require.EqualValues(t, 10*i, first)
		}
	})
	t.Run("OneFingerprintWinsTheFirstCall", func(t *testing.T) {
		s := open(t)
		requireOneWinner(t, func(worker int) error {
			return call(s.Reserve(t.Context(), strings.Repeat("f", worker+1), 1)).err
		})
	})
}

// requireOneWinner has eight workers race to record different settings in a store of
// package kgs. One must succeed, and the others must get [kgs.ErrConflict].
func requireOneWinner(t *testing.T, record func(worker int) error) {
	t.Helper()
	errs := make([]error, 8)
	eightWorkers(t, func(worker int) error {
		errs[worker] = record(worker)
		return nil
	})
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	require.Len(t, errs, 7)
	for _, err := range errs {
		require.ErrorIs(t, err, kgs.ErrConflict)
	}
}
