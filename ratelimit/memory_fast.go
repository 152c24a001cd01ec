package ratelimit

import (
	"context"
	"time"
)

// This is memoryLedger.take, tuned for the usual request: one rule and a cost above
// zero. With one rule there is no other to agree with, so the algorithm decides and
// charges in a single step, where take asks first and charges afterwards.
//
// For Allow(ctx, "192.0.2.1") that is one hash of the key, one lock, one read of the
// slot that holds both the key and its state, and one call of takeBucket.

// allowFast is AllowN. It passes any other request on to allowGroup, and so it does a new
// key that there is no room for, since take makes room.
func (l *Limiter) allowFast(ctx context.Context, key string, cost int) (d Decision, err error) {
	t, a := l.single, l.algorithm
	if t == nil || cost <= 0 || int64(cost) > a.burst || len(key) > MaxKeyBytes || ctx.Err() != nil {
		return l.allowGroup(ctx, key, cost)
	}
	n, hash := t.locate(key)
	if h := t.hot[n].Load(); h != nil && h.key == key && a == t.algorithm {
		if d, ok := h.take(t, int64(cost)); ok {
			return d, nil
		}
	}

	now := int64(time.Since(l.epoch))
	if now >= t.nextSweep.Load() {
		t.sweepIfDue(now)
	}
	s := &t.shards[n]
	s.mu.Lock()
	s.advance(now)
	i := s.find(hash, key)
	if h := t.hot[n].Load(); h != nil && (i == h.slot || i < 0) { // an insert may move every slot
		t.demote(n)
	}
	if i < 0 {
		i = t.insert(s, hash, key)
		if i < 0 {
			s.mu.Unlock()
			return l.allowGroup(ctx, key, cost)
		}
	}
	switch {
	case a != t.chargedUnder(s, i) || a != t.algorithm:
		d = t.take(a, s, i, int64(cost), true)
	case a.kind == TokenBucket:
		d = a.takeBucket(&s.slots[i].state, s.now, int64(cost), true)
		if s.extendStreak(i) {
			t.promote(n, i, key, l.epoch)
		}
	default:
		d = a.take(&s.slots[i].state, s.history(i), s.now, int64(cost), true)
	}
	s.mu.Unlock()
	return d, nil
}
