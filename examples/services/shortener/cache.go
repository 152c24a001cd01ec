package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/localcache"
)

const (
	// localTTL is how long an instance may go without seeing another's change.
	localTTL = 2 * time.Second
	// aloneTTL replaces it where no other instance can exist.
	aloneTTL = 10 * time.Minute
	// unknownTTL is how long the database is not asked again for an unknown code.
	unknownTTL = time.Second
	// localBytes bounds the links in memory, roughly, and maxUnknown the unknown codes.
	localBytes = 128 << 20
	maxUnknown = 100_000
	// maxLoads leaves half of a database's connections free, whatever visitors ask for.
	maxLoads    = 8
	loadTimeout = 3 * time.Second
	// staleReadWindow is how long after a change a read may still return what it
	// replaced. An older version that comes later means that a failover lost the change.
	staleReadWindow = maxReplicaLag + loadTimeout + 2*time.Second
)

var errBusy = web.Errorf(http.StatusServiceUnavailable, "the database is busy; try again shortly")

// A cache is the read path: memory, then Redis, then a replica, then the primary.
//
// Every change, even a delete, is written to both caches as the link's next version,
// and neither takes an older one. So a slow read cannot undo a change.
type cache struct {
	store   *store
	targets *targets
	shared  *sharedCache // nil without Redis
	local   *otter.Cache[string, *entry]
	unknown *otter.Cache[string, time.Time] // until when
	// alone says that every change passes through this cache and every read is
	// current. Without Redis, package app refuses a second instance.
	alone bool

	loading singleflight.Group
	slots   *semaphore.Weighted
	guard   localcache.Guard[string] // by localKey
	loads   atomic.Int64
}

// An entry is a link in memory. It does not change.
type entry struct {
	link
	location []string // the header's value, made once
	until    time.Time
	read     time.Time // when this version last came from a store
}

func newCache(ctx context.Context, a *app.App, s *store, t *targets) (*cache, error) {
	shared, err := newSharedCache(ctx, a, s)
	if err != nil {
		return nil, err
	}
	c := &cache{
		store: s, targets: t, shared: shared, slots: semaphore.NewWeighted(maxLoads),
		local: otter.Must(&otter.Options[string, *entry]{
			MaximumWeight: localBytes,
			Weigher:       func(_ string, e *entry) uint32 { return uint32(300 + len(e.LongURL)) },
		}),
		unknown: otter.Must(&otter.Options[string, time.Time]{MaximumSize: maxUnknown}),
		alone:   a.Redis == nil && !slices.ContainsFunc(s.shards, func(s *shard) bool { return s.replica != nil }),
	}
	a.Counter("link_loads_total", "Database reads on the redirect path.", c.loads.Load)
	return c, nil
}

// localKey is the same for every spelling of an alias.
func localKey(l *link) string {
	if l.Alias {
		return fold(l.Code)
	}
	return l.Code
}

// get returns the link that a visit to code finds, in any state, or errUnknown.
// Visits that miss together share one load, which has its own time limit.
func (c *cache) get(code string, now time.Time) (*entry, error) {
	if e := c.inMemory(code, now); e != nil {
		return e, nil
	}
	if !wellFormed(code) {
		return nil, errUnknown
	}
	result, err, _ := c.loading.Do(code, func() (any, error) { return c.load(strings.Clone(code)) })
	return result.(*entry), err
}

func (c *cache) inMemory(code string, now time.Time) *entry {
	e, ok := c.local.GetIfPresent(code)
	if !ok {
		e, ok = c.local.GetIfPresent(fold(code))
		ok = ok && e.Alias
	}
	if ok && now.Before(e.until) {
		return e
	}
	return nil
}

func (c *cache) load(code string) (*entry, error) {
	start := time.Now()
	ticket := c.guard.Ticket()
	if e := c.inMemory(code, start); e != nil { // another load has just ended
		return e, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), loadTimeout)
	defer cancel()
	// Redis is asked even about an unknown code, as a new link is put there at once.
	if l, ok := c.shared.get(ctx, code); ok {
		return c.keep(l, ticket), nil
	}
	if until, ok := c.unknown.GetIfPresent(code); ok && start.Before(until) {
		return nil, errUnknown
	}
	if c.slots.Acquire(ctx, 1) != nil {
		return nil, errBusy
	}
	c.loads.Add(1)
	l, err := c.store.getRecent(ctx, code)
	c.slots.Release(1)
	if errors.Is(err, errUnknown) {
		c.unknown.Set(code, start.Add(unknownTTL))
	}
	if err != nil {
		return nil, err
	}
	c.shared.put(ctx, l)
	return c.keep(l, ticket), nil
}

// keep puts l in memory unless a newer version is there, and returns the one that
// stands. If the link has changed since the ticket was taken, a newer version may
// have come and been evicted, so l gets only the short TTL.
func (c *cache) keep(l link, ticket localcache.Ticket) *entry {
	e := &entry{link: c.targets.screen(l), location: []string{l.LongURL}, read: time.Now()}
	kept, _ := c.local.Compute(localKey(&l), func(old *entry, found bool) (*entry, otter.ComputeOp) {
		if found && old.Version > l.Version && time.Since(old.read) < staleReadWindow {
			*e = *old
		}
		ttl := localTTL
		if c.alone && c.guard.IsCurrent(ticket, localKey(&l)) {
			ttl = aloneTTL
		}
		e.until = time.Now().Add(ttl)
		return e, otter.WriteOp
	})
	return kept
}

// insert stores a new link and caches it, or returns kgs.ErrTaken.
func (c *cache) insert(ctx context.Context, l link) error {
	ticket := c.guard.Ticket()
	if err := c.store.insert(ctx, l); err != nil {
		return err
	}
	c.keep(l, ticket)
	c.shared.put(context.WithoutCancel(ctx), l)
	return nil
}

// update changes a link in the database and then in the caches.
func (c *cache) update(ctx context.Context, old link, edit func(*link) error) (link, error) {
	ticket := c.guard.Ticket()
	l, err := c.store.update(ctx, old.Code, edit)
	c.guard.Invalidate(localKey(&old))
	if err != nil {
		c.local.Invalidate(localKey(&old)) // it may have committed all the same
		return l, err
	}
	c.keep(l, ticket)
	c.shared.changed(context.WithoutCancel(ctx), l)
	return l, nil
}
