package main

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"
)

// Redis can hold an old version of a link: it was down during a change, or the
// instance crashed after the commit, or Redis went back to a snapshot or a replica.
// It cannot hold one for longer than sharedTTL, though. So the database marks each
// change for a little longer than that, every instance follows the marks, and a
// version in Redis counts only if no newer one is known.

const (
	pollInterval = time.Second
	// A poll reads the changes since pollOverlap before the last one, since a change
	// is dated before it commits. Each reloadInterval it reads all, for one that took
	// longer still.
	pollOverlap    = 5 * time.Second
	reloadInterval = time.Minute
	// markTTL also covers a slow read that puts an old version in Redis after the change.
	markTTL = sharedTTL + time.Minute
)

// recentChanges knows the latest version of each link that changed within markTTL.
type recentChanges struct {
	store            *store
	polled, reloaded time.Time // only poll uses them

	mu     sync.RWMutex
	latest map[string]change // by code
}

type change struct {
	version int64
	seen    time.Time
}

func (r *recentChanges) isOutdated(l link) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return l.Version < r.latest[l.Code].version
}

func (r *recentChanges) add(links ...link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range links {
		if l.Version > r.latest[l.Code].version {
			r.latest[l.Code] = change{l.Version, time.Now()}
		}
	}
}

// poll learns of other instances' changes, from every shard that answers.
func (r *recentChanges) poll(ctx context.Context) error {
	start := time.Now()
	since := r.polled.Add(-pollOverlap)
	reload := start.Sub(r.reloaded) > reloadInterval
	if reload {
		since = start.Add(-markTTL)
	}
	var errs []error
	for _, shard := range r.store.shards {
		links, err := shard.links(ctx, `changed_at >= $1`, since.UnixMicro())
		r.add(links...)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	r.polled = start
	if reload {
		r.reloaded = start
	}
	return nil
}

// prune forgets the changes that are older than anything in Redis.
func (r *recentChanges) prune(ctx context.Context) error {
	oldest := time.Now().Add(-markTTL)
	r.mu.Lock()
	maps.DeleteFunc(r.latest, func(_ string, c change) bool { return c.seen.Before(oldest) })
	r.mu.Unlock()

	var errs []error
	for _, shard := range r.store.shards {
		_, err := write(ctx, shard.Store, `UPDATE links SET changed_at = NULL WHERE changed_at < $1`, oldest.UnixMicro())
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
