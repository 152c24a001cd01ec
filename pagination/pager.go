package pagination

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
)

// MaxLimit is the highest that [Options].MaxLimit can be set.
const MaxLimit = 1_000_000

// Options configures a [Pager].
type Options struct {
	// DefaultLimit is the page size when a request names none. The default is
	// 20, or MaxLimit if that is less.
	DefaultLimit int
	// MaxLimit is the largest page; a request for more fails with [ErrLimit].
	// The default is 100, or DefaultLimit if that is more.
	MaxLimit int
	// OldSecrets open cursors but make none; see [CodecOptions].
	OldSecrets [][]byte
}

// A Request asks for a page.
type Request struct {
	// Query names the list, and cursors are bound to it; see [Codec.Encode].
	Query string
	// Cursor is a page's Next or Prev, an [Edge]'s cursor, or empty to start.
	Cursor string
	// Limit is the page size, or 0 for the default. It may vary between pages.
	Limit int
	// FromEnd starts at the last page when there is no cursor.
	FromEnd bool
}

// A Page is a run of items, always in the list's own order.
type Page[T any] struct {
	// Items is never nil, so it is an array in JSON.
	Items []T `json:"items"`
	// Next and Prev lead to the neighbouring pages, and are empty at the ends.
	// The one that leads back is set without checking that its rows still exist.
	Next string `json:"next_cursor,omitempty"`
	Prev string `json:"prev_cursor,omitempty"`
}

// A Seek says which rows to read.
type Seek[K any] struct {
	// Key is where to start, or nil for the list's beginning (its end, if
	// Backward). Its row may no longer exist.
	Key *K
	// Backward asks for the rows before Key, in reverse order.
	Backward bool
	// Inclusive asks for Key's own row too. It is set by the cursor that leads
	// back from an empty page, and by [Pager.Connection].
	Inclusive bool
	// Limit is how many rows to read. A pager reads one more than the page shows.
	Limit int

	// plan tells an Order which index range the pager is reading.
	plan *plan[K]
}

// A Fetch reads the rows that s asks for, nearest to s.Key first. It returns
// fewer than s.Limit only at the end of the list. The pager takes over the slice.
//
// A Fetch that passes s to [Order.SQL] may be called several times for one page,
// with another clause each time. If it caches rows, it must do so by the clause
// and its arguments, and not by s.
type Fetch[T, K any] func(ctx context.Context, s Seek[K]) ([]T, error)

// position is what a page's cursor holds.
type position[K any] struct {
	Key       K
	Backward  bool
	Inclusive bool
}

// A Pager pages through items of type T, sorted by a key of type K. It is safe
// for concurrent use.
type Pager[T, K any] struct {
	codec        *Codec[position[K]]
	key          func(T) K
	defaultLimit int
	maxLimit     int
}

// New returns a pager. The key function returns all the values that an item is
// sorted by. No two items may share a key, so end it with an id. See [NewCodec]
// for the secret and the types that K may hold.
func New[T, K any](secret []byte, key func(T) K, opts *Options) (*Pager[T, K], error) {
	if key == nil {
		return nil, fmt.Errorf("%w: the key function is nil", ErrInvalid)
	}
	opts = cmp.Or(opts, &Options{})
	maxLimit := cmp.Or(opts.MaxLimit, max(100, opts.DefaultLimit))
	defaultLimit := cmp.Or(opts.DefaultLimit, min(20, maxLimit))
	if defaultLimit < 1 || defaultLimit > maxLimit || maxLimit > MaxLimit {
		return nil, fmt.Errorf("%w: need 1 <= DefaultLimit (%d) <= MaxLimit (%d) <= %d",
			ErrInvalid, defaultLimit, maxLimit, MaxLimit)
	}
	codec, err := NewCodec[position[K]](secret, &CodecOptions{OldSecrets: opts.OldSecrets})
	if err != nil {
		return nil, err
	}
	return &Pager[T, K]{codec: codec, key: key, defaultLimit: defaultLimit, maxLimit: maxLimit}, nil
}

// Page returns one page. A bad request fails with [ErrCursor] or [ErrLimit]
// before fetch is called, and fetch's error is returned as it is.
func (p *Pager[T, K]) Page(ctx context.Context, r Request, fetch Fetch[T, K]) (Page[T], error) {
	page, _, err := p.page(ctx, r, fetch)
	return page, err
}

// Pages yields the requested page and each one beyond it, in the direction that
// the request leads. It fetches a page only when asked, and stops after an error.
func (p *Pager[T, K]) Pages(ctx context.Context, r Request, fetch Fetch[T, K]) iter.Seq2[Page[T], error] {
	return func(yield func(Page[T], error) bool) {
		request := r // each iteration over the result starts from r
		for {
			page, onward, err := p.page(ctx, request, fetch)
			if !yield(page, err) || onward == "" {
				return
			}
			request.Cursor = onward
		}
	}
}

// page also returns whichever of the page's cursors keeps the request's direction.
func (p *Pager[T, K]) page(ctx context.Context, r Request, fetch Fetch[T, K]) (_ Page[T], onward string, _ error) {
	if fetch == nil {
		return Page[T]{}, "", fmt.Errorf("%w: the fetch function is nil", ErrInvalid)
	}
	s, err := p.seek(r)
	if err != nil {
		return Page[T]{}, "", err
	}
	items, err := p.read(ctx, s, fetch)
	if err != nil {
		return Page[T]{}, "", err
	}

	// The seek asks for one row more than the page shows, to learn whether the list goes on.
	if len(items) >= s.Limit {
		items = items[:s.Limit-1]
		onward, err = p.onwardCursor(r, s, items[len(items)-1])
		if err != nil {
			return Page[T]{}, "", err
		}
	}
	back, err := p.backCursor(r, s, items)
	if err != nil {
		return Page[T]{}, "", err
	}

	if items == nil {
		items = []T{}
	}
	if s.Backward {
		slices.Reverse(items)
		return Page[T]{Items: items, Next: back, Prev: onward}, onward, nil
	}
	return Page[T]{Items: items, Next: onward, Prev: back}, onward, nil
}

// onwardCursor leads on from the last item that a seek read.
func (p *Pager[T, K]) onwardCursor(r Request, s Seek[K], last T) (string, error) {
	cursor, err := p.codec.Encode(r.Query, position[K]{Key: p.key(last), Backward: s.Backward})
	if err == nil && cursor == r.Cursor {
		err = fmt.Errorf("%w: the page ends where it began, so fetch ignores its seek or keys are not unique", ErrInvalid)
	}
	return cursor, err
}

// backCursor leads the way that a seek came from. It is empty if the seek began at an end.
func (p *Pager[T, K]) backCursor(r Request, s Seek[K], items []T) (string, error) {
	if s.Key == nil {
		return "", nil
	}
	if len(items) == 0 {
		// With no row to go back from, ask for exactly what this seek left out.
		return p.codec.Encode(r.Query, position[K]{Key: *s.Key, Backward: !s.Backward, Inclusive: !s.Inclusive})
	}
	return p.codec.Encode(r.Query, position[K]{Key: p.key(items[0]), Backward: !s.Backward})
}

func (p *Pager[T, K]) seek(r Request) (Seek[K], error) {
	limit := cmp.Or(r.Limit, p.defaultLimit)
	if limit < 1 || limit > p.maxLimit {
		return Seek[K]{}, fmt.Errorf("%w: %d is not in 1 to %d", ErrLimit, limit, p.maxLimit)
	}
	if r.Cursor == "" {
		return Seek[K]{Backward: r.FromEnd, Limit: limit + 1}, nil
	}
	at, err := p.codec.Decode(r.Query, r.Cursor)
	return Seek[K]{Key: &at.Key, Backward: at.Backward, Inclusive: at.Inclusive, Limit: limit + 1}, err
}
