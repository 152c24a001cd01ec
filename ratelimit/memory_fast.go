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
	t := l.single
	if t == nil || cost <= 0 || int64(cost) > l.algorithm.burst || len(key) > MaxKeyBytes || ctx.Err() != nil {
		return l.allowGroup(ctx, key, cost)
	}
	now := int64(time.Since(l.epoch))
	if now >= t.nextSweep.Load() {
		t.sweepIfDue(now)
	}
	s, hash := t.locate(key)
	s.mu.Lock()
	now = s.advance(now)
	i := s.find(hash, key)
	if i < 0 {
		i = t.insert(s, hash, key)
		if i < 0 {
			s.mu.Unlock()
			return l.allowGroup(ctx, key, cost)
		}
	}
	a := l.algorithm
	switch {
	case a != t.algorithm || s.algorithms != nil: // the key may have been charged under another limit
		d = t.take(a, s, i, int64(cost), true)
	case a.kind == TokenBucket: // saves the default a call
		d = a.takeBucket(&s.slots[i].state, now, int64(cost), true)
	default:
		d = a.take(&s.slots[i].state, s.history(i), now, int64(cost), true)
	}
	s.mu.Unlock()
	return d, nil
}
