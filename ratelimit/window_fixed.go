package ratelimit

import (
	"time"

	"github.com/gathuni/gathuni/internal/calendar"
)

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
			s.fullAt = a.windowEnd(now)
		}
		s.n += cost
	}
	return a.windowDecision(s, now, 0)
}

// windowEnd returns when a window that opens now ends. A calendar's epoch is always 1970.
func (a *algorithm) windowEnd(now int64) int64 {
	switch a.kind {
	case CalendarDay:
		return calendar.NextDay(time.Unix(0, now).In(a.zone)).UnixNano()
	case CalendarMonth:
		return calendar.NextMonth(time.Unix(0, now).In(a.zone)).UnixNano()
	default:
		return now + a.per
	}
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
