package timeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/gathuni/gathuni/internal/localcache"
)

// A view says which posts belong in a timeline and which lists hold them. It is
// shared between goroutines, and never changes.
type view struct {
	authors []int64 // whose posts belong, in ascending order
	keys    []Key   // the timeline's own list, then one for each pulled author
	version int64   // of the follows that gave authors
	// pulledVersion is that of the pulled authors that gave keys.
	pulledVersion int64
}

func (v view) bytes() int { return entryBytes + 8*len(v.authors) + 16*len(v.keys) }

func (v view) shows(p Post) bool { return inSorted(v.authors, p.Author) }

// without takes some authors out of a view, and their lists out of its windows. The
// result serves one page. No list may be rebuilt from it.
func (v view) without(hidden []int64, windows []Window) (view, []Window) {
	isHidden := func(author int64) bool { return inSorted(hidden, author) }
	var shown []Window
	for i, w := range windows {
		if v.keys[i].Kind == HomeList || !isHidden(v.keys[i].User) {
			shown = append(shown, w)
		}
	}
	return view{authors: slices.DeleteFunc(slices.Clone(v.authors), isHidden)}, shown
}

func authorView(author int64) view {
	return view{authors: []int64{author}, keys: []Key{{AuthorList, author}}}
}

// view returns the view of a timeline, and whether it was kept from an earlier call.
func (f *Feed) view(ctx context.Context, key Key) (v view, cached bool, err error) {
	if key.Kind == AuthorList {
		return authorView(key.User), false, nil
	}
	ticket := f.views.Ticket()
	v, cached = f.views.Get(key.User)
	switch {
	case !cached:
		v, err = f.loadHomeView(ctx, key.User)
	case f.recheck != nil && v.pulledVersion != f.recheck.pulled.Load().version:
		v, err = f.keepHomeView(ctx, ticket, key.User, v)
	}
	return v, cached, err
}

// loadHomeView reads a user's view from the durable stores, and keeps it.
func (f *Feed) loadHomeView(ctx context.Context, user int64) (view, error) {
	ticket := f.views.Ticket()
	following, err := f.reader.Following(ctx, user)
	if err != nil {
		return view{}, wrap("reading follows", err)
	}
	v := view{authors: following.Authors, version: following.Version}
	if i, found := slices.BinarySearch(v.authors, user); !found {
		v.authors = slices.Insert(v.authors, i, user)
	}
	return f.keepHomeView(ctx, ticket, user, v)
}

// keepHomeView gives a view the lists of the authors who are now pulled, and keeps it.
func (f *Feed) keepHomeView(ctx context.Context, ticket localcache.Ticket, user int64, v view) (view, error) {
	pulled, pulledVersion, err := f.pulledAmong(ctx, v.authors)
	if err != nil {
		return view{}, wrap("reading pulled authors", err)
	}
	v.keys, v.pulledVersion = []Key{{HomeList, user}}, pulledVersion
	for _, author := range pulled {
		if author != user { // whose posts are in their home list
			v.keys = append(v.keys, Key{AuthorList, author})
		}
	}
	f.views.Merge(ticket, user, func(view) view { return v }) // which does not put off its expiry
	return v, nil
}

// InHome returns those of up to [MaxScan] posts that belong in a user's home timeline, in
// any order: the live ones by the user and by authors whom the user follows. It is for
// posts that came from elsewhere, or from a page that was read some time ago.
func (f *Feed) InHome(ctx context.Context, user int64, ids []int64) ([]int64, error) {
	if err := checkIDs(user); err != nil {
		return nil, err
	}
	posts, err := f.livePosts(ctx, ids)
	if err != nil {
		return nil, err
	}
	v, _, err := f.view(ctx, Key{HomeList, user})
	if err != nil {
		return nil, err
	}
	return idsOf(slices.DeleteFunc(posts, func(p Post) bool { return !v.shows(p) })), nil
}

// livePosts returns the live posts among a caller's ids, in ascending order.
func (f *Feed) livePosts(ctx context.Context, ids []int64) ([]Post, error) {
	if len(ids) > MaxScan {
		return nil, fmt.Errorf("%w: %d posts, and the limit is %d", ErrInvalid, len(ids), MaxScan)
	}
	if err := f.catchUp(ctx); err != nil {
		return nil, err
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	posts, err := f.cachedPosts(ctx, ids)
	for i, p := range posts {
		if p == (Post{}) { // unlike an id from a list, it may be yet to commit
			f.postsByID.Invalidate(ids[i])
		}
	}
	return slices.DeleteFunc(posts, func(p Post) bool { return p == Post{} }), err
}

// appendVisible appends the posts of those ids that belong in the view. This
// check is what hides deleted posts, and pushes that raced an unfollow.
func (f *Feed) appendVisible(ctx context.Context, dst []Post, v view, ids []int64) ([]Post, error) {
	posts, err := f.cachedPosts(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, p := range posts {
		if v.shows(p) {
			dst = append(dst, p)
		}
	}
	return dst, nil
}

// cachedPosts is loadPosts through the process's cache.
func (f *Feed) cachedPosts(ctx context.Context, ids []int64) ([]Post, error) {
	return f.postsByID.Load(ids, func(missing []int64) ([]Post, error) { return f.loadPosts(ctx, missing) })
}

// loadPosts returns the post of each id, or the zero Post for a deleted one.
func (f *Feed) loadPosts(ctx context.Context, ids []int64) ([]Post, error) {
	live, err := f.reader.Get(ctx, ids)
	if err != nil {
		return nil, wrap("reading posts", err)
	}
	byID := make(map[int64]Post, len(live))
	for _, p := range live {
		byID[p.ID] = p
	}
	posts := make([]Post, len(ids))
	for i, id := range ids {
		posts[i] = byID[id]
	}
	return posts, nil
}
