package pagination_test

import (
	"cmp"
	"context"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/pagination"
)

func self[T any](v T) T { return v }

func pager[T any](t require.TestingT) *pagination.Pager[T, T] {
	p, err := pagination.New(secret, self[T], nil)
	require.NoError(t, err)
	return p
}

func page[T any](t require.TestingT, p *pagination.Pager[T, T], r pagination.Request, fetch pagination.Fetch[T, T]) pagination.Page[T] {
	got, err := p.Page(context.Background(), r, fetch)
	require.NoError(t, err)
	return got
}

// walk returns the items of all pages, in the list's order.
func walk[T any](t require.TestingT, r pagination.Request, fetch pagination.Fetch[T, T]) []T {
	var pages [][]T
	for got, err := range pager[T](t).Pages(context.Background(), r, fetch) {
		require.NoError(t, err)
		require.LessOrEqual(t, len(got.Items), r.Limit)
		pages = append(pages, got.Items)
		require.Less(t, len(pages), 1000, "the walk does not end")
	}
	if r.FromEnd {
		slices.Reverse(pages)
	}
	return slices.Concat(pages...)
}

func ints(n ...int) pagination.Fetch[int, int] { return pagination.Slice(n, cmp.Compare[int]) }

func TestCloseTimesComeOnceEach(t *testing.T) {
	for _, gap := range []time.Duration{400 * time.Microsecond, time.Nanosecond} {
		var rows []time.Time
		for i := range 10 {
			rows = append(rows, sample.At.Add(time.Duration(i)*gap))
		}
		require.Equal(t, rows, walk(t, pagination.Request{Limit: 1}, pagination.Slice(rows, time.Time.Compare)))
	}
}

func TestPagesMatchOffsets(t *testing.T) {
	p := pager[int](t)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfNDistinct(rapid.Int(), 1, 20, self).Draw(t, "rows")
		slices.Sort(rows)
		r, from, to, forward := pagination.Request{}, 0, 0, true
		for range 12 {
			r.Limit = rapid.IntRange(1, 5).Draw(t, "limit")
			if forward {
				from, to = to, min(to+r.Limit, len(rows))
			} else {
				from, to = max(from-r.Limit, 0), from
			}
			got := page(t, p, r, ints(rows...))
			require.Equal(t, rows[from:to], got.Items)
			require.Equal(t, from > 0, got.Prev != "")
			require.Equal(t, to < len(rows), got.Next != "")
			forward = rapid.Bool().Draw(t, "forward")
			if r.Cursor = got.Prev; forward {
				r.Cursor = got.Next
			}
			if r.Cursor == "" {
				return
			}
		}
	})
}

func TestWritesBetweenPages(t *testing.T) {
	p := pager[int](t)
	first := page(t, p, pagination.Request{Limit: 2}, ints(10, 20, 30, 40))
	next := pagination.Request{Limit: 2, Cursor: first.Next}
	require.Equal(t, []int{30, 40}, page(t, p, next, ints(1, 2, 10, 30, 40)).Items)

	empty := page(t, p, next, ints(10, 20))
	require.Equal(t, pagination.Page[int]{Items: []int{}, Prev: empty.Prev}, empty)
	require.Equal(t, []int{10, 20}, page(t, p, pagination.Request{Cursor: empty.Prev}, ints(10, 20)).Items)

	last := page(t, p, pagination.Request{Limit: 2, FromEnd: true}, ints(10, 20, 30, 40))
	empty = page(t, p, pagination.Request{Cursor: last.Prev}, ints(30, 40))
	require.Equal(t, []int{30, 40}, page(t, p, pagination.Request{Cursor: empty.Next}, ints(30, 40)).Items)
}

func TestBadRequestsNeverFetch(t *testing.T) {
	p := pager[int](t)
	var limits []int
	fetch := func(_ context.Context, s pagination.Seek[int]) ([]int, error) {
		limits = append(limits, s.Limit)
		return nil, nil
	}
	next := page(t, p, pagination.Request{Query: "mine", Limit: 1}, ints(1, 2)).Next
	for r, want := range map[pagination.Request]error{
		{Limit: -1}: pagination.ErrLimit, {Limit: 101}: pagination.ErrLimit,
		{Cursor: "x"}: pagination.ErrCursor, {Query: "yours", Cursor: next}: pagination.ErrCursor,
	} {
		require.ErrorIs(t, errOf(p.Page(t.Context(), r, fetch)), want)
	}
	page(t, p, pagination.Request{}, fetch)
	page(t, p, pagination.Request{Limit: 100}, fetch)
	require.Equal(t, []int{21, 101}, limits)

	for _, opts := range []pagination.Options{{MaxLimit: -1}, {DefaultLimit: 5, MaxLimit: 4}, {MaxLimit: pagination.MaxLimit + 1}} {
		require.ErrorIs(t, errOf(pagination.New(secret, self[int], &opts)), pagination.ErrInvalid)
	}
}

func TestPagesStopsAtAnError(t *testing.T) {
	errs := func(ctx context.Context, fetch pagination.Fetch[int, int]) (errs []error) {
		for _, err := range pager[int](t).Pages(ctx, pagination.Request{Limit: 1}, fetch) {
			errs = append(errs, err)
		}
		return errs
	}
	failing := func(context.Context, pagination.Seek[int]) ([]int, error) { return nil, io.ErrClosedPipe }
	require.Equal(t, []error{io.ErrClosedPipe}, errs(t.Context(), failing))

	stuck := errs(t.Context(), func(context.Context, pagination.Seek[int]) ([]int, error) { return []int{1, 2}, nil })
	require.Len(t, stuck, 2)
	require.ErrorIs(t, stuck[1], pagination.ErrInvalid)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.Equal(t, []error{context.Canceled}, errs(ctx, ints(1, 2)))
}
