package timeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"
)

const (
	cacheShardBits = 6
	cacheShards    = 1 << cacheShardBits
	// evictionSamples is how many lists are compared to choose one to evict.
	evictionSamples = 8
)

// MemoryCacheOptions configures a [MemoryCache].
type MemoryCacheOptions struct {
	// MaxLists bounds the number of lists, rounded up to a multiple of 64.
	// Near it, a new list evicts one that is long unread. Default 1,000,000.
	MaxLists int
}

// MemoryCache is a [Cache] in this process. Make one with [NewMemoryCache].
//
// It suits one process. If feeds with other caches use the same posts, pages stay
// right, but each list serves for only Options.Recheck before it is rebuilt.
type MemoryCache struct {
	id       string
	perShard int
	shards   [cacheShards]cacheShard
}

type cacheShard struct {
	mu    sync.Mutex
	lists map[Key]*cachedList
}

type cachedList struct {
	List
	expires time.Time
	ready   bool
	token   uint64
	version int64
	started time.Time
}

// NewMemoryCache returns an empty cache.
func NewMemoryCache(opts *MemoryCacheOptions) (*MemoryCache, error) {
	limit := cmp.Or(cmp.Or(opts, &MemoryCacheOptions{}).MaxLists, 1_000_000)
	if limit < 0 {
		return nil, fmt.Errorf("%w: MaxLists is %d", ErrInvalid, limit)
	}
	c := &MemoryCache{id: rand.Text(), perShard: (limit-1)/cacheShards + 1}
	for i := range c.shards {
		c.shards[i].lists = make(map[Key]*cachedList)
	}
	return c, nil
}

// lock returns key's shard, locked, and its list if that has not expired.
func (c *MemoryCache) lock(key Key, now time.Time) (*cacheShard, *cachedList) {
	// Snowflake ids share their low bits, so this is Fibonacci hashing: the high bits of
	// the product depend on every bit of the id.
	const goldenRatio = 0x9e3779b97f4a7c15 // 2^64 divided by 1.618…
	hash := uint64(key.User) * goldenRatio
	s := &c.shards[hash>>(64-cacheShardBits)]
	s.mu.Lock()
	l := s.lists[key]
	if l != nil && !now.Before(l.expires) {
		delete(s.lists, key)
		l = nil
	}
	return s, l
}

// Servers implements [Cache].
func (c *MemoryCache) Servers(ctx context.Context) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return []string{c.id}, nil
}

// Read implements [Cache].
func (c *MemoryCache) Read(ctx context.Context, keys []Key, span Span) ([]Window, error) {
	if err := cmp.Or(span.Validate(), ctx.Err()); err != nil {
		return nil, err
	}
	now := time.Now()
	windows := make([]Window, len(keys))
	for i, key := range keys {
		s, l := c.lock(key, now)
		if l != nil && l.ready {
			l.expires = now.Add(span.Idle)
			windows[i] = Window{
				Ready: true, IDs: l.Before(nil, span.Before, span.N),
				Floor: l.floor, Version: l.version, Started: l.started,
			}
		}
		s.mu.Unlock()
	}
	return windows, nil
}

// Push implements [Cache].
func (c *MemoryCache) Push(ctx context.Context, keys []Key, id int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	now := time.Now()
	for _, key := range keys {
		s, l := c.lock(key, now)
		if l != nil {
			l.Add(id)
		}
		s.mu.Unlock()
	}
	return nil
}

// Begin implements [Cache].
func (c *MemoryCache) Begin(ctx context.Context, key Key, b Build) (bool, error) {
	if err := cmp.Or(b.Validate(nil), ctx.Err()); err != nil {
		return false, err
	}
	now := time.Now()
	s, l := c.lock(key, now)
	defer s.mu.Unlock()
	switch {
	case l == nil:
		s.makeRoom(now, c.perShard)
	case l.token == b.Token:
		return true, nil
	case !l.ready && l.version >= b.Version:
		return false, nil
	case l.version == b.Version && !b.KeepSince.IsZero() && l.started.UnixMilli() >= b.KeepSince.UnixMilli():
		return false, nil
	}
	s.lists[key] = &cachedList{
		List: List{limit: b.Cap}, expires: now.Add(b.Timeout),
		token: b.Token, version: b.Version, started: time.UnixMilli(b.Started.UnixMilli()),
	}
	return true, nil
}

// makeRoom looks at a few lists, which map order picks at random. It frees the
// expired ones, and the nearest to expiry if the shard is still full.
func (s *cacheShard) makeRoom(now time.Time, limit int) {
	var victim Key
	var soonest time.Time
	seen := 0
	for key, l := range s.lists {
		if !now.Before(l.expires) {
			delete(s.lists, key)
		} else if soonest.IsZero() || l.expires.Before(soonest) {
			victim = key
			soonest = l.expires
		}
		seen++
		if seen == evictionSamples {
			break
		}
	}
	if len(s.lists) >= limit {
		delete(s.lists, victim)
	}
}

// Finish implements [Cache].
func (c *MemoryCache) Finish(ctx context.Context, key Key, b Build, ids []int64, floor int64) error {
	if err := cmp.Or(b.Validate(ids), ctx.Err()); err != nil {
		return err
	}
	now := time.Now()
	s, l := c.lock(key, now)
	defer s.mu.Unlock()
	if l == nil || l.ready || l.token != b.Token {
		return nil
	}
	l.trim(floor)
	for _, id := range ids {
		l.Add(id)
	}
	l.ready = true
	l.expires = now.Add(b.Idle)
	return nil
}

// Drop implements [Cache].
func (c *MemoryCache) Drop(ctx context.Context, key Key) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s, _ := c.lock(key, time.Now())
	defer s.mu.Unlock()
	delete(s.lists, key)
	return nil
}
