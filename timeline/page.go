package timeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
)

// DefaultLimit is the size of a page whose query gives none.
const DefaultLimit = 20

// A Query selects a page. The zero Query selects the newest. To scroll, set
// Before to each page's Older, and stop when that is 0.
type Query struct {
	// Limit is the page's size, up to [MaxLimit]. Default [DefaultLimit].
	Limit int
	// Before, a page's Older, selects the posts older than that page.
	Before int64
	// After, a page's Newer, polls for posts newer than that page. If there are
	// more than Limit, the newest come first: keep After and set Before to
	// Older until that is 0.
	//
	// A post can arrive after one with a larger id. So a poll's last page ends
	// with up to Options.Overlap posts at or below After, over and above Limit,
	// and the caller drops those that it has shown.
	After int64
	// Filter, if not nil, hides some posts from this reader.
	Filter *Filter
}

// A Page is part of a timeline.
type Page[T any] struct {
	// Items is newest first.
	Items []T `json:"items"`
	// Older is the Before of the next page, or 0 at the end.
	Older int64 `json:"older,string,omitempty"`
	// Newer is the After of the next poll. It is 0 if the query had a Before.
	Newer int64 `json:"newer,string,omitempty"`
}

// Home returns a page of the posts by a user and by those the user follows.
func (f *Feed) Home(ctx context.Context, user int64, q Query) (Page[Post], error) {
	return f.page(ctx, Key{HomeList, user}, q)
}

// User returns a page of one author's posts.
func (f *Feed) User(ctx context.Context, author int64, q Query) (Page[Post], error) {
	return f.page(ctx, Key{AuthorList, author}, q)
}

// Unread counts the posts by other users that are newer than q.After in a user's home
// timeline, and that q.Filter does not hide. It stops at q.Limit and then reports more,
// for a badge such as "99+". It also reports more if the filter stopped at [MaxScan].
// It costs what a page of that size does.
func (f *Feed) Unread(ctx context.Context, user int64, q Query) (n int, more bool, err error) {
	filter, err := q.Filter.resolve()
	if err != nil {
		return 0, false, err
	}
	at, _ := slices.BinarySearch(filter.HideAuthors, user)
	filter.HideAuthors = slices.Insert(filter.HideAuthors, at, user)
	page, err := f.readPage(ctx, Key{HomeList, user}, q, filter, 0)
	return len(page.Items), page.Older != 0, err
}

func (f *Feed) page(ctx context.Context, key Key, q Query) (Page[Post], error) {
	filter, err := q.Filter.resolve()
	if err != nil {
		return Page[Post]{}, err
	}
	overlap := 0
	if q.After != 0 {
		overlap = f.opts.Overlap
	}
	page, err := f.readPage(ctx, key, q, filter, overlap)
	if err == nil {
		f.counters.pages.Add(1)
	}
	return page, err
}

func (f *Feed) readPage(ctx context.Context, key Key, q Query, filter Filter, overlap int) (Page[Post], error) {
	if err := cmp.Or(checkIDs(key.User), resolveSetting("Limit", &q.Limit, DefaultLimit, MaxLimit)); err != nil {
		return Page[Post]{}, err
	}
	if q.Before < 0 || q.After < 0 {
		return Page[Post]{}, fmt.Errorf("%w: a cursor is negative", ErrInvalid)
	}
	if err := f.catchUp(ctx); err != nil {
		return Page[Post]{}, err
	}
	found, err := f.selectPosts(ctx, key, q, filter, overlap)
	if err != nil {
		return Page[Post]{}, err
	}
	posts := found.posts
	if posts == nil {
		posts = []Post{} // an empty array in JSON, not null
	}

	var page Page[Post]
	// The first fresh posts are newer than q.After, and the rest are the overlap.
	fresh := countNewer(posts, q.After)
	if fresh > q.Limit {
		page.Items = posts[:q.Limit]
		page.Older = posts[q.Limit-1].ID
	} else {
		page.Items = posts[:min(fresh+overlap, len(posts))]
		page.Older = found.resume
	}
	if q.Before == 0 {
		page.Newer = max(q.After, found.newest)
	}
	return page, nil
}

// countNewer returns how many of posts, which are newest first, have ids above after.
func countNewer(posts []Post, after int64) int {
	return sort.Search(len(posts), func(i int) bool { return posts[i].ID <= after })
}

// An Entry is a post with the caller's content for it.
type Entry[T any] struct {
	Post
	Value T `json:"value"`
}

// Hydrate fetches the content of a page with one call of load, or none if the
// page is empty. Posts that are missing from load's result are left out. The
// cursors stay as they were, so even an emptied page leads on to the next.
func Hydrate[T any](
	ctx context.Context, page Page[Post], load func(ctx context.Context, ids []int64) (map[int64]T, error),
) (Page[Entry[T]], error) {
	if load == nil {
		return Page[Entry[T]]{}, fmt.Errorf("%w: Hydrate needs a load function", ErrInvalid)
	}
	full := Page[Entry[T]]{Items: make([]Entry[T], 0, len(page.Items)), Older: page.Older, Newer: page.Newer}
	if len(page.Items) == 0 {
		return full, nil
	}
	values, err := load(ctx, idsOf(page.Items))
	if err != nil {
		return Page[Entry[T]]{}, wrap("hydrating", err)
	}
	for _, p := range page.Items {
		if v, found := values[p.ID]; found {
			full.Items = append(full.Items, Entry[T]{Post: p, Value: v})
		}
	}
	return full, nil
}

func idsOf(posts []Post) []int64 {
	ids := make([]int64, len(posts))
	for i, p := range posts {
		ids[i] = p.ID
	}
	return ids
}
