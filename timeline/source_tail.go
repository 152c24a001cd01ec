package timeline

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gathuni/gathuni/internal/localcache"
)

// A Source does not say which posts are pending, so a feed tails it: each second it scans
// the posts above a checkpoint, and delivers those that it has not yet seen.
//
// Ids do not commit in order. If the checkpoint moved to 103 as soon as that was
// delivered, a slow transaction's 101 would never be found. So it moves to 103 only after
// a scan that began a minute after 103 was first seen, and never past a pending post.

const (
	// scanInterval is the time between scans, or half of Options.Recheck if that is less.
	scanInterval = time.Second
	// lateCommit is how long after a larger id a post may appear and still be found.
	lateCommit = time.Minute
	// maxBacklog bounds the posts above the checkpoint. Past it, as after a bulk import,
	// the state starts again and readers rebuild their lists.
	maxBacklog = MaxCap
	// firstScanBatch and lastScanBatch are the sizes between which a scan's reads double.
	firstScanBatch, lastScanBatch = 32, 4096
	// countTTL is how long an author is taken to be within the threshold after a count.
	countTTL = time.Minute
)

// A tail is the queue of pending posts of a feed over a Source.
type tail struct {
	feed   *Feed
	source sourceReader
	// overThreshold has the results of recent counts of followers, by author.
	overThreshold *localcache.Cache[int64, bool]

	// Any goroutine may leave posts here for the next call of Pending.
	mu                  sync.Mutex
	announced, finished []Post

	// The feed's draining mutex guards the rest.
	servers    int64          // the sourceState.servers that the rest belongs to
	pending    map[int64]Post // by id
	unshared   []Post         // delivered, but not yet in the cache's list of such posts
	delivered  map[int64]bool // by id, above the checkpoint
	checkpoint int64
	// nextCheckpoint is the newest id of the scan that ended at nextCheckpointSeen.
	nextCheckpoint     int64
	nextCheckpointSeen time.Time
	nextScan           time.Time
}

func newTail(f *Feed, source sourceReader) *tail {
	return &tail{
		feed: f, source: source, pending: map[int64]Post{}, delivered: map[int64]bool{},
		overThreshold: localcache.New[int64, bool](countTTL, localCacheBytes/entryBytes, nil),
	}
}

// announce makes a post pending ahead of the next scan, however old its id is.
func (t *tail) announce(p Post) { t.leave(&t.announced, Post{ID: p.ID, Author: p.Author}) }

// leave adds a post to one of the two lists under mu. They fill only if nothing drains.
func (t *tail) leave(list *[]Post, p Post) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(*list) < maxBacklog {
		*list = append(*list, p)
	}
}

// Delivered is [Posts.Delivered]. For a pulled post it first tells readers to pull the author.
func (t *tail) Delivered(ctx context.Context, p Post) error {
	if p.Pulled {
		check, err := t.feed.servers.forWriter(ctx, time.Now())
		if err != nil {
			return err
		}
		if err := t.feed.push(ctx, []Key{check.state.key(pulledRole)}, p.Author); err != nil {
			return err
		}
		if !check.state.isPulled(p.Author) {
			t.feed.servers.expire()
		}
	}
	t.leave(&t.finished, p)
	return nil
}

// Pending is [Posts.Pending]. The caller holds the feed's draining mutex.
func (t *tail) Pending(ctx context.Context, n int) ([]Post, error) {
	t.collect()
	state, err := t.shareDelivered(ctx)
	if err != nil {
		return nil, err
	}
	if !time.Now().Before(t.nextScan) {
		if err := t.scan(ctx, state); err != nil {
			return nil, err
		}
		t.nextScan = time.Now().Add(min(scanInterval, t.feed.opts.Recheck/2))
	}
	ids := slices.Sorted(maps.Keys(t.pending))
	posts := make([]Post, min(n, len(ids)))
	for i := range posts {
		posts[i] = t.pending[ids[i]]
		posts[i].Pulled, err = t.shouldPull(ctx, state, posts[i].Author)
		if err != nil {
			return nil, err
		}
	}
	return posts, nil
}

// collect takes in what other goroutines have left.
func (t *tail) collect() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range t.finished {
		if _, found := t.pending[p.ID]; found {
			delete(t.pending, p.ID)
			t.unshared = append(t.unshared, p)
		}
	}
	for _, p := range t.announced {
		if len(t.pending) < 2*maxBacklog { // half is for what a scan finds
			t.pending[p.ID] = p
		}
	}
	t.finished = nil
	t.announced = nil
}

// shareDelivered records the latest deliveries in the cache, and returns the present state.
func (t *tail) shareDelivered(ctx context.Context) (*sourceState, error) {
	if len(t.unshared) > 0 {
		// A delivery counts only if the servers that took its pushes are the ones in the state.
		servers, err := t.feed.cache.Servers(ctx)
		if err != nil {
			return nil, err
		}
		if hashServers(servers) != t.servers {
			t.feed.servers.expire()
			t.restart(0)
		}
	}
	check, err := t.feed.servers.forWriter(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	state := check.state
	if state.servers != t.servers {
		t.restart(state.servers)
	}
	t.checkpoint = max(t.checkpoint, state.checkpoint)
	for len(t.unshared) > 0 {
		id := t.unshared[0].ID
		if err := t.feed.push(ctx, []Key{state.key(deliveredRole)}, id); err != nil {
			return nil, err
		}
		t.delivered[id] = true
		t.unshared = t.unshared[1:]
	}
	return state, nil
}

// restart forgets all progress, which was made on other servers than the given ones.
func (t *tail) restart(servers int64) {
	for _, p := range t.unshared {
		t.pending[p.ID] = p
	}
	t.servers = servers
	t.unshared = nil
	clear(t.delivered)
	clear(t.feed.progress)
	t.checkpoint = 0
	t.nextCheckpoint = 0
	t.nextScan = time.Time{}
}

// shouldPull reports whether an author has, or has had, more followers than the threshold.
// Either answer delivers the post, so an old count does no harm.
func (t *tail) shouldPull(ctx context.Context, state *sourceState, author int64) (bool, error) {
	if state.isPulled(author) {
		return true, nil
	}
	return t.overThreshold.LoadOne(ctx, author, func() (bool, error) {
		var after int64
		for left := t.feed.opts.Threshold; left >= 0; {
			n := int(min(left, MaxBatch-1)) + 1
			followers, err := t.source.Followers(ctx, author, after, n)
			if err != nil || len(followers) < n {
				return false, wrap("counting followers", err)
			}
			left -= int64(n)
			after = followers[n-1]
		}
		return true, nil
	})
}
