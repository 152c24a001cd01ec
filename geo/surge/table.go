package surge

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/geo"
)

const (
	shardBits = 5
	// fullSweepGap is the least time between a full table's searches for room, in milliseconds.
	fullSweepGap = 1000
)

// A table remembers a value for each id until ttl after the id's latest write.
// Times are Unix milliseconds.
//
// It needs no timer: a write sweeps its shard if ttl has passed since the last
// sweep. An entry outlives few sweeps unless it is written again, so sweeping
// adds a constant to the cost of each write.
type table[V any] struct {
	ttl         int64
	maxSize     int64
	size        atomic.Int64
	shards      [1 << shardBits]shard[V]
	fullSweepAt atomic.Int64 // when the table was last full and swept every shard
}

type shard[V any] struct {
	mu      sync.Mutex
	entries map[int64]entry[V]
	sweptAt int64
}

type entry[V any] struct {
	value V
	at    int64 // the time of the latest write
}

func newTable[V any](ttl time.Duration, maxSize int) *table[V] {
	t := &table[V]{ttl: ttl.Milliseconds(), maxSize: int64(maxSize)}
	for i := range t.shards {
		t.shards[i].entries = map[int64]entry[V]{}
	}
	return t
}

// shardOf uses Fibonacci hashing: it multiplies by 2^64 over the golden ratio and keeps
// the top bits. That spreads ids whose low bits are alike, as Snowflake's are.
func (t *table[V]) shardOf(id int64) *shard[V] {
	const golden = 0x9e3779b97f4a7c15
	return &t.shards[(uint64(id)*golden)>>(64-shardBits)]
}

// put stores what merge makes of the id's entry, which is zero for a new id.
// It reports false if there is no room.
func (t *table[V]) put(id, at int64, merge func(old entry[V]) V) bool {
	// A writer's clock may be ahead, and must not expire the others' entries.
	now := at - geo.MaxAhead.Milliseconds()
	if t.size.Load() >= t.maxSize {
		t.makeRoom(now)
	}
	s := t.shardOf(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if now-s.sweptAt >= t.ttl {
		t.sweep(s, now, nil)
	}
	old, known := s.entries[id]
	if !known && t.size.Add(1) > t.maxSize {
		t.size.Add(-1)
		return false
	}
	s.entries[id] = entry[V]{merge(old), max(at, old.at)}
	return true
}

// makeRoom sweeps every shard, unless another writer has just done so.
func (t *table[V]) makeRoom(now int64) {
	last := t.fullSweepAt.Load()
	if now-last >= fullSweepGap && t.fullSweepAt.CompareAndSwap(last, now) {
		t.sweepAll(now, nil)
	}
}

// sweepAll drops what has expired by now, and passes the rest to visit, if not nil.
func (t *table[V]) sweepAll(now int64, visit func(id int64, v V)) {
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		t.sweep(s, now, visit)
		s.mu.Unlock()
	}
}

func (t *table[V]) sweep(s *shard[V], now int64, visit func(int64, V)) {
	s.sweptAt = now
	for id, e := range s.entries {
		if now-e.at > t.ttl {
			delete(s.entries, id)
			t.size.Add(-1)
		} else if visit != nil {
			visit(id, e.value)
		}
	}
}
