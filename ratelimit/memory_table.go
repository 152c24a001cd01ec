package ratelimit

import (
	"hash/maphash"
	"sync/atomic"
	"time"
)

const (
	shardCount = 128
	// sweepInterval is how often some call stops to sweep one shard for idle keys.
	sweepInterval = int64(50 * time.Millisecond)
)

// A table holds the keys of one rule. They are spread over shards, each with its own
// lock, and a key stays until it is idle and a sweep finds it.
type table struct {
	shards    [shardCount]shard
	hot       [shardCount]atomic.Pointer[hotKey] // of each shard; see memory_hot.go
	rule      Rule                               // as it was first opened
	algorithm *algorithm                         // of that rule
	number    int                                // its place in the order of locking
	seed      maphash.Seed                       // random, so clients cannot choose keys that collide
	maxKeys   int64
	nextSweep atomic.Int64
	_         [64]byte // keeps the fields below off the cache lines that every call reads
	keys      atomic.Int64
	lastSwept atomic.Uint32 // a shard number, modulo shardCount
}

func newTable(r Rule, number, maxKeys int) *table {
	return &table{rule: r, algorithm: newAlgorithm(r), number: number, seed: maphash.MakeSeed(), maxKeys: int64(maxKeys)}
}

// locate returns the number of key's shard, and the hash that finds its slot.
func (t *table) locate(key string) (n int, hash uint32) {
	h := maphash.String(t.seed, key)
	return int(h % shardCount), slotHash(h)
}

// lock locks shard n, with every key's state in its slot.
func (t *table) lock(n int) *shard {
	s := &t.shards[n]
	s.mu.Lock()
	t.demote(n)
	return s
}

// insert adds key to the locked shard and returns its slot, or -1 if the table is full.
func (t *table) insert(s *shard, hash uint32, key string) int {
	if !t.reserveKey() {
		return -1
	}
	if s.needsRebuild() {
		t.dropIdle(s)
	}
	i := s.claim(hash)
	s.text = setKey(&s.slots[i], hash, key, s.text)
	s.expectIdleKey()
	return i
}

// take judges the key in a slot of the locked shard by a, at the shard's time.
func (t *table) take(a *algorithm, s *shard, i int, cost int64, charge bool) Decision {
	old := t.chargedUnder(s, i)
	if old == a && a.kind == TokenBucket { // saves the default two calls
		return a.takeBucket(&s.slots[i].state, s.now, cost, charge)
	}
	d := a.takeAfter(old, &s.slots[i].state, s.history(i), s.now, cost, charge)
	if d.Allowed && charge && old != a && *old != *a {
		s.setAlgorithm(i, a)
		s.expectIdleKey()
	}
	return d
}

func (t *table) refund(s *shard, i int, cost int64) {
	t.chargedUnder(s, i).refund(&s.slots[i].state, s.history(i), s.now, cost)
	s.expectIdleKey()
}

// chargedUnder returns the limit that last charged the key in a slot.
func (t *table) chargedUnder(s *shard, i int) *algorithm {
	if s.algorithms == nil || s.algorithms[i] == nil {
		return t.algorithm
	}
	return s.algorithms[i]
}

// reserveKey counts one more key, unless that would pass maxKeys.
func (t *table) reserveKey() bool {
	for {
		n := t.keys.Load()
		if n >= t.maxKeys {
			return false
		}
		if t.keys.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

func (t *table) dropIdle(s *shard) {
	before := s.used
	s.rebuild(t.seed, t.algorithm.kind == SlidingWindow)
	t.keys.Add(int64(s.used - before))
}

// sweepIfDue lets one caller in each sweepInterval sweep the next shard that may have
// idle keys. This frees the memory of a past peak even when no new keys come.
func (t *table) sweepIfDue(now int64) {
	next := t.nextSweep.Load()
	if now < next || !t.nextSweep.CompareAndSwap(next, now+sweepInterval) {
		return
	}
	for range shardCount {
		n := int(t.lastSwept.Add(1) % shardCount)
		if t.shards[n].sweepAt.Load() <= now && t.sweep(n, now) {
			return
		}
	}
}

// makeRoom sweeps shards until the table has room for a key, and reports whether it has.
func (t *table) makeRoom(now int64) bool {
	first := t.lastSwept.Add(1)
	for i := range uint32(shardCount) {
		if t.keys.Load() < t.maxKeys {
			return true
		}
		n := int((first + i) % shardCount)
		if t.shards[n].sweepAt.Load() <= now {
			t.sweep(n, now)
		}
	}
	return t.keys.Load() < t.maxKeys
}

// sweep drops the idle keys of shard n, and reports whether there were any keys to look at.
func (t *table) sweep(n int, now int64) bool {
	s := t.lock(n)
	defer s.mu.Unlock()
	now = s.advance(now)
	if s.sweepAt.Load() > now {
		return false // another caller has just done it
	}
	hadKeys := s.used > 0
	live, firstIdleAt := s.countLive()
	if live < int(s.used) {
		t.dropIdle(s)
	}
	s.sweepAt.Store(max(firstIdleAt, s.earliestSweep()))
	return hadKeys
}
