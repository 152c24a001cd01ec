package ratelimit

import (
	"hash/maphash"
	"sync"
)

// liveKeys holds a shard's live keys while its arrays are refilled.
type liveKeys struct {
	slots      []slot
	text       []byte
	histories  []history
	algorithms []*algorithm
}

var liveKeysPool = sync.Pool{New: func() any { return new(liveKeys) }}

// rebuild drops the idle keys. It copies the live ones out, empties the shard, and
// inserts them again.
func (s *shard) rebuild(seed maphash.Seed, withHistories bool) {
	live := liveKeysPool.Get().(*liveKeys)
	defer live.release()
	live.copyFrom(s)
	s.reset(len(live.slots), len(live.text), withHistories)

	for i := range live.slots {
		old := &live.slots[i]
		key := old.key(live.text)
		hash := slotHash(maphash.Bytes(seed, key))
		j := s.claim(hash)
		s.slots[j].state = old.state
		s.text = setKey(&s.slots[j], hash, key, s.text)
		if withHistories {
			s.histories[j] = live.histories[i]
		}
		if len(live.algorithms) > 0 && live.algorithms[i] != nil {
			s.setAlgorithm(j, live.algorithms[i])
		}
	}
}

func (live *liveKeys) copyFrom(s *shard) {
	for i := range s.slots {
		e := &s.slots[i]
		if e.fullAt <= s.now {
			continue
		}
		live.slots = append(live.slots, *e)
		if e.kind == longKey {
			copied := &live.slots[len(live.slots)-1]
			live.text = setKey(copied, 0, e.key(s.text), live.text)
		}
		if s.histories != nil {
			live.histories = append(live.histories, s.histories[i])
		}
		if s.algorithms != nil {
			live.algorithms = append(live.algorithms, s.algorithms[i])
		}
	}
}

func (live *liveKeys) release() {
	clear(live.histories) // so that the pool keeps none alive
	clear(live.algorithms)
	*live = liveKeys{live.slots[:0], live.text[:0], live.histories[:0], live.algorithms[:0]}
	liveKeysPool.Put(live)
}

// reset empties the shard, and sizes it to take 40% more than that many keys before
// the next rebuild. It keeps arrays that are about the right size, so keys that come
// and go at a steady rate make no garbage.
func (s *shard) reset(keys, textBytes int, withHistories bool) {
	size := keys*7/4 + 16 // four fifths of this is 1.4 × keys
	aboutRight := len(s.slots) >= size-size/8 && len(s.slots) <= size+size/8+16
	if aboutRight {
		clear(s.slots)
		clear(s.histories)
		clear(s.algorithms)
	} else {
		s.slots = make([]slot, size)
		s.algorithms = nil
		if withHistories {
			s.histories = make([]history, size)
		}
	}
	if cap(s.text)/2 > textBytes+512 {
		s.text = make([]byte, 0, textBytes)
	}
	s.text = s.text[:0]
	s.used = 0
}
