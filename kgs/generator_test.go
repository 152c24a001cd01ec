package kgs_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/kgs"
)

var (
	secret  = []byte("0123456789abcdef")
	errDown = errors.New("store is down")
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// drawDistinct has each caller draw n times at once, and checks that nothing repeats.
func drawDistinct[T comparable](t *testing.T, n int, callers ...func(context.Context) (T, error)) {
	t.Helper()
	drawn := make([][]T, len(callers))
	var wg sync.WaitGroup
	for i, next := range callers {
		wg.Go(func() {
			for range n {
				v, err := next(t.Context())
				if !assert.NoError(t, err) {
					return
				}
				drawn[i] = append(drawn[i], v)
			}
		})
	}
	wg.Wait()
	seen := make(map[T]bool)
	for _, v := range slices.Concat(drawn...) {
		seen[v] = true
	}
	require.Equal(t, n*len(callers), len(seen))
}

// slowRanges takes 50 ms over each call, and can lose its replies.
type slowRanges struct {
	kgs.MemoryRangeStore
	loseReplies atomic.Bool
}

func (s *slowRanges) Reserve(ctx context.Context, fingerprint string, n int64) (int64, error) {
	time.Sleep(50 * time.Millisecond)
	first, err := s.MemoryRangeStore.Reserve(ctx, fingerprint, n)
	if s.loseReplies.Load() {
		return 0, errDown
	}
	return first, err
}

func newGenerator(store kgs.RangeStore, bundle int) *kgs.Generator {
	return must(kgs.New(must(kgs.NewRanges(store, secret, nil)), &kgs.Options{BundleSize: bundle}))
}

func TestCallersWaitThroughRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGenerator(&slowRanges{}, 10)
		drawDistinct(t, 1, slices.Repeat([]func(context.Context) (string, error){g.Next}, 200)...)
		time.Sleep(time.Second)
		assert.Equal(t, kgs.Stats{Issued: 200, Ready: 10, Bundles: 21}, g.Stats())
	})
}

func TestNextBundleComesBeforeItIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGenerator(&slowRanges{}, 10)
		must(g.Next(t.Context()))
		for range 50 {
			start := time.Now()
			must(g.Next(t.Context()))
			require.Zero(t, time.Since(start))
			time.Sleep(60 * time.Millisecond)
		}
	})
}

func TestGeneratorsShareAStore(t *testing.T) {
	store := kgs.NewMemoryRangeStore()
	a, b, c := newGenerator(store, 1), newGenerator(store, 7), newGenerator(store, 0)
	drawDistinct(t, 2000, a.Next, a.Next, b.Next, b.Next, c.Next, c.Next)
}

func TestGeneratorOutlastsFaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &slowRanges{}
		g := newGenerator(store, 10)
		hasty, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.ErrorIs(t, errOf(g.Next(hasty)), context.DeadlineExceeded)
		time.Sleep(time.Second)

		store.loseReplies.Store(true)
		var keys []string
		for range 10 {
			keys = append(keys, must(g.Next(t.Context())))
		}
		require.ErrorIs(t, errOf(g.Next(t.Context())), errDown)
		store.loseReplies.Store(false)
		assert.NotContains(t, keys, must(g.Next(t.Context())))
		assert.EqualValues(t, 1, g.Stats().Failures)
	})
}

func TestStoreRefusesOtherSettings(t *testing.T) {
	for _, store := range []kgs.RangeStore{kgs.NewMemoryRangeStore(), openFile(t, tempPath(t))} {
		must(must(kgs.NewRanges(store, secret, nil)).Bundle(t.Context(), 1))
		for _, other := range []*kgs.Ranges{
			must(kgs.NewRanges(store, []byte("another secret.."), nil)),
			must(kgs.NewRanges(store, slices.Concat(secret, make([]byte, 16)), nil)),
			must(kgs.NewRanges(store, secret, &kgs.RangesOptions{Width: 8})),
			must(kgs.NewRanges(store, nil, &kgs.RangesOptions{Sequential: true})),
		} {
			assert.ErrorIs(t, errOf(must(kgs.New(other, nil)).Next(t.Context())), kgs.ErrConflict)
		}
		key := must(must(kgs.NewRanges(store, secret, nil)).Bundle(t.Context(), 1))[0]
		assert.EqualValues(t, 1, must(must(kgs.NewPermutation(secret, 7)).Number(key)))
	}
}

func TestRangesEndAtTheLastCode(t *testing.T) {
	store := kgs.NewMemoryRangeStore()
	must(store.Reserve(t.Context(), "v1:sequential:5", 61*62*62*62*62-2))
	ranges := must(kgs.NewRanges(store, nil, &kgs.RangesOptions{Width: 5, Sequential: true}))
	assert.Equal(t, []string{"ZZZZY", "ZZZZZ"}, must(ranges.Bundle(t.Context(), 10)))
	assert.ErrorIs(t, errOf(ranges.Bundle(t.Context(), 10)), kgs.ErrExhausted)
}

func TestInsertSkipsTakenKeys(t *testing.T) {
	ctx := t.Context()
	g := must(kgs.New(must(kgs.NewRanges(kgs.NewMemoryRangeStore(), nil, &kgs.RangesOptions{Sequential: true})), nil))
	assert.Equal(t, "1000002", must(g.Insert(ctx, func(_ context.Context, key string) error {
		if key < "1000002" {
			return fmt.Errorf("alias: %w", kgs.ErrTaken)
		}
		return nil
	})))
	assert.ErrorIs(t, errOf(g.Insert(ctx, func(context.Context, string) error { return errDown })), errDown)
	assert.ErrorIs(t, errOf(g.Insert(ctx, func(context.Context, string) error { return kgs.ErrTaken })), kgs.ErrExhausted)
}

func TestBadArguments(t *testing.T) {
	ranges, p := kgs.NewMemoryRangeStore(), must(kgs.NewPermutation(secret, 5))
	source := must(kgs.NewRanges(ranges, secret, nil))
	for i, err := range []error{
		errOf(kgs.New(nil, nil)),
		errOf(kgs.New(source, &kgs.Options{BundleSize: kgs.MaxBundleSize + 1})),
		errOf(kgs.New(source, &kgs.Options{Timeout: -1})),
		errOf(kgs.NewRanges(nil, secret, nil)),
		errOf(kgs.NewRanges(ranges, nil, nil)),
		errOf(kgs.NewRanges(ranges, secret, &kgs.RangesOptions{Sequential: true})),
		errOf(kgs.NewPermutation(secret, 4)),
		errOf(kgs.NewPermutation(secret, 12)),
		errOf(kgs.NewPool(kgs.NewMemoryPoolStore(), &kgs.PoolOptions{Target: -1})),
		errOf(kgs.NewHasher(&kgs.HasherOptions{Width: 11})),
		errOf(kgs.NewSnowflake(nil, nil)),
		errOf(kgs.NewSnowflake(kgs.NewMemoryNodeStore(), &kgs.SnowflakeOptions{Term: 1})),
		errOf(kgs.OpenFileRangeStore(t.Context(), "")),
		errOf(source.Bundle(t.Context(), 0)),
		errOf(ranges.Reserve(t.Context(), "", 1)),
		errOf(ranges.Reserve(t.Context(), "f", -1)),
		errOf(p.Code(62 * 62 * 62 * 62 * 62)),
		errOf(p.Number("abcd")),
		errOf(p.Number("abcd-")),
	} {
		assert.ErrorIs(t, err, kgs.ErrInvalid, "case %d", i)
	}
}

func TestNextDoesNotAllocate(t *testing.T) {
	g, s := newGenerator(kgs.NewMemoryRangeStore(), 0), must(kgs.NewSnowflake(kgs.NewMemoryNodeStore(), nil))
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		must(g.Next(t.Context()))
		must(s.Next(t.Context()))
	}))
}

func FuzzPermutationNumber(f *testing.F) {
	f.Add("1005ban")
	f.Add("sale?x=")
	p := must(kgs.NewPermutation(secret, 7))
	f.Fuzz(func(t *testing.T, code string) {
		if n, err := p.Number(code); err != nil {
			require.ErrorIs(t, err, kgs.ErrInvalid)
		} else {
			require.Equal(t, code, must(p.Code(n)))
		}
	})
}
