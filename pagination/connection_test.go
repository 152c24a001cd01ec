package pagination_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/pagination"
)

func connection[T any](t require.TestingT, r pagination.ConnectionRequest, fetch pagination.Fetch[T, T]) pagination.Connection[T] {
	got, err := pager[T](t).Connection(context.Background(), r, fetch)
	require.NoError(t, err)
	return got
}

func nodes[T any](c pagination.Connection[T]) []T {
	all := []T{}
	for _, edge := range c.Edges {
		all = append(all, edge.Node)
	}
	return all
}

// strictQueries reads a list as fixed statements would: never with the key's own row.
func strictQueries[T any](fetch pagination.Fetch[T, T]) pagination.Queries[T, T] {
	return pagination.Queries[T, T]{
		First: func(ctx context.Context, limit int) ([]T, error) {
			return fetch(ctx, pagination.Seek[T]{Limit: limit})
		},
		After: func(ctx context.Context, key T, limit int) ([]T, error) {
			return fetch(ctx, pagination.Seek[T]{Key: &key, Limit: limit})
		},
		Last: func(ctx context.Context, limit int) ([]T, error) {
			return fetch(ctx, pagination.Seek[T]{Backward: true, Limit: limit})
		},
		Before: func(ctx context.Context, key T, limit int) ([]T, error) {
			return fetch(ctx, pagination.Seek[T]{Key: &key, Backward: true, Limit: limit})
		},
	}
}

// The twin follows the specification's steps on the whole list. Some rows are deleted
// after their cursors were issued, and those cursors must still mark their places.
func TestConnectionFollowsTheSpecification(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawList(t)
		issued := connection(t, pagination.ConnectionRequest{First: new(100)}, l.sql(t, l.sorted)).Edges
		live := l.sorted
		if rapid.Bool().Draw(t, "delete") {
			live, _ = l.divide(t)
		}
		after := rapid.IntRange(-1, len(issued)-1).Draw(t, "after")
		before := rapid.IntRange(after+1, len(issued)).Draw(t, "before")
		r := pagination.ConnectionRequest{First: rapid.Ptr(rapid.IntRange(0, 8), true).Draw(t, "first")}
		if r.First == nil || rapid.Bool().Draw(t, "both") {
			r.Last = new(rapid.IntRange(0, 8).Draw(t, "last"))
		}
		if after >= 0 {
			r.After = &issued[after].Cursor
		}
		if before < len(issued) {
			r.Before = &issued[before].Cursor
		}

		want := pagination.Connection[row]{Edges: []pagination.Edge[row]{}}
		for i, edge := range issued {
			switch {
			case !slices.Contains(live, edge.Node):
			case i <= after:
				want.PageInfo.HasPreviousPage = true
			case i >= before:
				want.PageInfo.HasNextPage = true
			default:
				want.Edges = append(want.Edges, edge)
			}
		}
		between := len(want.Edges)
		if r.First != nil {
			want.PageInfo.HasNextPage = between > *r.First
			want.Edges = want.Edges[:min(between, *r.First)]
		}
		if r.Last != nil {
			want.PageInfo.HasPreviousPage = between > *r.Last
			want.Edges = want.Edges[max(0, len(want.Edges)-*r.Last):]
		}
		if n := len(want.Edges); n > 0 {
			want.PageInfo.StartCursor = &want.Edges[0].Cursor
			want.PageInfo.EndCursor = &want.Edges[n-1].Cursor
		}

		memory := pagination.Slice(live, l.compare)
		require.Equal(t, want, connection(t, r, memory))
		require.Equal(t, want, connection(t, r, l.sql(t, live)))
		require.Equal(t, want, connection(t, r, pager[row](t).Static(strictQueries(memory))))
	})
}

func TestConnectionDefaults(t *testing.T) {
	var numbers []int
	for i := range 50 {
		numbers = append(numbers, i)
	}
	fetch := ints(numbers...)
	first := connection(t, pagination.ConnectionRequest{After: new("")}, fetch)
	require.Equal(t, numbers[:20], nodes(first))
	second := connection(t, pagination.ConnectionRequest{After: first.PageInfo.EndCursor}, fetch)
	require.Equal(t, numbers[20:40], nodes(second))
	require.Equal(t, numbers[19:39], nodes(connection(t, pagination.ConnectionRequest{Before: second.PageInfo.EndCursor}, fetch)))

	// Cursors the wrong way round: the one that the read starts from counts.
	crossed := pagination.ConnectionRequest{After: second.PageInfo.EndCursor, Before: first.PageInfo.EndCursor, First: new(2)}
	require.Equal(t, []int{40, 41}, nodes(connection(t, crossed, fetch)))

	// The cursors of pages and of edges are one kind.
	next := page(t, pager[int](t), pagination.Request{Cursor: first.Edges[3].Cursor, Limit: 2}, fetch)
	require.Equal(t, []int{4, 5}, next.Items)
	require.Equal(t, []int{3}, nodes(connection(t, pagination.ConnectionRequest{Before: &next.Prev, Last: new(1)}, fetch)))

	empty, err := json.Marshal(connection(t, pagination.ConnectionRequest{}, ints()))
	require.NoError(t, err)
	require.JSONEq(t, `{"edges":[],"pageInfo":{"hasPreviousPage":false,"hasNextPage":false,"startCursor":null,"endCursor":null}}`,
		string(empty))
}

func TestBadConnectionRequestsNeverFetch(t *testing.T) {
	p := pager[int](t)
	cursor := connection(t, pagination.ConnectionRequest{}, ints(1)).PageInfo.EndCursor
	backFromEmpty := page(t, p, pagination.Request{Cursor: *cursor}, ints(1)).Prev
	failing := func(context.Context, pagination.Seek[int]) ([]int, error) { return nil, io.ErrClosedPipe }
	for r, want := range map[pagination.ConnectionRequest]error{
		{First: new(-1)}:                pagination.ErrLimit,
		{Last: new(101)}:                pagination.ErrLimit,
		{After: new("x")}:               pagination.ErrCursor,
		{Before: &backFromEmpty}:        pagination.ErrCursor,
		{Query: "other", After: cursor}: pagination.ErrCursor,
		{After: cursor}:                 io.ErrClosedPipe,
	} {
		require.ErrorIs(t, errOf(p.Connection(t.Context(), r, failing)), want)
	}
	require.ErrorIs(t, errOf(p.Connection(t.Context(), pagination.ConnectionRequest{}, nil)), pagination.ErrInvalid)
}

func TestStaticQueriesLeadBackFromAnEmptyPage(t *testing.T) {
	p := pager[int](t)
	next := page(t, p, pagination.Request{Limit: 2}, ints(10, 20, 30)).Next
	static := p.Static(strictQueries(ints(10, 20)))
	empty := page(t, p, pagination.Request{Cursor: next}, static)
	require.Empty(t, empty.Items)
	require.Equal(t, []int{10, 20}, page(t, p, pagination.Request{Cursor: empty.Prev}, static).Items)
}

func TestStaticQueriesInOneDirection(t *testing.T) {
	p := pager[int](t)
	queries := strictQueries(ints(1, 2, 3))
	forward := p.Static(pagination.Queries[int, int]{First: queries.First, After: queries.After})
	require.Equal(t, []int{1, 2, 3}, walk(t, pagination.Request{Limit: 2}, forward))

	first := connection(t, pagination.ConnectionRequest{First: new(1)}, forward)
	rest := connection(t, pagination.ConnectionRequest{After: first.PageInfo.EndCursor}, forward)
	require.Equal(t, []int{2, 3}, nodes(rest))
	require.False(t, rest.PageInfo.HasPreviousPage)
	between := pagination.ConnectionRequest{After: first.PageInfo.EndCursor, Before: rest.PageInfo.EndCursor}
	require.Equal(t, []int{2}, nodes(connection(t, between, forward)))

	_, err := p.Page(t.Context(), pagination.Request{FromEnd: true}, forward)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorIs(t, err, pagination.ErrCursor)
}
