package timeline

import (
	"context"
	"fmt"
	"slices"
)

// MaxScan is how many posts one page offers to Filter.HidePosts before it stops short.
const MaxScan = 5000

// A Filter hides posts from one reader, as for mutes and blocks. The page is filled
// from older posts instead. A filter changes nothing in the cache, so it takes effect
// at once and may differ from page to page.
type Filter struct {
	// HideAuthors has up to [MaxFollowing] authors, in any order. However much they
	// post, pages are full until the timeline ends.
	HideAuthors []int64
	// HidePosts, if not nil, is for any other rule, such as muted words. It gets the
	// posts in batches, which it must not change, and returns the ids of those to
	// hide. A page that is still short after [MaxScan] posts is returned as it is,
	// perhaps empty, and its Older leads on from the last of them.
	HidePosts func(ctx context.Context, posts []Post) ([]int64, error)
}

// resolve checks a filter, which may be nil, and returns a copy with its authors sorted.
func (f *Filter) resolve() (Filter, error) {
	if f == nil {
		return Filter{}, nil
	}
	if len(f.HideAuthors) > MaxFollowing {
		return Filter{}, fmt.Errorf("%w: %d hidden authors, and the limit is %d",
			ErrInvalid, len(f.HideAuthors), MaxFollowing)
	}
	return Filter{HideAuthors: slices.Sorted(slices.Values(f.HideAuthors)), HidePosts: f.HidePosts}, nil
}

// keep returns the posts that a resolved filter does not hide.
func (f Filter) keep(ctx context.Context, posts []Post) ([]Post, error) {
	kept := slices.DeleteFunc(slices.Clone(posts), func(p Post) bool { return inSorted(f.HideAuthors, p.Author) })
	if f.HidePosts == nil || len(kept) == 0 {
		return kept, nil
	}
	hidden, err := f.HidePosts(ctx, kept)
	if err != nil {
		return nil, wrap("filtering posts", err)
	}
	hidden = slices.Sorted(slices.Values(hidden))
	return slices.DeleteFunc(kept, func(p Post) bool { return inSorted(hidden, p.ID) }), nil
}

// Hidden returns those of up to [MaxScan] posts that a filter hides, in any order. It is
// for posts that came from elsewhere, such as a trending list. Ids that are unknown or
// deleted are not among them.
func (f *Feed) Hidden(ctx context.Context, filter *Filter, ids []int64) ([]int64, error) {
	resolved, err := filter.resolve()
	if err != nil {
		return nil, err
	}
	posts, err := f.livePosts(ctx, ids)
	if err != nil {
		return nil, err
	}
	kept, err := resolved.keep(ctx, posts)
	if err != nil {
		return nil, err
	}
	keptIDs := idsOf(kept)
	return slices.DeleteFunc(idsOf(posts), func(id int64) bool { return inSorted(keptIDs, id) }), nil
}

// A selection is what a read of a timeline found.
type selection struct {
	posts  []Post // those that the filter kept, newest first
	newest int64  // the first id read, kept or not
	resume int64  // the last id read if the read stopped at MaxScan, and otherwise 0
}

// selectPosts reads a timeline until it has the posts for a page, and one more to
// show whether another page follows.
func (f *Feed) selectPosts(ctx context.Context, key Key, q Query, filter Filter, overlap int) (selection, error) {
	want := q.Limit + max(overlap, 1)
	var found selection
	before := q.Before
	batchSize := want
	scanned := 0
	for {
		batch, err := f.newest(ctx, key, filter.HideAuthors, before, batchSize)
		if err != nil || len(batch) == 0 {
			return found, err
		}
		found.newest = max(found.newest, batch[0].ID)
		if filter.HidePosts == nil { // newest has left out the hidden authors
			found.posts = batch
			return found, nil
		}
		ended := len(batch) < batchSize
		before = batch[len(batch)-1].ID
		scanned += len(batch)

		// A poll ends after its overlap, whether or not those posts are hidden.
		fresh := countNewer(batch, q.After)
		old := len(batch) - fresh
		if old > 0 && old >= overlap {
			batch = batch[:fresh+overlap]
			ended = true
		}
		overlap -= old

		kept, err := filter.keep(ctx, batch)
		found.posts = append(found.posts, kept...)
		if err != nil || ended || len(found.posts) >= want {
			return found, err
		}
		switch {
		case old > 0: // only the rest of the overlap is left
			batchSize = overlap
		case scanned >= MaxScan:
			found.resume = before
			return found, nil
		default:
			batchSize = min(2*batchSize, MaxLimit, MaxScan-scanned)
		}
	}
}

func inSorted(ids []int64, id int64) bool {
	_, found := slices.BinarySearch(ids, id)
	return found
}
