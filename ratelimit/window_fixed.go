package ratelimit

import "time"

// takeFixed is the simplest limiter: a counter that starts again when its window ends.
func (a *algorithm) takeFixed(s *state, now, cost int64, charge bool) Decision {
	if s.fullAt <= now {
		s.n = 0
	}
	if s.n+cost > a.count {
		return a.windowDecision(s, now, s.fullAt-now)
	}
	if charge {
		if s.n == 0 { // the first charge opens the window
			s.fullAt = now + a.per
		}
		s.n += cost
	}
	return a.windowDecision(s, now, 0)
}

// windowDecision describes either kind of window. A request that need not wait is allowed.
func (a *algorithm) windowDecision(s *state, now, wait int64) Decision {
	return Decision{
		Allowed:    wait == 0,
		Remaining:  int(a.count - s.n),
		RetryAfter: time.Duration(wait),
		ResetAfter: time.Duration(max(s.fullAt-now, 0)),
	}
}
