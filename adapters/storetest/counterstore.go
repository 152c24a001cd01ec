package storetest

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/counter"
)

// badCounterKeys break the rule for keys, each in its own way.
var badCounterKeys = []string{"", "a\x00", "\xff", strings.Repeat("k", counter.MaxKeyBytes+1)}

// refusesBadKeys checks a batch read with each bad key, and with too many good ones.
func refusesBadKeys(t *testing.T, read func(keys []string) error) {
	t.Helper()
	for _, key := range badCounterKeys {
		require.ErrorIs(t, read([]string{"k", key}), counter.ErrInvalid, "key %.20q", key)
	}
	require.ErrorIs(t, read(slices.Repeat([]string{"k"}, counter.MaxBatch+1)), counter.ErrInvalid)
	require.NoError(t, read(nil))
}

// CounterStore checks a [counter.Store].
func CounterStore(t *testing.T, open func(t *testing.T) counter.Store) {
	type counts = map[string]int64
	t.Run("KeepsKeysApart", func(t *testing.T) {
		s, ctx, want := open(t), t.Context(), counts{}
		for i, key := range awkwardKeys {
			for range 3 {
				require.NoError(t, s.Add(ctx, key, counter.MaxDelta-int64(i)))
				want[key] += counter.MaxDelta - int64(i)
			}
		}
		require.Equal(t, want, sumTallies(t, call(s.Read(ctx, append([]string{"absent", "a"}, awkwardKeys...))).ok(t)))
		require.Equal(t, counts{"a": want["a"]}, sumTallies(t, call(s.Read(ctx, []string{"a"})).ok(t)))
		require.NoError(t, s.Seal(ctx))
		require.Equal(t, want, sumTallies(t, call(s.Sealed(ctx)).ok(t)))
	})
	t.Run("SealedEpochsStayUntilDropped", func(t *testing.T) {
		s, ctx, last := open(t), t.Context(), map[string]counter.Epoch{}
		total := func() int64 { return sumTallies(t, call(s.Read(ctx, []string{"k"})).ok(t))["k"] }
		var held int64
		for range 20 {
			require.NoError(t, s.Add(ctx, "k", 5))
			require.NoError(t, s.Seal(ctx))
			sealed := call(s.Sealed(ctx)).ok(t)
			require.NoError(t, s.Add(ctx, "k", 2))
			require.NoError(t, s.Seal(ctx))
			require.Subset(t, call(s.Sealed(ctx)).ok(t), sealed)
			held += 7
			for _, tally := range sealed {
				e := tally.Epoch
				require.Greater(t, e.Seq, last[e.Source].Seq)
				for _, other := range []counter.Epoch{last[e.Source], {Source: e.Source, Seq: e.Seq + 1}, {Source: e.Source + "x", Seq: e.Seq}} {
					require.NoError(t, s.Drop(ctx, other))
				}
				require.Equal(t, held, total())
				require.NoError(t, errors.Join(s.Drop(ctx, e), s.Drop(ctx, e)))
				held, last[e.Source] = held-tally.Counts["k"], e
				require.Equal(t, held, total())
			}
		}
	})
	t.Run("AnEpochIsNamedBeforeItIsSealed", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		require.NoError(t, s.Add(ctx, "k", 1))
		live := call(s.Read(ctx, []string{"k"})).ok(t)
		for _, tally := range live {
			require.NoError(t, s.Drop(ctx, tally.Epoch))
		}
		require.NoError(t, s.Seal(ctx))
		sealed := call(s.Sealed(ctx)).ok(t)
		require.Equal(t, counts{"k": 1}, sumTallies(t, sealed))
		for _, tally := range sealed {
			if len(tally.Counts) > 0 {
				require.Contains(t, live, tally)
			}
		}
	})
	t.Run("KeepsSubtractionsApart", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for range 20 {
			require.NoError(t, errors.Join(s.Add(ctx, "k", 5), s.Add(ctx, "k", -3), s.Add(ctx, "down", -1)))
		}
		live := call(s.Read(ctx, []string{"k", "down"})).ok(t)
		require.NoError(t, s.Seal(ctx))
		for _, tallies := range [][]counter.Tally{live, call(s.Sealed(ctx)).ok(t)} {
			subtracted := counts{}
			for _, tally := range tallies {
				for key, n := range tally.Subtracted {
					subtracted[key] += n
				}
			}
			require.Equal(t, counts{"k": 100}, sumTallies(t, tallies))
			require.Equal(t, counts{"k": 60, "down": 20}, subtracted)
		}
	})
	t.Run("UpsAndDownsAgreeWithAMap", func(t *testing.T) {
		s, ctx, r := open(t), t.Context(), rand.New(rand.NewPCG(1, 2))
		c := call(counter.New(counter.NewMemorySink(), &counter.Options{Store: s})).ok(t)
		want := make([]int64, len(awkwardKeys))
		for range 30 {
			for range 8 {
				i, delta := r.IntN(len(want)), r.Int64N(2*counter.MaxDelta)-counter.MaxDelta
				require.NoError(t, c.Add(ctx, awkwardKeys[i], delta))
				want[i] += delta
			}
			switch r.IntN(4) {
			case 0:
				require.NoError(t, s.Seal(ctx))
			case 1:
				require.NoError(t, c.Flush(ctx))
			}
			call(c.Counts(ctx, awkwardKeys)).is(t, want)
		}
	})
	t.Run("LargestRead", func(t *testing.T) {
		s, ctx, keys := open(t), t.Context(), make([]string, counter.MaxBatch)
		for i := range keys {
			keys[i] = strconv.Itoa(i)
		}
		require.NoError(t, errors.Join(s.Add(ctx, keys[len(keys)-1], 1), s.Add(ctx, keys[0], -1)))
		require.Equal(t, counts{keys[len(keys)-1]: 1}, sumTallies(t, call(s.Read(ctx, keys)).ok(t)))
	})
	t.Run("RacingAddsAndFlushers", func(t *testing.T) {
		s, sink, ctx := open(t), counter.NewMemorySink(), t.Context()
		eightWorkers(t, func(int) error {
			c, err := counter.New(sink, &counter.Options{Store: s})
			for i := 0; i < 100 && err == nil; i++ {
				err = cmp.Or(c.Add(ctx, "k", 3), c.Add(ctx, "k", -2))
				if i%20 == 0 {
					err = cmp.Or(err, c.Flush(ctx))
				}
			}
			return err
		})
		c := call(counter.New(sink, &counter.Options{Store: s})).ok(t)
		call(c.Count(ctx, "k")).is(t, 800)
		require.NoError(t, c.Flush(ctx))
		totals, _, err := sink.Read(ctx, []string{"k"}, nil)
		call(totals, err).is(t, []int64{800})
	})
	t.Run("BadArguments", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		require.NoError(t, s.Add(ctx, "k", 1))
		for _, key := range badCounterKeys {
			require.ErrorIs(t, s.Add(ctx, key, 1), counter.ErrInvalid)
		}
		for _, delta := range []int64{-counter.MaxShardCount - 1, 0, counter.MaxShardCount + 1} {
			require.ErrorIs(t, s.Add(ctx, "k", delta), counter.ErrInvalid)
		}
		refusesBadKeys(t, func(keys []string) error { return call(s.Read(ctx, keys)).err })
		require.NoError(t, s.Seal(ctx))
		require.Equal(t, counts{"k": 1}, sumTallies(t, call(s.Sealed(ctx)).ok(t)))
	})
	t.Run("EndedContext", func(t *testing.T) {
		s, ctx := open(t), endedContext(t)
		require.ErrorIs(t, s.Add(ctx, "k", 1), context.Canceled)
		require.ErrorIs(t, s.Seal(ctx), context.Canceled)
		require.ErrorIs(t, s.Drop(ctx, counter.Epoch{Source: "s", Seq: 1}), context.Canceled)
		call(s.Read(ctx, []string{"k"})).fails(t, context.Canceled)
		call(s.Sealed(ctx)).fails(t, context.Canceled)
		require.Empty(t, sumTallies(t, call(s.Read(t.Context(), []string{"k"})).ok(t)))
	})
}

// sumTallies checks that each epoch is well named and comes once, and adds them up.
func sumTallies(t *testing.T, tallies []counter.Tally) map[string]int64 {
	t.Helper()
	sums, seen := map[string]int64{}, map[counter.Epoch]bool{}
	for _, tally := range tallies {
		require.Regexp(t, `^[[:ascii:]]{1,64}$`, tally.Epoch.Source)
		require.Positive(t, tally.Epoch.Seq)
		require.False(t, seen[tally.Epoch])
		seen[tally.Epoch] = true
		for key, n := range tally.Counts {
			if n != 0 {
				sums[key] += n
			}
		}
	}
	return sums
}
