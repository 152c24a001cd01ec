// Package localcache keeps the answers of a slower store in process, and guards them
// against stale fills.
//
// A stale fill happens when a reader fetches a value, a writer changes the value and
// invalidates it, and the reader then caches what it fetched. To prevent that, a
// reader takes a [Ticket] before it fetches, and its value is refused if the key has
// been invalidated since.
//
// [Guard] is that rule alone, for a cache with its own storage. [Cache] adds a map
// with a TTL and a bound on its size. [Poller] finds the changes that other processes make.
package localcache

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"
)

// guardSlots bounds a guard's memory. Keys that share a slot invalidate each other's
// fills, which costs only a cache miss.
const guardSlots = 512

var seed = maphash.MakeSeed()

// A Guard tells whether a key was invalidated during a fetch. It is safe for
// concurrent use, and its zero value is ready.
type Guard[K comparable] struct {
	version atomic.Uint64 // counts the invalidations

	mu             sync.Mutex
	invalidated    [guardSlots]uint64 // the version of the last one, by the hash of its key
	allInvalidated uint64
}

// A Ticket marks the start of a fetch.
type Ticket struct {
	version uint64
	taken   time.Duration // by now()
}

var started = time.Now()

// now reads the monotonic clock alone, which is faster than time.Now and fits one word.
func now() time.Duration { return time.Since(started) }

// Ticket returns the ticket for a fetch that is about to start.
func (g *Guard[K]) Ticket() Ticket { return Ticket{g.version.Load(), now()} }

// IsCurrent reports whether key has not been invalidated since t was taken. Check it
// and store the value under the lock that the cache holds to remove a key.
func (g *Guard[K]) IsCurrent(t Ticket, key K) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return t.version >= max(g.invalidated[slotOf(key)], g.allInvalidated)
}

// Invalidate outdates the tickets taken so far, for one key. Call it after the write,
// and before removing the key from the cache.
func (g *Guard[K]) Invalidate(key K) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.invalidated[slotOf(key)] = g.version.Add(1)
}

// InvalidateAll is Invalidate for every key.
func (g *Guard[K]) InvalidateAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.allInvalidated = g.version.Add(1)
}

func slotOf[K comparable](key K) uint64 { return maphash.Comparable(seed, key) % guardSlots }
