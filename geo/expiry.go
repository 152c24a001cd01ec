package geo

import (
	"context"
	"time"

	"github.com/google/btree"

	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/internal/ping"
)

const (
	// A write adds at most one point or tombstone and sweeps more than one of
	// each, so memory stays bounded without Run.
	sweepPerWrite = 2
	// sweepBatch bounds how long a full sweep holds the lock at a time.
	sweepBatch    = 128
	sweepInterval = time.Second
)

// Run frees expired points and old removals every second until ctx ends, and
// then returns nil. It is optional: answers never depend on it, and writes free
// memory as they go. It only helps an index that has fallen idle.
func (ix *Index[ID]) Run(ctx context.Context) error {
	background.Loop{Work: ix.sweepAll, Interval: sweepInterval}.Run(ctx)
	return nil
}

func (ix *Index[ID]) sweepAll(ctx context.Context) error {
	now := time.Now()
	for more := true; more && ctx.Err() == nil; {
		ix.mu.Lock()
		more = ix.sweep(now, sweepBatch)
		ix.mu.Unlock()
	}
	return ctx.Err()
}

// sweep frees up to n expired points and n expired tombstones, and reports
// whether there may be more.
func (ix *Index[ID]) sweep(now time.Time, n int) (more bool) {
	cutoff := ping.Cutoff(now, ix.opts.TTL)
	for range n {
		freedPoint := ix.deleteOneExpired(cutoff)
		freedTombstone := ix.removed.deleteOneExpired(now.UnixMilli())
		if !freedPoint && !freedTombstone {
			return false
		}
	}
	return true
}

// deleteOneExpired frees the oldest point if it is from before cutoff. It needs
// no tombstone, since any ping that it would have made stale is expired too.
func (ix *Index[ID]) deleteOneExpired(cutoff int64) bool {
	oldest, ok := ix.byAge.Min()
	if !ok || oldest.ms >= cutoff {
		return false
	}
	ix.delete(oldest.id, ix.points[oldest.id])
	ix.stats.Expired++
	return true
}

// countBefore returns the number of items with a time before ms.
func countBefore[ID comparable](items *btree.BTreeG[timeItem[ID]], ms int64) (count int) {
	items.Ascend(func(item timeItem[ID]) bool {
		if item.ms < ms {
			count++
		}
		return item.ms < ms
	})
	return count
}
