package storetest

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/kgs"
)

// PoolStore checks a [kgs.PoolStore].
func PoolStore(t *testing.T, open func(t *testing.T) kgs.PoolStore) {
	t.Run("UsedKeysStayUsed", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		call(s.Add(ctx, nil)).is(t, 0)
		require.Empty(t, call(s.Claim(ctx, 1)).ok(t))
		call(s.Add(ctx, slices.Repeat(awkwardKeys, 2))).is(t, len(awkwardKeys))
		first := call(s.Claim(ctx, 3)).ok(t)
		require.Len(t, first, 3)
		call(s.Add(ctx, awkwardKeys)).is(t, 0)
		call(s.Free(ctx)).is(t, len(awkwardKeys)-3)
		require.ElementsMatch(t, awkwardKeys, append(first, call(s.Claim(ctx, kgs.MaxBundleSize)).ok(t)...))
		call(s.Free(ctx)).is(t, 0)
	})
	t.Run("RefusalsChangeNothing", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		keys := []string{"b", "a"}
		call(s.Add(ctx, keys)).is(t, 2)
		require.Equal(t, []string{"b", "a"}, keys)
		for _, n := range []int{-1, 0, kgs.MaxBundleSize + 1} {
			call(s.Claim(ctx, n)).fails(t, kgs.ErrInvalid)
		}
		call(s.Add(endedContext(t), []string{"c"})).fails(t, context.Canceled)
		call(s.Claim(endedContext(t), 1)).fails(t, context.Canceled)
		call(s.Free(endedContext(t))).fails(t, context.Canceled)
		call(s.Free(ctx)).is(t, 2)
	})
	t.Run("KeysKeepToOneAlphabet", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		require.ErrorIs(t, s.RecordAlphabet(ctx, ""), kgs.ErrInvalid)
		require.ErrorIs(t, s.RecordAlphabet(endedContext(t), kgs.Base62), context.Canceled)
		pool := func(alphabet kgs.Alphabet) *kgs.Pool {
			return call(kgs.NewPool(s, &kgs.PoolOptions{Alphabet: alphabet, Target: 10})).ok(t)
		}
		const awkward kgs.Alphabet = `ABC'"\%_$?:`
		require.NoError(t, pool(awkward).TopUp(ctx))
		call(pool(kgs.Base62).Bundle(ctx, 1)).fails(t, kgs.ErrConflict)
		require.ErrorIs(t, pool("abc"+awkward[3:]).TopUp(ctx), kgs.ErrConflict)
		require.Len(t, call(pool(awkward).Bundle(ctx, 20)).ok(t), 10)
	})
	t.Run("OneAlphabetWinsTheFirstCall", func(t *testing.T) {
		s := open(t)
		requireOneWinner(t, func(worker int) error { return s.RecordAlphabet(t.Context(), kgs.Base62[worker:]) })
	})
	t.Run("RacersAddAndClaimEachKeyOnce", func(t *testing.T) {
		s, keys := open(t), make([]string, 800)
		for i := range keys {
			keys[i] = fmt.Sprintf("%07d", i)
		}
		var added atomic.Int64
		eightWorkers(t, func(w int) error {
			n, err := s.Add(t.Context(), slices.Concat(keys[100*w:], keys[:100*w]))
			added.Add(int64(n))
			return err
		})
		require.EqualValues(t, len(keys), added.Load())
		claimed := make([][]string, 8)
		eightWorkers(t, func(w int) error {
			for {
				bundle, err := s.Claim(t.Context(), 13)
				if err != nil || len(bundle) == 0 {
					return err
				}
				if len(bundle) > 13 {
					return fmt.Errorf("asked for 13 keys and got %d", len(bundle))
				}
				claimed[w] = append(claimed[w], bundle...)
			}
		})
		require.Equal(t, keys, slices.Sorted(slices.Values(slices.Concat(claimed...))))
	})
}
