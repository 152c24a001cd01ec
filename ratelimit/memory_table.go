package ratelimit

import (
	"hash/maphash"
	"sync/atomic"
	"time"
)

const (
	shardCount = 128
	// tidyEvery is how often some call stops to sweep one shard for idle keys.
	tidyEvery = int64(50 * time.Millisecond)
)

// table holds the keys of one rule.
type table struct {
	shards    [shardCount]shard
	algorithm algorithm
	seed      maphash.Seed // random, so clients cannot choose keys that collide
	maxKeys   int64
	nextTidy  atomic.Int64
	_         [64]byte // keeps the fields below off the cache lines that every call reads
	keys      atomic.Int64
	hand      atomic.Uint32 // the shard swept last
}

func newTable(r Rule, maxKeys int) *table {
	return &table{algorithm: newAlgorithm(r), seed: maphash.MakeSeed(), maxKeys: int64(maxKeys)}
}

func (t *table) locate(key string) (*shard, uint32) {
	h := maphash.String(t.seed, key)
	return &t.shards[h%shardCount], slotHash(h)
}

// charge is the whole of a request under a single rule, for a cost above 0.
// It reports false if the key is new and there is no room for it.
func (t *table) charge(key string, now, cost int64) (d Decision, ok bool) {
	if now >= t.nextTidy.Load() {
		t.tidy(now)
	}
	s, hash := t.locate(key)
	s.mu.Lock()
	now = s.advance(now)
	i := s.find(hash, key)
	if i < 0 {
		if i = t.insert(s, hash, key); i < 0 {
			s.mu.Unlock()
			return d, false
		}
	}
	if t.algorithm.kind == TokenBucket { // saves the default a call
		d = t.algorithm.takeBucket(&s.slots[i].state, now, cost, true)
	} else {
		d = t.algorithm.take(&s.slots[i].state, s.history(i), now, cost, true)
	}
	s.mu.Unlock()
	return d, true
}

// insert adds key to the locked shard and returns its slot, or -1 if the table is full.
func (t *table) insert(s *shard, hash uint32, key string) int {
	for {
		n := t.keys.Load()
		if n >= t.maxKeys {
			return -1
		}
		if t.keys.CompareAndSwap(n, n+1) {
			break
		}
	}
	if s.crowded() {
		t.dropIdle(s)
	}
	i := s.claim(hash)
	s.text = setKey(&s.slots[i], hash, key, s.text)
	if due := s.rested(); due < s.due.Load() {
		s.due.Store(due)
	}
	return i
}

func (t *table) dropIdle(s *shard) {
	before := s.used
	s.rebuild(t.seed, t.algorithm.kind == SlidingWindow)
	t.keys.Add(int64(s.used - before))
}

// tidy sweeps the next shard that may have idle keys. This returns the memory
// of a past crowd even when only a few old keys are still calling.
func (t *table) tidy(now int64) {
	next := t.nextTidy.Load()
	if now < next || !t.nextTidy.CompareAndSwap(next, now+tidyEvery) {
		return
	}
	for range shardCount {
		if s := &t.shards[t.hand.Add(1)%shardCount]; s.due.Load() <= now && t.sweep(s, now) {
			return
		}
	}
}

// makeRoom sweeps shards until the table has room for a key, and reports whether it has.
func (t *table) makeRoom(now int64) bool {
	first := t.hand.Add(1)
	for i := range uint32(shardCount) {
		if t.keys.Load() < t.maxKeys {
			return true
		}
		if s := &t.shards[(first+i)%shardCount]; s.due.Load() <= now {
			t.sweep(s, now)
		}
	}
	return t.keys.Load() < t.maxKeys
}

// sweep drops the idle keys of s, and reports whether there were any keys to look at.
func (t *table) sweep(s *shard, now int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.due.Load() > s.advance(now) {
		return false // another caller has just done it
	}
	worked := s.used > 0
	live, soonest := s.census()
	if live < s.used {
		t.dropIdle(s)
	}
	s.due.Store(max(soonest, s.rested()))
	return worked
}
