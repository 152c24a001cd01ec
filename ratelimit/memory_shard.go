package ratelimit

import (
	"hash/maphash"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// shard is a hash table of keys under one lock.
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
type shard struct {
	mu        sync.Mutex
	now       int64 // the latest time seen; callers read the clock before they lock
	slots     []slot
	text      []byte    // the keys that are too long for their slots
	histories []history // parallel to slots, for a sliding window only
	used      int
	due       atomic.Int64 // a sweep is not worth trying before this time
	_         [24]byte     // fills two cache lines on 64-bit machines
}

// advance moves the shard's clock up to now, and returns it.
func (s *shard) advance(now int64) int64 {
	s.now = max(s.now, now)
	return s.now
}

// slotHash returns the half of a key's hash that did not choose its shard.
func slotHash(h uint64) uint32 { return uint32(h >> 32) }

// home maps a hash onto n slots by multiplying, so n need not be a power of two.
func home(hash uint32, n int) int { return int(uint64(hash) * uint64(n) >> 32) }

// find returns the index of key's slot, or -1.
func (s *shard) find(hash uint32, key string) int {
	slots := s.slots
	for i := home(hash, len(slots)); i < len(slots) && slots[i].kind != freeSlot; {
		if e := &slots[i]; e.mayHold(hash, key) && string(e.key(s.text)) == key {
			return i
		}
		if i++; i == len(slots) {
			i = 0
		}
	}
	return -1
}

// claim takes a free slot for a key, which the caller then sets.
func (s *shard) claim(hash uint32) int {
	i := home(hash, len(s.slots))
	for s.slots[i].kind != freeSlot {
		if i++; i == len(s.slots) {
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

func (s *shard) crowded() bool { return s.used >= len(s.slots)*4/5 }

// census counts the live keys and finds when the first of them could go idle.
func (s *shard) census() (live int, soonest int64) {
	soonest = math.MaxInt64
	for i := range s.slots {
		if until := s.slots[i].until; until > s.now {
			live++
			soonest = min(soonest, until)
		}
	}
	return live, soonest
}

// survivors holds a shard's live keys while its arrays are refilled.
type survivors struct {
	slots     []slot
	text      []byte
	histories []history
}

var survivorPool = sync.Pool{New: func() any { return new(survivors) }}

// rebuild drops the idle keys and leaves room for 40% more than are
// live. It keeps arrays that are about the right size, so keys that come and go
// at a steady rate make no garbage.
func (s *shard) rebuild(seed maphash.Seed, sliding bool) {
	live := survivorPool.Get().(*survivors)
	for i := range s.slots {
		if e := &s.slots[i]; e.until > s.now {
			live.slots = append(live.slots, *e)
			if e.kind == longKey {
				live.text = setKey(&live.slots[len(live.slots)-1], 0, e.key(s.text), live.text)
			}
			if sliding {
				live.histories = append(live.histories, s.histories[i])
			}
		}
	}

	size := len(live.slots)*7/4 + 16
	if spare := len(s.slots) - size; spare < -size/8 || spare > size/8+16 {
		s.slots, s.histories = make([]slot, size), nil
		if sliding {
			s.histories = make([]history, size)
		}
	} else {
		clear(s.slots)
		clear(s.histories)
	}
	if need := len(live.text); cap(s.text)/2 > need+512 {
		s.text = make([]byte, 0, need)
	}
	s.text, s.used = s.text[:0], 0

	for i := range live.slots {
		e := &live.slots[i]
		key := e.key(live.text)
		hash := slotHash(maphash.Bytes(seed, key))
		j := s.claim(hash)
		s.slots[j].state, s.text = e.state, setKey(&s.slots[j], hash, key, s.text)
		if sliding {
			s.histories[j] = live.histories[i]
		}
	}
	clear(live.histories)
	*live = survivors{live.slots[:0], live.text[:0], live.histories[:0]}
	survivorPool.Put(live)
}

// rested returns the earliest time for another sweep. The pause grows with the
// cost of a sweep, so a full limiter under a flood of new keys spends a small,
// fixed share of its time looking for room.
func (s *shard) rested() int64 {
	return s.now + int64(s.used/64)*int64(2*time.Millisecond)
}
