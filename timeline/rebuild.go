package timeline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	// rebuildTimeout bounds a rebuild, including its wait for the post store.
	rebuildTimeout = 10 * time.Second
	// rebuildsPerPage bounds the wait of a reader who follows many authors with
	// cold lists. That page comes from the post store, and later ones go on.
	rebuildsPerPage = 8
	// keptFromRebuild is how many of a rebuild's newest posts the process keeps, so that
	// the page which waits for it need not read them again.
	keptFromRebuild = 256
)

// rebuildAll waits for the rebuilds of a view's lists. Callers who need the
// same list share one rebuild, which outlives any of them that gives up.
func (f *Feed) rebuildAll(ctx context.Context, v view, keys []Key) error {
	for _, key := range keys[:min(len(keys), rebuildsPerPage)] {
		source := v
		if key.Kind == AuthorList {
			source = authorView(key.User)
		}
		done := f.rebuilds.DoChan(fmt.Sprint(key, source.version), func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rebuildTimeout)
			defer cancel()
			return nil, f.rebuild(ctx, key, source)
		})
		select {
		case <-ctx.Done():
			return wrap("waiting for a rebuild", ctx.Err())
		case result := <-done:
			if result.Err != nil {
				return wrap("rebuilding a list", result.Err)
			}
		}
	}
	return nil
}

// rebuild fills a list from the post store. Cache errors are only recorded,
// since the reader can do without the list.
//
// The order is what loses no post. Begin comes before the query, so a post is
// either committed in time for the query or pushed to the unfinished list. If
// that list is evicted and its pushes with it, the token is gone too, and
// Finish does nothing.
func (f *Feed) rebuild(ctx context.Context, key Key, v view) error {
	if err := f.queries.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.queries.Release(1)

	now := time.Now()
	b := Build{
		Token: rand.Uint64(), Version: v.version, Started: now,
		Cap: f.opts.Cap, Timeout: rebuildTimeout, Idle: f.opts.Idle,
		// Another rebuild may have finished since this caller missed. Emptying its list
		// would make more readers miss. One this young serves even if it is suspect.
		KeepSince: now.Add(-min(f.opts.Recheck, f.opts.MaxAge)),
	}
	begun, err := f.cache.Begin(ctx, key, b)
	if err != nil {
		f.cacheFailed(ctx, err)
	}
	if !begun { // the cache is down, or another build has the list
		return nil
	}
	ticket := f.postsByID.Ticket()
	posts, err := f.reader.Recent(ctx, v.authors, 0, b.Cap+1)
	if err != nil {
		return err
	}
	for _, p := range posts[:min(len(posts), keptFromRebuild)] {
		f.postsByID.Put(ticket, p.ID, p)
	}
	var floor int64
	if len(posts) > b.Cap {
		floor = posts[b.Cap].ID
		posts = posts[:b.Cap]
	}
	if err := f.cache.Finish(ctx, key, b, idsOf(posts), floor); err != nil {
		f.cacheFailed(ctx, err)
	}
	f.counters.rebuilds.Add(1)
	return nil
}
