package ratelimit

import (
	"math/bits"
	"strings"
	"sync/atomic"
	"time"
)

// Callers that all use one key would all wait for one lock: a global limit, or a flood
// from one client. So when a shard sees the same token bucket many times in a row, that
// key becomes its hot key. The state moves out of the slot into a single word, where a
// charge is a compare-and-swap and a denial writes nothing.
//
// Only allowFast knows that word. All other code locks a shard with table.lock, which
// first moves the state back to its slot.

const (
	// hotStreak is how many calls in a row make a key hot. It spreads the cost of the move.
	hotStreak = 64
	// demoted is the word of a key that is no longer hot.
	demoted = -1
)

// A hotKey's word holds fullAt, counted from base, above the bits of its fraction.
type hotKey struct {
	key          string
	slot         int
	epoch        time.Time
	base         int64
	fractionBits uint
	_            [64]byte // keeps the word apart from the fields that are only read
	word         atomic.Int64
	latest       atomic.Int64 // no charge in the word was made after this time
	_            [112]byte
}

// pack reports false if the state does not fit in a word.
func (h *hotKey) pack(s state) (word int64, fits bool) {
	offset := s.fullAt - h.base
	return offset<<h.fractionBits | s.n, offset>>(63-h.fractionBits) == 0 && s.n>>h.fractionBits == 0
}

func (h *hotKey) unpack(word int64) state {
	return state{fullAt: h.base + word>>h.fractionBits, n: word & (1<<h.fractionBits - 1)}
}

// take is takeBucket without a lock. It reports false, having charged nothing, if the
// caller must use the slot instead.
func (h *hotKey) take(t *table, cost int64) (d Decision, ok bool) {
	// Reading the clock takes longer than all the rest. Done first, it leaves other
	// callers little time to change the word under us.
	now := int64(time.Since(h.epoch))
	if now >= t.nextSweep.Load() {
		return Decision{}, false // the locked path sweeps
	}
	for word := h.word.Load(); word != demoted; word = h.word.Load() {
		latest := h.latest.Load()
		now = max(now, latest) // a caller who read the clock after us may have charged already
		s := h.unpack(word)
		d = t.algorithm.takeBucket(&s, now, cost, true)
		if !d.Allowed {
			return d, true
		}
		charged, fits := h.pack(s)
		if !fits {
			break
		}
		if h.latest.CompareAndSwap(latest, now) && h.word.CompareAndSwap(word, charged) {
			return d, true
		}
	}
	return Decision{}, false
}

// extendStreak notes a call for slot i of the locked shard, and reports whether that
// has made a streak.
func (s *shard) extendStreak(i int) bool {
	if s.streakSlot != uint16(i) {
		s.streakSlot, s.streak = uint16(i), 0
	}
	s.streak++
	return s.streak%hotStreak == 0
}

// promote makes the key in slot i the hot key of locked shard n. The slot must have been
// charged under the table's own limit.
func (t *table) promote(n, i int, key string, epoch time.Time) {
	t.demote(n)
	s := &t.shards[n]
	h := &hotKey{key: strings.Clone(key), slot: i, epoch: epoch, base: s.now}
	if a := t.algorithm; a.tokenTime.shortfall != 0 {
		h.fractionBits = uint(bits.Len64(uint64(a.count)))
	}
	if word, fits := h.pack(s.slots[i].state); fits {
		h.word.Store(word)
		h.latest.Store(s.now)
		t.hot[n].Store(h)
	}
}

// demote moves the state of locked shard n's hot key, if it has one, back to its slot.
func (t *table) demote(n int) {
	if h := t.hot[n].Load(); h != nil {
		t.hot[n].Store(nil)
		s := &t.shards[n]
		s.slots[h.slot].state = h.unpack(h.word.Swap(demoted))
		s.advance(h.latest.Load()) // the last charge may be later than the caller's reading
	}
}
