package redisstore

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/timeline"
)

// Every follower of a celebrity reads one list, which lives on one node. So readers
// keep its head, the newest ids, for a second in process and, on a cluster, for a
// second in each of a few copies on other nodes. The list itself then serves a few
// reads a second however many processes there are.
//
// Copies are only a shortcut: a fault in one falls back to the list. A write deletes
// them, and if it fails to, or a slow reader puts one back, that one soon expires.
const (
	headIDs = 256
	headTTL = time.Second
	// maxLocalHeads holds the heads in process to about 32 MB.
	maxLocalHeads = 16_384
	// copyTimeout is how long a failing node that has only a copy can hold up a call.
	copyTimeout = 250 * time.Millisecond
)

// readLocalHeads fills in the reads whose head is in process, and returns the others.
func (t *Timelines) readLocalHeads(reads []*listRead) (missing []*listRead) {
	for _, r := range reads {
		head, found := t.heads.Get(r.key.User)
		r.reply = head
		if !found {
			missing = append(missing, r)
		}
	}
	return missing
}

// readCopies fills in the reads that have a copy in one slot, chosen at random, and
// returns the others.
func (t *Timelines) readCopies(ctx context.Context, reads []*listRead) (missing []*listRead) {
	if len(t.copyPrefixes) == 0 || len(reads) == 0 {
		return reads
	}
	prefix := t.copyPrefixes[rand.IntN(len(t.copyPrefixes))]
	names := make([]string, len(reads))
	for i, r := range reads {
		names[i] = copyName(prefix, r.key)
	}
	pipe := t.store.client.Pipeline()
	heads := pipe.MGet(ctx, names...)
	if !t.tryCopies(ctx, pipe) {
		return reads
	}
	for i, value := range heads.Val() {
		head, found := value.(string)
		reads[i].reply = packedWindow(head)
		if !found {
			missing = append(missing, reads[i])
		}
	}
	return missing
}

func (t *Timelines) writeCopies(ctx context.Context, reads []*listRead) {
	if len(t.copyPrefixes) == 0 || len(reads) == 0 {
		return
	}
	pipe := t.store.client.Pipeline()
	for _, prefix := range t.copyPrefixes {
		for _, r := range reads {
			pipe.Set(ctx, copyName(prefix, r.key), string(r.reply), headTTL)
		}
	}
	t.tryCopies(ctx, pipe)
}

// invalidateHeads discards the heads of the author lists among keys. The copies go
// first, so that they cannot refill the cache in process.
func (t *Timelines) invalidateHeads(ctx context.Context, keys ...timeline.Key) {
	var authors []int64
	pipe := t.store.client.Pipeline()
	for _, key := range keys {
		if key.Kind == timeline.AuthorList {
			authors = append(authors, key.User)
			for _, prefix := range t.copyPrefixes {
				pipe.Del(ctx, copyName(prefix, key))
			}
		}
	}
	if pipe.Len() > 0 {
		t.tryCopies(ctx, pipe)
	}
	for _, author := range authors {
		t.heads.Invalidate(author)
	}
}

func copyName(prefix string, key timeline.Key) string {
	return prefix + strconv.FormatInt(key.User, 10)
}

// tryCopies runs pipe, whose results may be read only if it reports true.
func (t *Timelines) tryCopies(ctx context.Context, pipe redis.Pipeliner) bool {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	_, err := call(ctx, t.store, "use timeline copies", pipe.Exec)
	if err != nil {
		t.store.logger.DebugContext(ctx, "redisstore: going on without copies", "error", err)
	}
	return err == nil
}
