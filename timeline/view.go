package timeline

import (
	"context"
	"slices"
	"time"
)

// A view says which posts belong in a timeline and which lists hold them. It is
// shared between goroutines, and never changes.
type view struct {
	authors []int64 // whose posts belong, in ascending order
	keys    []Key   // the timeline's own list, then one for each pulled author
	version int64   // of the follows that gave authors
	// pulledVersion is that of the sourceState that gave keys, if there is one.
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
	if v, found := f.views.Get(key.User); found {
		return v, true, nil
	}
	v, err = f.loadHomeView(ctx, key.User)
	return v, false, err
}

// loadHomeView reads a user's view from the durable stores, and keeps it.
func (f *Feed) loadHomeView(ctx context.Context, user int64) (view, error) {
	ticket := f.views.Ticket()
	following, err := f.reader.Following(ctx, user)
	if err != nil {
		return view{}, wrap("reading follows", err)
	}
	pulled, pulledVersion, err := f.pulledAmong(ctx, following.Authors)
	if err != nil {
		return view{}, wrap("reading pulled authors", err)
	}
	v := view{authors: following.Authors, keys: []Key{{HomeList, user}}, version: following.Version}
	v.pulledVersion = pulledVersion
	if i, found := slices.BinarySearch(v.authors, user); !found {
		v.authors = slices.Insert(v.authors, i, user)
	}
	for _, author := range pulled {
		v.keys = append(v.keys, Key{AuthorList, author})
	}
	f.views.Put(ticket, user, v)
	return v, nil
}

// pulledAmong returns those of authors whose lists a reader must pull.
func (f *Feed) pulledAmong(ctx context.Context, authors []int64) (pulled []int64, version int64, err error) {
	if f.tail == nil {
		pulled, err = f.posts.Pulled(ctx, authors)
		return pulled, 0, err
	}
	check, err := f.servers.forReader(ctx, time.Now())
	if err != nil {
		return nil, 0, nil //nolint:nilerr // the cache is down, so no list will be read
	}
	for _, author := range authors {
		if check.state.isPulled(author) {
			pulled = append(pulled, author)
		}
	}
	return pulled, check.state.pulledVersion, nil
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
