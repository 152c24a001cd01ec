package ratelimit

import (
	"slices"
	"time"
)

// WindowSlices bounds what a [SlidingWindow] remembers of a key. With a Count up
// to WindowSlices it keeps the time of every charge and is exact. With a larger
// Count, the clock is cut into slices of Per/WindowSlices, rounded up, and the
// charges in one slice all take the time of the latest. A unit may then come
// back up to one slice late, and never comes back early.
const WindowSlices = 64

// spent is a number of units that return to a sliding window's budget at until.
type spent struct{ until, n int64 }

// history is what a key has spent in a sliding window, oldest first.
type history []spent

func (a *algorithm) takeSliding(s *state, h *history, now, cost int64, charge bool) Decision {
	expired := 0
	for expired < len(*h) && (*h)[expired].until <= now {
		s.n -= (*h)[expired].n
		expired++
	}
	*h = slices.Delete(*h, 0, expired)

	var retry int64
	for i, lack := 0, s.n+cost-a.count; lack > 0; i++ {
		lack -= (*h)[i].n
		retry = (*h)[i].until - now
	}
	if retry == 0 && charge {
		last := len(*h) - 1
		if last >= 0 && (s.until-a.per)/a.slice == now/a.slice {
			(*h)[last] = spent{now + a.per, (*h)[last].n + cost}
		} else {
			*h = append(*h, spent{now + a.per, cost})
		}
		s.until, s.n = now+a.per, s.n+cost
	}
	return a.windowDecision(s, now, retry)
}

func (a *algorithm) takeFixed(s *state, now, cost int64, charge bool) Decision {
	if s.until <= now {
		s.n = 0
	}
	if s.n+cost > a.count {
		return a.windowDecision(s, now, s.until-now)
	}
	if charge {
		if s.n == 0 {
			s.until = now + a.per
		}
		s.n += cost
	}
	return a.windowDecision(s, now, 0)
}

func (a *algorithm) windowDecision(s *state, now, retry int64) Decision {
	return Decision{
		Allowed:    retry == 0,
		Remaining:  int(a.count - s.n),
		RetryAfter: time.Duration(retry),
		ResetAfter: time.Duration(max(s.until-now, 0)),
	}
}
