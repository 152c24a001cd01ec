package rank

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/timeline"
)

// A Timeline is the main source of candidates. A [timeline.Feed] is one.
type Timeline interface {
	// Home behaves as [timeline.Feed.Home] does.
	Home(ctx context.Context, user int64, q timeline.Query) (timeline.Page[timeline.Post], error)
	// InHome behaves as [timeline.Feed.InHome] does.
	InHome(ctx context.Context, user int64, ids []int64) ([]int64, error)
}

// A filterer is a Timeline that can apply a filter to the other sources' posts too.
type filterer interface {
	Hidden(ctx context.Context, filter *timeline.Filter, ids []int64) ([]int64, error)
}

// A Loader returns the signals of a few hundred distinct posts at most, for one
// reader. It leaves out those that are deleted, unknown or not for this reader,
// sponsored ones included, and the scroll skips them. It is called
// concurrently, and its map is only read.
type Loader func(ctx context.Context, user int64, ids []int64) (map[int64]Signals, error)

// A Request asks for a page. The zero Request starts a scroll.
type Request struct {
	// Cursor is the previous page's Next, or empty to start.
	Cursor string
	// Limit is the page's size, sponsored posts included, up to [MaxLimit].
	// Default [timeline.DefaultLimit].
	Limit int
	// Filter, if not nil, hides posts from every source, sponsored ones included. Pass
	// it with each page; a post that it newly hides leaves a scroll in progress. The
	// Timeline must have the Hidden method of [timeline.Feed].
	Filter *timeline.Filter
}

// A Page is part of a ranked scroll.
type Page struct {
	// Items is never nil.
	Items []Item `json:"items"`
	// Next is the cursor of the next page, or empty at the end.
	Next string `json:"next_cursor,omitempty"`
}

// An Item is a post, and why it is there.
type Item struct {
	ID int64 `json:"post_id,string"`
	// Sponsored posts must be marked as such to the reader. They have no Score.
	Sponsored bool `json:"sponsored"`
	// Suggested is true for any other post by an author whom the reader does not follow.
	Suggested bool `json:"suggested,omitempty"`
	// Sources names every source that offered the post.
	Sources []string `json:"sources"`
	Score   Score    `json:"score,omitempty"`
}

// Why explains the item, as in "timeline, trending: 1.30 = age 1.00 + photo 0.30".
func (it Item) Why() string {
	from := strings.Join(it.Sources, ", ")
	if it.Sponsored {
		return from
	}
	return from + ": " + it.Score.String()
}

// Stats counts what one [Ranker] has done.
type Stats struct {
	// Pages is the number of pages served, and Sponsored the number of
	// sponsored posts on them.
	Pages, Sponsored int64
	// SourceErrors is the number of calls to sources, the sponsored one
	// included, that failed, panicked or took too long.
	SourceErrors int64
}

// A Ranker serves ranked pages. It is safe for concurrent use.
type Ranker struct {
	home    Timeline
	load    Loader
	opts    Options
	sources []*sourceCaller
	sponsor *sourceCaller
	names   []string // of the sources, by their number in a sourceSet
	codec   *pagination.Codec[cursor]
	query   string // with a user's id, what a cursor is bound to

	pages, sponsored, sourceErrors atomic.Int64
}

// New returns a ranker. The secret seals its cursors: at least
// [pagination.MinSecretBytes] random bytes, the same on every instance.
func New(home Timeline, load Loader, secret []byte, opts *Options) (*Ranker, error) {
	if home == nil || load == nil {
		return nil, fmt.Errorf("%w: a ranker needs a timeline and a loader", ErrInvalid)
	}
	o, err := cmp.Or(opts, &Options{}).resolve()
	if err != nil {
		return nil, err
	}
	codec, err := pagination.NewCodec[cursor](secret, &pagination.CodecOptions{OldSecrets: o.OldSecrets})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	r := &Ranker{home: home, load: load, opts: o, codec: codec, names: []string{FromTimeline}}
	for _, s := range o.Sources {
		r.sources = append(r.sources, &sourceCaller{Source: s})
		r.names = append(r.names, s.Name)
	}
	if o.Sponsored != nil {
		r.sponsor = &sourceCaller{Source: Source{FromSponsored, o.Sponsored}}
	}
	r.query = fmt.Sprintf("%s %q ", cursorFormat, r.names)
	return r, nil
}

// Page returns a page of a user's ranked feed. A bad request fails with
// [ErrInvalid], and also with [pagination.ErrLimit] or [pagination.ErrCursor]
// if that part is to blame. A cursor opens only for the user it was made for.
func (r *Ranker) Page(ctx context.Context, user int64, req Request) (Page, error) {
	limit := cmp.Or(req.Limit, timeline.DefaultLimit)
	if user <= 0 {
		return Page{}, fmt.Errorf("%w: user id %d is not positive", ErrInvalid, user)
	}
	if limit < 0 || limit > MaxLimit {
		return Page{}, fmt.Errorf("%w: %w: %d is not 1 to %d", ErrInvalid, pagination.ErrLimit, limit, MaxLimit)
	}
	if _, canFilter := r.home.(filterer); req.Filter != nil && !canFilter {
		return Page{}, fmt.Errorf("%w: a %T has no Hidden method to filter with", ErrInvalid, r.home)
	}
	if err := ctx.Err(); err != nil {
		return Page{}, fmt.Errorf("rank: %w", err)
	}
	query := r.query + strconv.FormatInt(user, 10)
	s := &scroll{Ranker: r, user: user, filter: req.Filter, signals: map[int64]*Signals{}, inHome: map[int64]bool{}}
	if req.Cursor == "" {
		if err := s.start(ctx, time.Now()); err != nil {
			return Page{}, err
		}
	} else {
		c, err := r.codec.Decode(query, req.Cursor)
		if err != nil {
			return Page{}, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		s.resume(c)
	}
	items, err := s.take(ctx, limit)
	if err != nil {
		return Page{}, err
	}
	page := Page{Items: items}
	if s.more() {
		page.Next, err = r.codec.Encode(query, s.cursor())
		if err != nil {
			return Page{}, fmt.Errorf("rank: making a cursor: %w", err)
		}
	}
	r.pages.Add(1)
	for _, it := range items {
		if it.Sponsored {
			r.sponsored.Add(1)
		}
	}
	return page, nil
}

// Stats returns the ranker's counts so far.
func (r *Ranker) Stats() Stats {
	return Stats{Pages: r.pages.Load(), Sponsored: r.sponsored.Load(), SourceErrors: r.sourceErrors.Load()}
}
