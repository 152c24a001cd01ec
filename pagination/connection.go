package pagination

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// A ConnectionRequest holds the arguments of the GraphQL Cursor Connections
// Specification, which Relay clients use. Nil is an argument that was left out.
type ConnectionRequest struct {
	// Query names the list, and cursors are bound to it; see [Codec.Encode].
	Query string
	// After and Before are cursors of edges. Only the rows between them are
	// returned. An empty cursor counts as none.
	After, Before *string
	// First keeps that many of those rows from the start, and Last then keeps that
	// many from the end. Either may be 0. With neither, the default limit stands for
	// First, or for Last if Before is the only cursor.
	First, Last *int
}

// A Connection is a page that has a cursor for each item, in the list's own order.
type Connection[T any] struct {
	// Edges is never nil, so it is an array in JSON.
	Edges    []Edge[T] `json:"edges"`
	PageInfo PageInfo  `json:"pageInfo"`
}

// An Edge is an item and its cursor, which stays valid after the item is deleted.
type Edge[T any] struct {
	Node   T      `json:"node"`
	Cursor string `json:"cursor"`
}

// PageInfo says what lies on either side of a [Connection].
type PageInfo struct {
	// HasPreviousPage reports whether Last left rows out. Without Last, it reports
	// whether there is a row at or before After.
	HasPreviousPage bool `json:"hasPreviousPage"`
	// HasNextPage reports whether First left rows out. Without First, it reports
	// whether there is a row at or after Before.
	HasNextPage bool `json:"hasNextPage"`
	// StartCursor and EndCursor are those of the first and last edges, or nil if there are none.
	StartCursor *string `json:"startCursor"`
	EndCursor   *string `json:"endCursor"`
}

// Connection returns the edges that r asks for. A bad request fails with [ErrCursor]
// or [ErrLimit] before fetch is called, and fetch's error is returned as it is.
//
// Besides the page, it reads up to one row for each cursor in r. If Before does not
// come later in the list than After, it ignores Before when there is a First, and
// otherwise After.
func (p *Pager[T, K]) Connection(ctx context.Context, r ConnectionRequest, fetch Fetch[T, K]) (Connection[T], error) {
	if fetch == nil {
		return Connection[T]{}, fmt.Errorf("%w: the fetch function is nil", ErrInvalid)
	}
	after, errAfter := p.edgeKey(r.Query, r.After)
	before, errBefore := p.edgeKey(r.Query, r.Before)
	if err := cmp.Or(errAfter, errBefore); err != nil {
		return Connection[T]{}, err
	}
	if r.First == nil && r.Last == nil {
		if before != nil && after == nil {
			r.Last = &p.defaultLimit
		} else {
			r.First = &p.defaultLimit
		}
	}
	limit, err := p.largerLimit(r.First, r.Last)
	if err != nil {
		return Connection[T]{}, err
	}

	// Read from After toward Before, or the other way if only the last rows are wanted.
	s := Seek[K]{Key: after, Limit: limit + 1}
	end := before
	if r.First == nil {
		s = Seek[K]{Key: before, Backward: true, Limit: limit + 1}
		end = after
	}
	edges, err := p.edgesUntil(ctx, r.Query, s, end, fetch)
	if err != nil {
		return Connection[T]{}, err
	}
	if s.Backward {
		slices.Reverse(edges)
	}

	var info PageInfo
	found := len(edges)
	if r.First != nil {
		info.HasNextPage = found > *r.First
		edges = edges[:min(found, *r.First)]
	} else if before != nil {
		info.HasNextPage, err = p.hasRowFrom(ctx, before, false, fetch)
	}
	if r.Last != nil {
		info.HasPreviousPage = found > *r.Last
		edges = edges[max(len(edges)-*r.Last, 0):]
	} else if after != nil {
		info.HasPreviousPage, err = p.hasRowFrom(ctx, after, true, fetch)
	}
	if err != nil {
		return Connection[T]{}, err
	}
	if len(edges) > 0 {
		info.StartCursor = new(edges[0].Cursor)
		info.EndCursor = new(edges[len(edges)-1].Cursor)
	}
	return Connection[T]{Edges: edges, PageInfo: info}, nil
}

// edgeKey returns the key in an edge's cursor, or nil if there is no cursor.
func (p *Pager[T, K]) edgeKey(query string, cursor *string) (*K, error) {
	if cursor == nil || *cursor == "" {
		return nil, nil
	}
	at, err := p.codec.Decode(query, *cursor)
	if err != nil {
		return nil, err
	}
	if at.Inclusive {
		return nil, fmt.Errorf("%w: it leads back from an empty page, and belongs to no row", ErrCursor)
	}
	return &at.Key, nil
}

func (p *Pager[T, K]) largerLimit(first, last *int) (int, error) {
	larger := 0
	for _, limit := range []*int{first, last} {
		if limit == nil {
			continue
		}
		if *limit < 0 || *limit > p.maxLimit {
			return 0, fmt.Errorf("%w: %d is not in 0 to %d", ErrLimit, *limit, p.maxLimit)
		}
		larger = max(larger, *limit)
	}
	return larger, nil
}

// edgesUntil returns the edges that s reads, up to the key end, which may be nil.
func (p *Pager[T, K]) edgesUntil(
	ctx context.Context, query string, s Seek[K], end *K, fetch Fetch[T, K],
) ([]Edge[T], error) {
	rows, err := p.read(ctx, s, fetch)
	if err != nil {
		return nil, err
	}
	edges := make([]Edge[T], len(rows))
	for i, row := range rows {
		cursor, err := p.codec.Encode(query, position[K]{Key: p.key(row)})
		if err != nil {
			return nil, err
		}
		edges[i] = Edge[T]{Node: row, Cursor: cursor}
	}
	if end == nil || len(edges) == 0 {
		return edges, nil
	}

	// Only the Fetch knows how keys compare, and end's row may be gone. So ask it for
	// the first row from end on, and stop there. Equal keys have equal cursors.
	stopKey := *end
	stopRows, err := p.rowFrom(ctx, end, s.Backward, fetch)
	if err != nil {
		return nil, err
	}
	if len(stopRows) > 0 {
		stopKey = p.key(stopRows[0])
	}
	for _, key := range []K{*end, stopKey} {
		stop, err := p.codec.Encode(query, position[K]{Key: key})
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(edges, func(e Edge[T]) bool { return e.Cursor == stop }); i >= 0 {
			return edges[:i], nil
		}
	}
	return edges, nil
}

// rowFrom reads key's row, or else the nearest beyond it. It finds none in a list that
// cannot be read that way: the specification lets a server not know.
func (p *Pager[T, K]) rowFrom(ctx context.Context, key *K, backward bool, fetch Fetch[T, K]) ([]T, error) {
	rows, err := p.read(ctx, Seek[K]{Key: key, Backward: backward, Inclusive: true, Limit: 1}, fetch)
	if errors.Is(err, errDirection) {
		return nil, nil
	}
	return rows, err
}

func (p *Pager[T, K]) hasRowFrom(ctx context.Context, key *K, backward bool, fetch Fetch[T, K]) (bool, error) {
	rows, err := p.rowFrom(ctx, key, backward, fetch)
	return len(rows) > 0, err
}
