package geo

import (
	"context"
	"math"
	"time"

	"github.com/gathuni/gathuni/internal/ping"
)

const (
	// A write adds at most one point or removal and sweeps more than one of
	// each, so memory stays bounded without Run.
	sweepPerWrite = 2
	// sweepBatch bounds how long a full sweep holds the lock at a time.
	sweepBatch = 256
	sweepEvery = time.Second
)

// A removal is the memory of a Remove, in Unix milliseconds.
type removal struct {
	at     int64 // a Set must be newer than this
	end    int64 // when to forget it
	serial uint64
}

// A timed is an item of a tree that is ordered by time.
type timed[ID comparable] struct {
	ms     int64
	serial uint64
	id     ID
}

func (a timed[ID]) less(b timed[ID]) bool {
	return a.ms < b.ms || a.ms == b.ms && a.serial < b.serial
}

// Run frees expired points and old removals every second until ctx ends, and
// then returns nil. It is optional: answers never depend on it, and writes free
// memory as they go. It only helps an index that has fallen idle.
func (ix *Index[ID]) Run(ctx context.Context) error {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			ix.sweepAll()
		}
	}
}

func (ix *Index[ID]) sweepAll() {
	now := time.Now()
	for more := true; more; {
		ix.mu.Lock()
		more = ix.sweep(now, sweepBatch)
		ix.mu.Unlock()
	}
}

// sweep frees up to n expired points and n old removals, and reports whether
// there may be more. An expired point leaves no trace, since any ping that it
// would have made stale is expired too.
func (ix *Index[ID]) sweep(now time.Time, n int) (more bool) {
	oldest, nowMs := ix.oldest(now), now.UnixMilli()
	for range n {
		more = false
		if t, ok := ix.byAge.Min(); ok && t.ms < oldest {
			ix.drop(t.id, ix.points[t.id])
			ix.stats.Expired++
			more = true
		}
		if t, ok := ix.byEnd.Min(); ok && t.ms < nowMs {
			ix.forget(t.id, ix.removed[t.id])
			more = true
		}
		if !more {
			break
		}
	}
	return more
}

// oldest returns the earliest time of a point that has not expired.
func (ix *Index[ID]) oldest(now time.Time) int64 {
	if ix.opts.TTL == 0 {
		return math.MinInt64
	}
	return now.Add(-ix.opts.TTL).UnixMilli()
}

func (ix *Index[ID]) remember(id ID, at int64, now time.Time) {
	if old, ok := ix.removed[id]; ok {
		at = max(at, old.at)
		ix.forget(id, old)
	} else if len(ix.removed) >= mostRemovals {
		first, _ := ix.byEnd.Min()
		ix.forget(first.id, ix.removed[first.id])
	}
	ix.serial++
	r := removal{at, now.Add(ix.opts.RememberRemovals).UnixMilli(), ix.serial}
	ix.removed[id] = r
	ix.byEnd.ReplaceOrInsert(timed[ID]{r.end, r.serial, id})
}

func (ix *Index[ID]) forget(id ID, r removal) {
	delete(ix.removed, id)
	ix.byEnd.Delete(timed[ID]{ms: r.end, serial: r.serial})
}

func tooFarAhead(at, now time.Time) bool {
	return ping.Millis(at) > now.Add(MaxAhead).UnixMilli()
}
