package timeline

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"
)

// scan makes the Source's new posts pending, and moves the checkpoint if it is time.
func (t *tail) scan(ctx context.Context, state *sourceState) error {
	started := time.Now()
	posts, err := t.postsAbove(ctx, t.checkpoint)
	if err != nil {
		return err
	}
	if len(posts) > maxBacklog {
		t.feed.opts.Logger.WarnContext(ctx, "timeline: too many new posts to deliver; lists will be rebuilt instead")
		defer t.feed.servers.expire()
		return t.feed.cache.Drop(ctx, state.key(checkpointRole))
	}
	if err := t.addPending(ctx, state, posts); err != nil {
		return err
	}

	if t.nextCheckpoint != 0 && started.Sub(t.nextCheckpointSeen) >= lateCommit {
		if err := t.moveCheckpoint(ctx, state); err != nil {
			return err
		}
	}
	if t.nextCheckpoint == 0 && len(posts) > 0 {
		t.nextCheckpoint = posts[0].ID
		t.nextCheckpointSeen = time.Now()
	}
	maps.DeleteFunc(t.delivered, func(id int64, _ bool) bool { return id <= t.checkpoint })
	return t.feed.push(ctx, []Key{state.key(heartbeatRole)}, started.UnixMilli())
}

// postsAbove returns the posts with larger ids, newest first. It stops early once it
// has more than maxBacklog.
func (t *tail) postsAbove(ctx context.Context, id int64) ([]Post, error) {
	var posts []Post
	maxID := int64(math.MaxInt64)
	n := firstScanBatch
	for len(posts) <= maxBacklog {
		batch, err := t.source.Latest(ctx, maxID, n)
		if err != nil {
			return nil, err
		}
		above := countNewer(batch, id)
		posts = append(posts, batch[:above]...)
		if above < n {
			break
		}
		maxID = batch[n-1].ID - 1
		n = min(2*n, lastScanBatch)
	}
	return posts, nil
}

// addPending makes those posts pending that no process has delivered to this cache.
func (t *tail) addPending(ctx context.Context, state *sourceState, posts []Post) error {
	unseen := slices.DeleteFunc(slices.Clone(posts), func(p Post) bool {
		_, isPending := t.pending[p.ID]
		return isPending || t.delivered[p.ID] || p.Author <= 0 // a post with no author is in no timeline
	})
	if len(unseen) == 0 {
		return nil
	}
	// The list also has posts that were deleted since. An id that this misses is only delivered twice.
	shared, err := t.readState(ctx, state.key(deliveredRole), 2*len(posts))
	if err != nil {
		return err
	}
	for _, id := range shared.IDs {
		t.delivered[id] = true
	}
	for _, p := range unseen {
		if !t.delivered[p.ID] {
			t.pending[p.ID] = p
		}
	}
	return nil
}

// moveCheckpoint moves the checkpoint to nextCheckpoint, or to just below the oldest pending post.
func (t *tail) moveCheckpoint(ctx context.Context, state *sourceState) error {
	checkpoint := t.nextCheckpoint
	for id := range t.pending {
		if id > t.checkpoint {
			checkpoint = min(checkpoint, id-1)
		}
	}
	if err := t.feed.push(ctx, []Key{state.key(checkpointRole)}, checkpoint); err != nil {
		return err
	}
	t.checkpoint = max(t.checkpoint, checkpoint)
	t.nextCheckpoint = 0
	return nil
}
