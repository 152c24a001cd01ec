package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/gathuni/gathuni/examples/services/internal/app"
)

const (
	// maxLag is how long an instance may go without seeing another's change.
	maxLag = 2 * time.Second
	// localTTL is how long a link stays in memory while no change to it is known.
	localTTL = time.Minute
	// aloneTTL replaces it where no other instance can exist.
	aloneTTL = 10 * time.Minute
	// unknownTTL is how long the database is not asked again for an unknown code.
	unknownTTL = time.Second
	// localBytes bounds the links in memory, roughly, and maxUnknown the unknown codes.
	localBytes = 128 << 20
	maxUnknown = 100_000
	// staleReadWindow is how long after a change a read may still return what it
	// replaced. An older version that comes later means that a failover lost the change.
	staleReadWindow = maxReplicaLag + loadTimeout + 2*time.Second
)

// A cache is the read path: memory, then Redis, then a replica, then the primary.
//
// Every change, even a delete, is written to both caches as the link's next version,
// and neither takes an older one. So a slow read cannot undo a change.
type cache struct {
	targets *targets
	store   *store
	loader  *loader
	changes *recentChanges
	shared  *sharedCache // nil without Redis, when package app refuses a second instance
	local   *otter.Cache[string, *entry]
	unknown *otter.Cache[string, time.Time] // until when
}

// An entry is a link in memory. It does not change.
type entry struct {
	link
	location []string  // the header's value, made once
	read     time.Time // when this version last came from a store
}

func newCache(ctx context.Context, a *app.App, s *store, t *targets) (*cache, error) {
	changes, err := followChanges(ctx, a, s)
	if err != nil {
		return nil, err
	}
	shared := newSharedCache(a)
	return &cache{
		targets: t, store: s, loader: newLoader(a, s, shared), changes: changes, shared: shared,
		local: otter.Must(&otter.Options[string, *entry]{
			MaximumWeight: localBytes,
			Weigher:       func(_ string, e *entry) uint32 { return uint32(300 + len(e.LongURL)) },
		}),
		unknown: otter.Must(&otter.Options[string, time.Time]{MaximumSize: maxUnknown}),
	}, nil
}

// get returns the link that a visit to code finds, in any state, or errUnknown.
func (c *cache) get(ctx context.Context, code string, now time.Time) (*entry, error) {
	if e := c.inMemory(code); e != nil && c.isFresh(e, now) {
		return e, nil
	}
	if !wellFormed(code) {
		return nil, errUnknown
	}
	// Redis is asked even about an unknown code, as a new link is put there at once.
	if l, ok := c.shared.get(ctx, code); ok && !c.changes.isOutdated(&l) {
		return c.keep(l), nil
	}
	if until, ok := c.unknown.GetIfPresent(code); ok && now.Before(until) {
		return nil, errUnknown
	}
	l, err := c.loader.load(ctx, code)
	if errors.Is(err, errUnknown) {
		c.unknown.Set(strings.Clone(code), now.Add(unknownTTL))
	}
	if err != nil {
		return nil, err
	}
	return c.keep(l), nil
}

func (c *cache) inMemory(code string) *entry {
	if e, ok := c.local.GetIfPresent(code); ok {
		return e
	}
	if e, ok := c.local.GetIfPresent(fold(code)); ok && e.Alias {
		return e
	}
	return nil
}

// isFresh reports whether a visit may use e without reading the link again.
func (c *cache) isFresh(e *entry, now time.Time) bool {
	switch age := now.Sub(e.read); {
	case c.changes.isOutdated(&e.link):
		return false
	case c.shared == nil:
		return age < aloneTTL
	case c.changes.isCurrent(now):
		return age < localTTL
	default:
		return age < maxLag
	}
}

// keep puts l in memory unless a newer version is there, and returns the one that stands.
func (c *cache) keep(l link) *entry {
	e := &entry{link: c.targets.screen(l), location: []string{l.LongURL}, read: time.Now()}
	kept, _ := c.local.Compute(l.key(), func(old *entry, found bool) (*entry, otter.ComputeOp) {
		if found && old.Version > l.Version && e.read.Sub(old.read) < staleReadWindow {
			return old, otter.CancelOp
		}
		return e, otter.WriteOp
	})
	return kept
}

// insert stores a new link and caches it, or returns kgs.ErrTaken.
func (c *cache) insert(ctx context.Context, l link) error {
	if err := c.store.insert(ctx, l); err != nil {
		return err
	}
	c.keep(l)
	c.shared.put(context.WithoutCancel(ctx), l)
	return nil
}

// update changes a link in the database and then in the caches.
func (c *cache) update(ctx context.Context, old link, edit func(*link) error) (link, error) {
	l, err := c.store.update(ctx, old.Code, edit)
	if err != nil {
		c.local.Invalidate(old.key()) // it may have committed all the same
		return l, err
	}
	c.changes.add(l)
	c.keep(l)
	c.shared.put(context.WithoutCancel(ctx), l)
	return l, nil
}
