package ratelimit

import "slices"

// WindowSlices bounds what a [SlidingWindow] remembers of a key. With a Count up
// to WindowSlices it keeps the time of every charge and is exact. With a larger
// Count, the clock is cut into slices of Per/WindowSlices, rounded up, and the
// charges in one slice all take the time of the latest. A unit may then come
// back up to one slice late, and never comes back early.
const WindowSlices = 64

// spent is a number of units that return to a sliding window's budget together.
type spent struct{ returnAt, units int64 }

// history is what a key has spent in a sliding window, oldest first.
type history []spent

// takeSliding keeps a log of charges, and gives each back Per after it was made.
func (a *algorithm) takeSliding(s *state, h *history, now, cost int64, charge bool) Decision {
	returned := 0
	for returned < len(*h) && (*h)[returned].returnAt <= now {
		s.n -= (*h)[returned].units
		returned++
	}
	*h = slices.Delete(*h, 0, returned)

	// A request that does not fit waits until enough of the oldest charges return.
	var wait int64
	missing := s.n + cost - a.count
	for i := 0; missing > 0; i++ {
		missing -= (*h)[i].units
		wait = (*h)[i].returnAt - now
	}

	if wait == 0 && charge {
		last := len(*h) - 1
		lastChargeAt := s.fullAt - a.per
		if last >= 0 && lastChargeAt/a.slice == now/a.slice {
			(*h)[last] = spent{now + a.per, (*h)[last].units + cost}
		} else {
			*h = append(*h, spent{now + a.per, cost})
		}
		s.fullAt = now + a.per
		s.n += cost
	}
	return a.windowDecision(s, now, wait)
}

// refundSliding takes fewer units than are spent off the newest charges.
func refundSliding(s *state, h *history, units int64) {
	s.n -= units
	last := len(*h) - 1
	for (*h)[last].units <= units {
		units -= (*h)[last].units
		last--
	}
	(*h)[last].units -= units
	*h = (*h)[:last+1]
	s.fullAt = (*h)[last].returnAt
}
