package ratelimit

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// A shard is a hash table of keys under one lock. It uses linear probing: a key lies
// in the first free slot at or after the one that its hash chooses.
//
// A Go map would spend a string header, a heap object and a pointer on each key,
// and would never shrink. Here a key is a 32-byte slot in an array that is about
// half to four fifths full, and long keys are copied into one byte slice.
// Neither holds a pointer, so the garbage collector does not scan them and no
// caller's string is kept alive.
//
// Keys are never deleted one by one, so probing needs no tombstones. Instead,
// rebuild copies the live keys to a table of the right size. It runs whenever
// the array fills, which is how a stream of new keys clears out the old.
//
// On 64-bit machines the fields fill exactly two cache lines.
type shard struct {
	mu        sync.Mutex
	now       int64 // the latest time seen; callers read the clock before they lock
	slots     []slot
	text      []byte    // the keys that are too long for their slots
	histories []history // parallel to slots, for a sliding window only
	// algorithms is parallel to slots, and holds the limit that last charged each key.
	// Nil stands for the table's own, so a shard that has met no other has no array.
	algorithms []*algorithm
	used       int32
	// The last streak calls were for the slot whose index ends in streakSlot; see memory_hot.go.
	streak, streakSlot uint16
	sweepAt            atomic.Int64 // a sweep is not worth trying before this time
}

// advance moves the shard's clock up to now, and returns it.
func (s *shard) advance(now int64) int64 {
	s.now = max(s.now, now)
	return s.now
}

// slotHash returns the half of a key's hash that did not choose its shard.
func slotHash(h uint64) uint32 { return uint32(h >> 32) }

// firstSlot maps a hash onto n slots. It reads the hash as a fraction of 2^32 and
// multiplies, which is quicker than hash % n and needs no n that is a power of two.
func firstSlot(hash uint32, n int) int { return int(uint64(hash) * uint64(n) >> 32) }

// find returns the index of key's slot, or -1.
func (s *shard) find(hash uint32, key string) int {
	slots := s.slots
	i := firstSlot(hash, len(slots))
	for i < len(slots) && slots[i].kind != freeSlot { // a new shard has no slots
		e := &slots[i]
		if e.mayHold(hash, key) && string(e.key(s.text)) == key {
			return i
		}
		i++
		if i == len(slots) {
			i = 0
		}
	}
	return -1
}

// claim takes a free slot for a key, which the caller then sets.
func (s *shard) claim(hash uint32) int {
	i := firstSlot(hash, len(s.slots))
	for s.slots[i].kind != freeSlot {
		i++
		if i == len(s.slots) {
			i = 0
		}
	}
	s.used++
	return i
}

func (s *shard) history(i int) *history {
	if s.histories == nil {
		return nil
	}
	return &s.histories[i]
}

func (s *shard) setAlgorithm(i int, a *algorithm) {
	if s.algorithms == nil {
		s.algorithms = make([]*algorithm, len(s.slots))
	}
	s.algorithms[i] = a
}

// expectIdleKey brings the next sweep forward, for a key that may go idle before any other.
func (s *shard) expectIdleKey() {
	if earliest := s.earliestSweep(); earliest < s.sweepAt.Load() {
		s.sweepAt.Store(earliest)
	}
}

func (s *shard) needsRebuild() bool { return int(s.used) >= len(s.slots)*4/5 }

// countLive counts the keys that are not idle, and finds when the first could become so.
func (s *shard) countLive() (live int, firstIdleAt int64) {
	firstIdleAt = math.MaxInt64
	for i := range s.slots {
		if fullAt := s.slots[i].fullAt; fullAt > s.now {
			live++
			firstIdleAt = min(firstIdleAt, fullAt)
		}
	}
	return live, firstIdleAt
}

// earliestSweep returns the earliest time for another sweep. The pause grows with the
// cost of a sweep, so a full limiter under a flood of new keys spends a small,
// fixed share of its time looking for room.
func (s *shard) earliestSweep() int64 {
	const pausePer64Keys = int64(2 * time.Millisecond)
	return s.now + int64(s.used/64)*pausePer64Keys
}
