package timeline

import (
	"context"
	"slices"
	"time"
)

const (
	// spareIDs is how many extra ids are read from each list, to stand in for
	// posts that turn out to be deleted.
	spareIDs = 16
	// hiddenAuthorsFactor is how many times more ids are read when some authors are
	// hidden. If those wrote even more of the list, the post store fills the page.
	hiddenAuthorsFactor = 4
)

// newest returns a timeline's n newest posts below before, except those of the
// hidden authors, who are in ascending order. It takes what the cached lists hold
// without a gap and asks the post store for the rest, so it returns fewer than n
// only at the timeline's true end.
func (f *Feed) newest(ctx context.Context, key Key, hidden []int64, before int64, n int) ([]Post, error) {
	span := Span{Before: before, N: n + spareIDs, Idle: f.opts.Idle}
	if len(hidden) > 0 {
		span.N *= hiddenAuthorsFactor
	}
	v, windows, err := f.windows(ctx, key, span)
	if err != nil {
		return nil, err
	}
	if len(hidden) > 0 {
		v, windows = v.without(hidden, windows)
		if len(v.authors) == 0 {
			return nil, nil
		}
	}
	posts := make([]Post, 0, n)
	if windows != nil {
		ids, floor := merge(windows, span.N)
		for batch := range slices.Chunk(ids, max(n, spareIDs)) { // the spares, only if needed
			posts, err = f.appendVisible(ctx, posts, v, batch)
			if err != nil {
				return nil, err
			}
			if len(posts) >= n {
				return posts[:n], nil
			}
		}
		if floor == 0 { // the lists reach back to the first post
			return posts, nil
		}
		if before == 0 || floor < before {
			before = floor + 1
		}
	}

	rest, err := f.fallBack(ctx, v, before, n-len(posts))
	return append(posts, rest...), err
}

// fallBack reads posts from the post store, in place of the cache.
func (f *Feed) fallBack(ctx context.Context, v view, before int64, n int) ([]Post, error) {
	f.counters.fallbacks.Add(1)
	if err := f.queries.Acquire(ctx, 1); err != nil {
		return nil, wrap("waiting for the post store", err)
	}
	defer f.queries.Release(1)
	posts, err := f.reader.Recent(ctx, v.authors, before, n)
	return posts, wrap("reading recent posts", err)
}

// merge joins windows of up to n ids into one, newest first and without
// repeats. The result is complete above floor, and has nothing at or below it.
func merge(windows []Window, n int) (ids []int64, floor int64) {
	for _, w := range windows {
		floor = max(floor, w.Floor)
		if len(w.IDs) == n { // the list may go on below its window
			floor = max(floor, w.IDs[n-1]-1)
		}
	}
	if len(windows) == 1 {
		return windows[0].IDs, floor
	}
	merged := List{ring: make([]int64, n), limit: n, floor: floor, newest: floor}
	for _, w := range windows {
		for _, id := range w.IDs {
			if id <= merged.floor {
				break
			}
			merged.Add(id)
		}
	}
	return merged.Before(nil, 0, n), merged.floor
}

// windows returns a timeline's view and a window on each of its lists,
// rebuilding those that need it. It returns no windows if the cache cannot
// serve them all just now.
func (f *Feed) windows(ctx context.Context, key Key, span Span) (view, []Window, error) {
	v, cached, err := f.view(ctx, key)
	if err != nil {
		return view{}, nil, err
	}
	windows, stale := f.read(ctx, v, span)
	if cached && slices.Contains(stale, key) {
		// Another process may have dropped or rebuilt the list for a new follow.
		v, err = f.loadHomeView(ctx, key.User)
		if err != nil {
			return view{}, nil, err
		}
		windows, stale = f.read(ctx, v, span)
	}
	if len(stale) > 0 {
		if err := f.rebuildAll(ctx, v, stale); err != nil {
			return view{}, nil, err
		}
		// A shared rebuild may have begun before this call, so its result could
		// lack the caller's own post. The list has had the pushes since.
		windows, _ = f.read(ctx, v, span)
	}
	return v, windows, nil
}

// read returns a view's windows, or else the lists that need a rebuild, or
// neither if the cache is down.
func (f *Feed) read(ctx context.Context, v view, span Span) (windows []Window, stale []Key) {
	now := time.Now()
	servers, err := f.servers.forReader(ctx, now)
	if err == nil {
		windows, err = f.cache.Read(ctx, v.keys, span)
	}
	if err != nil {
		f.cacheFailed(ctx, err)
		return nil, nil
	}
	if servers.state != nil && v.keys[0].Kind == HomeList && v.pulledVersion != servers.state.pulledVersion {
		return nil, v.keys[:1] // which makes the caller load the view again
	}
	for i, w := range windows {
		maxAge := f.opts.MaxAge
		if servers.isSuspect(w) {
			maxAge = min(maxAge, f.opts.Recheck)
		}
		followsChanged := i == 0 && w.Version != v.version
		if !w.Ready || now.Sub(w.Started) > maxAge || followsChanged {
			stale = append(stale, v.keys[i])
		}
	}
	if len(stale) > 0 {
		return nil, stale
	}
	return windows, nil
}
