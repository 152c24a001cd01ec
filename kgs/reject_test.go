package kgs_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/kgs"
)

// unlessItEndsInA rejects 61 keys in 62.
func unlessItEndsInA(key string) bool { return !strings.HasSuffix(key, "A") }

func TestRejectSkipsOnlyWhatItRefuses(t *testing.T) {
	all := must(must(kgs.NewRanges(kgs.NewMemoryRangeStore(), secret, nil)).Bundle(t.Context(), 5000))
	want := slices.DeleteFunc(all, unlessItEndsInA)
	for _, size := range []int{1, 10, 0} {
		ranges := must(kgs.NewRanges(kgs.NewMemoryRangeStore(), secret, nil))
		g := must(kgs.New(ranges, &kgs.Options{BundleSize: size, Reject: unlessItEndsInA}))
		for _, key := range want {
			require.Equal(t, key, must(g.Next(t.Context())))
		}
		assert.EqualValues(t, len(want), g.Stats().Issued)
		assert.Greater(t, g.Stats().Rejected, int64(4000))
	}
}

func TestRejectCoversKeysThatWerePooledEarlier(t *testing.T) {
	pool := must(kgs.NewPool(kgs.NewMemoryPoolStore(), &kgs.PoolOptions{Target: 2000}))
	require.NoError(t, pool.TopUp(t.Context()))
	g := must(kgs.New(pool, &kgs.Options{Reject: unlessItEndsInA}))
	for range 50 {
		require.False(t, unlessItEndsInA(must(g.Next(t.Context()))))
	}
}

// countedSource counts the calls of a source.
type countedSource struct {
	kgs.Source
	calls int
}

func (s *countedSource) Bundle(ctx context.Context, n int) ([]string, error) {
	s.calls++
	return s.Source.Bundle(ctx, n)
}

func TestRejectingEverythingIsBounded(t *testing.T) {
	source := &countedSource{Source: must(kgs.NewRanges(kgs.NewMemoryRangeStore(), secret, nil))}
	rejecting := true
	g := must(kgs.New(source, &kgs.Options{BundleSize: 1, Reject: func(string) bool { return rejecting }}))
	require.ErrorIs(t, errOf(g.Next(t.Context())), kgs.ErrExhausted)
	assert.Equal(t, kgs.Stats{Rejected: kgs.MaxRejected, Failures: 1}, g.Stats())
	assert.Equal(t, 14, source.calls)

	rejecting = false
	next := must(g.Next(t.Context()))
	assert.EqualValues(t, kgs.MaxRejected, must(must(kgs.NewPermutation(secret, 7)).Number(next)))
}

func TestHasherSkipsRejectedCodes(t *testing.T) {
	accept := func(context.Context, string) error { return nil }
	h := must(kgs.NewHasher(&kgs.HasherOptions{Reject: unlessItEndsInA}))
	for _, text := range []string{"a", "b", "c"} {
		code := must(h.Insert(t.Context(), text, accept))
		assert.False(t, unlessItEndsInA(code))
		assert.Equal(t, code, must(h.Insert(t.Context(), text, accept)), "equal texts still get one code")
	}

	asked := 0
	h = must(kgs.NewHasher(&kgs.HasherOptions{Reject: func(string) bool {
		asked++
		return true
	}}))
	assert.ErrorIs(t, errOf(h.Insert(t.Context(), "a", accept)), kgs.ErrExhausted)
	assert.Equal(t, kgs.MaxRejected, asked)
}
