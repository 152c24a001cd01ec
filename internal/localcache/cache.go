package localcache

import (
	"context"
	"sync"
	"time"
)

// A Cache is a map whose values expire. It is safe for concurrent use.
//
// Values go into the newer of two generations. When that is half of the cache's size,
// or a TTL old, the older generation is dropped and a new one starts. This bounds the
// memory with no timer, and a hit writes nothing.
type Cache[K comparable, V any] struct {
	// Keep, if set before the first use, says which values may be stored.
	Keep func(V) bool

	ttl     time.Duration
	maxSize int
	size    func(V) int
	guard   Guard[K]

	mu           sync.RWMutex
	newer, older map[K]entry[V]
	newerSize    int
	newerStarted time.Duration
	fetching     map[K]chan struct{} // each is closed when its LoadOne ends
}

type entry[V any] struct {
	value   V
	expires time.Duration
}

// New returns a cache whose values last for ttl from the start of their fetch, and
// whose sizes add up to about maxSize at most. With a nil size, each value counts as 1.
func New[K comparable, V any](ttl time.Duration, maxSize int, size func(V) int) *Cache[K, V] {
	if size == nil {
		size = func(V) int { return 1 }
	}
	return &Cache[K, V]{ttl: ttl, maxSize: maxSize, size: size, fetching: map[K]chan struct{}{}}
}

// Get returns the value of key, and whether there is one.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	e, found := c.find(key, now())
	return e.value, found
}

func (c *Cache[K, V]) find(key K, at time.Duration) (entry[V], bool) {
	e, found := c.newer[key]
	if !found {
		e, found = c.older[key]
	}
	if !found || at >= e.expires {
		return entry[V]{}, false
	}
	return e, true
}

// Load returns the value of each key, in order. It calls fetch at most once, with the
// keys that it lacks, and fetch returns their values in the same order.
func (c *Cache[K, V]) Load(keys []K, fetch func(missing []K) ([]V, error)) ([]V, error) {
	ticket := c.Ticket()
	values := make([]V, len(keys))
	var missing []K
	var indexes []int // of the missing keys
	c.mu.RLock()
	for i, key := range keys {
		if e, found := c.find(key, ticket.taken); found {
			values[i] = e.value
		} else {
			missing = append(missing, key)
			indexes = append(indexes, i)
		}
	}
	c.mu.RUnlock()
	if len(missing) == 0 {
		return values, nil
	}

	fetched, err := fetch(missing)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, key := range missing {
		values[indexes[i]] = fetched[i]
		c.store(ticket, key, entry[V]{fetched[i], ticket.taken + c.ttl})
	}
	return values, nil
}

// LoadOne is Load for a single key. A call that finds the key being fetched waits for
// that, and fetches for itself only if no value was stored.
func (c *Cache[K, V]) LoadOne(ctx context.Context, key K, fetch func() (V, error)) (V, error) {
	value, found := c.Get(key)
	if found {
		return value, nil
	}
	if done, isFirst := c.startFetch(key); isFirst {
		defer c.endFetch(key, done)
	} else {
		select {
		case <-done:
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
	if value, found := c.Get(key); found {
		return value, nil
	}
	ticket := c.Ticket()
	value, err := fetch()
	if err == nil {
		c.Put(ticket, key, value)
	}
	return value, err
}

func (c *Cache[K, V]) startFetch(key K) (done chan struct{}, isFirst bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	done, found := c.fetching[key]
	if !found {
		done = make(chan struct{})
		c.fetching[key] = done
	}
	return done, !found
}

func (c *Cache[K, V]) endFetch(key K, done chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.fetching, key)
	close(done)
}

// Ticket returns the ticket for a fetch that is about to start.
func (c *Cache[K, V]) Ticket() Ticket { return c.guard.Ticket() }

// Put stores a fetched value, and reports true, unless its key was invalidated after
// the ticket was taken.
func (c *Cache[K, V]) Put(t Ticket, key K, value V) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.store(t, key, entry[V]{value, t.taken + c.ttl})
}

// Merge is Put for a value that is fetched in parts. merge gets the value so far, or
// the zero V. Its result expires with the oldest part.
func (c *Cache[K, V]) Merge(t Ticket, key K, merge func(V) V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old, found := c.find(key, now())
	expires := t.taken + c.ttl
	if found {
		expires = min(expires, old.expires)
	}
	c.store(t, key, entry[V]{merge(old.value), expires})
}

func (c *Cache[K, V]) store(t Ticket, key K, e entry[V]) bool {
	if !c.guard.IsCurrent(t, key) || c.Keep != nil && !c.Keep(e.value) {
		return false
	}
	if c.newer == nil || 2*c.newerSize >= c.maxSize || t.taken-c.newerStarted >= c.ttl {
		c.older = c.newer
		c.newer = map[K]entry[V]{}
		c.newerSize = 0
		c.newerStarted = t.taken
	}
	c.removeNewer(key)
	c.newer[key] = e
	c.newerSize += c.size(e.value)
	return true
}

func (c *Cache[K, V]) removeNewer(key K) {
	if e, found := c.newer[key]; found {
		c.newerSize -= c.size(e.value)
		delete(c.newer, key)
	}
}

// Invalidate removes key, and refuses the fetches of it that are in flight. Call it
// after a write, even one that failed, since that may have committed.
func (c *Cache[K, V]) Invalidate(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.guard.Invalidate(key)
	c.removeNewer(key)
	delete(c.older, key)
}

// InvalidateAll is Invalidate for every key.
func (c *Cache[K, V]) InvalidateAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.guard.InvalidateAll()
	c.newer = nil
	c.older = nil
}
