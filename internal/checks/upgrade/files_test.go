// Package upgrade_test opens data that each release really wrote. The values that the
// tests expect are those in testdata/writer. Each example service tests its own data folder.
package upgrade_test

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/surge"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/released"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/timeline/rank"
)

var (
	secret  = []byte("0123456789abcdef")
	banani  = geo.Point{Lat: 23.7937, Lng: 90.4043}
	gulshan = geo.Point{Lat: 23.7925, Lng: 90.415}
)

// must returns a function that gives v, or fails the test if there is an error.
func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

// requireNewKeys checks that store goes on after the keys that the release issued.
func requireNewKeys(t *testing.T, store kgs.RangeStore, issued []string) {
	ranges := must(kgs.NewRanges(store, secret, nil))(t)
	require.NoError(t, check.Unique(slices.Concat(issued, must(ranges.Bundle(t.Context(), 1000))(t))))

	// That holds for all later keys only if the same numbers still give the same keys.
	fromZero := must(kgs.NewRanges(kgs.NewMemoryRangeStore(), secret, nil))(t)
	require.Equal(t, issued, must(fromZero.Bundle(t.Context(), len(issued)))(t))

	otherSecret := must(kgs.NewRanges(store, []byte("fedcba9876543210"), nil))(t)
	_, err := otherSecret.Bundle(t.Context(), 1)
	require.ErrorIs(t, err, kgs.ErrConflict)

	otherAlphabet := must(kgs.NewRanges(store, secret, &kgs.RangesOptions{Alphabet: kgs.Readable}))(t)
	_, err = otherAlphabet.Bundle(t.Context(), 1)
	require.ErrorIs(t, err, kgs.ErrConflict)
}

func TestReleasedRangeFile(t *testing.T) {
	released.Each(t, func(t *testing.T, data released.Data) {
		store := must(kgs.OpenFileRangeStore(t.Context(), filepath.Join(data.Unpack(t, "rangefile"), "ranges")))(t)
		requireNewKeys(t, store, released.Facts[[]string](t, data, "rangefile"))
	})
}

type tokens struct {
	Next, Prev string
	Ranked     rank.Page
	Quote      surge.Quote
}

func TestReleasedPageCursors(t *testing.T) {
	released.Each(t, func(t *testing.T, data released.Data) {
		held := released.Facts[tokens](t, data, "tokens")
		pager := must(pagination.New(secret, func(n int) int { return n }, nil))(t)
		fetch := pagination.Slice([]int{1, 2, 3, 4, 5, 6}, cmp.Compare[int])
		for cursor, want := range map[string][]int{held.Prev: {1, 2}, held.Next: {5, 6}} {
			request := pagination.Request{Query: "numbers", Limit: 2, Cursor: cursor}
			assert.Equal(t, want, must(pager.Page(t.Context(), request, fetch))(t).Items)
		}
	})
}

func TestReleasedRankCursor(t *testing.T) {
	released.Each(t, func(t *testing.T, data released.Data) {
		feed := must(timeline.NewMemoryFeed(nil))(t)
		all := []int64{1, 2, 3, 4, 5, 6}
		signals := map[int64]rank.Signals{}
		for _, id := range all {
			must(feed.Post(t.Context(), 1, id))(t)
			signals[id] = rank.Signals{Created: time.Unix(id, 0), Photo: id%2 == 1}
		}
		load := func(context.Context, int64, []int64) (map[int64]rank.Signals, error) { return signals, nil }
		ranker := must(rank.New(feed, load, secret, nil))(t)

		first := released.Facts[tokens](t, data, "tokens").Ranked
		rest := must(ranker.Page(t.Context(), 1, rank.Request{Cursor: first.Next}))(t)
		var seen []int64
		for _, item := range slices.Concat(first.Items, rest.Items) {
			seen = append(seen, item.ID)
		}
		assert.ElementsMatch(t, all, seen)
	})
}

func TestReleasedQuote(t *testing.T) {
	released.Each(t, func(t *testing.T, data released.Data) {
		issued := released.Facts[tokens](t, data, "tokens").Quote
		quoter := must(surge.NewQuoter(secret, nil))(t)
		quote := must(quoter.Verify(issued.ID, 11, banani, gulshan, issued.ExpiresAt.Add(-time.Second)))(t)
		assertSameJSON(t, issued, quote)
	})
}
