package ratelimit

// This is memoryLedger.take, tuned for the usual request: one rule and a cost above
// zero. With one rule there is no other to agree with, so the algorithm decides and
// charges in a single step, where take asks first and charges afterwards.
//
// For Allow(ctx, "192.0.2.1") that is one hash of the key, one lock, one read of the
// slot that holds both the key and its state, and one call of takeBucket.

// charge reports false if the key is new and there is no room for it. The caller
// then falls back on take, which makes room.
func (t *table) charge(a *algorithm, key string, now, cost int64) (d Decision, ok bool) {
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
			return d, false
		}
	}
	switch {
	case a != t.algorithm || s.algorithms != nil: // the key may have been charged under another limit
		d = t.take(a, s, i, cost, true)
	case a.kind == TokenBucket: // saves the default a call
		d = a.takeBucket(&s.slots[i].state, now, cost, true)
	default:
		d = a.take(&s.slots[i].state, s.history(i), now, cost, true)
	}
	s.mu.Unlock()
	return d, true
}
