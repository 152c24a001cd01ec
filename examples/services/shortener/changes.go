package main

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// A cache can hold an old version of a link. Memory misses every change that another
// instance makes. Redis misses one if it was down, or the instance crashed after the
// commit, or it went back to a snapshot or a replica. Neither holds a link for longer
// than sharedTTL, though. So the database marks each change for a little longer than
// that, every instance follows the marks, and a cached version counts only if no newer
// one is known.

const (
	pollInterval = time.Second
	// A poll reads the changes since pollOverlap before the last one, since a change
	// is dated before it commits. Each reloadInterval it reads all, for one that took
	// longer still.
	pollOverlap    = web.Timeout + 5*time.Second
	reloadInterval = time.Minute
	// markTTL also covers a slow read that caches an old version after the change.
	markTTL = sharedTTL + time.Minute
)

// recentChanges knows the latest version of each link that changed within markTTL.
type recentChanges struct {
	store    *store
	reloaded time.Time // only poll uses it

	mu     sync.RWMutex
	polled time.Time         // when the last poll that every shard answered began
	latest map[string]change // by [link.key]
}

type change struct {
	version int64
	seen    time.Time
}

func followChanges(ctx context.Context, a *app.App, s *store) (*recentChanges, error) {
	r := &recentChanges{store: s, latest: map[string]change{}}
	a.Every("follow changes to links", pollInterval, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, loadTimeout)
		defer cancel()
		return r.poll(ctx)
	})
	a.Every("forget old changes to links", reloadInterval, r.prune)
	return r, r.poll(ctx)
}

func (r *recentChanges) isOutdated(l *link) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return l.Version < r.latest[l.key()].version
}

// isCurrent reports whether every change from more than maxLag ago is known.
func (r *recentChanges) isCurrent(now time.Time) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return now.Sub(r.polled) < maxLag
}

func (r *recentChanges) add(links ...link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range links {
		if l.Version > r.latest[l.key()].version {
			r.latest[l.key()] = change{l.Version, time.Now()}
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
		links, err := sqlrows.QueryAll(ctx, shard.Store, func(row sqlrows.Row) (l link, err error) {
			err = row.Scan(&l.Code, &l.Alias, &l.Version)
			return l, err
		}, `SELECT code, alias, version FROM links WHERE changed_at >= $1`, since.UnixMicro())
		r.add(links...)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	r.mu.Lock()
	r.polled = start
	r.mu.Unlock()
	if reload {
		r.reloaded = start
	}
	return nil
}

// prune forgets the changes that are older than anything in a cache.
func (r *recentChanges) prune(ctx context.Context) error {
	oldest := time.Now().Add(-markTTL)
	r.mu.Lock()
	maps.DeleteFunc(r.latest, func(_ string, c change) bool { return c.seen.Before(oldest) })
	r.mu.Unlock()

	var errs []error
	for _, shard := range r.store.shards {
		_, err := shard.ExecContext(ctx, `UPDATE links SET changed_at = NULL WHERE changed_at < $1`, oldest.UnixMicro())
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
