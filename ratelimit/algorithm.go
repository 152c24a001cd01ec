package ratelimit

import "time"

// state is what one rule remembers of one key. Times are nanoseconds since its
// owner's epoch. The zero state is a key that was never seen.
type state struct {
	// fullAt is when the key has its whole budget again. From then on it is idle:
	// it behaves like the zero state, so it can be forgotten.
	fullAt int64
	// n is the units used in a window. A token bucket keeps the fraction of fullAt here.
	n int64
}

// algorithm is a validated Rule, ready for arithmetic.
type algorithm struct {
	kind       Algorithm
	count, per int64
	tokenTime  span // how long a bucket takes to refill one token
	burstTime  span // how long it takes to refill Burst tokens
	burst      int64
	slice      int64          // a sliding window's resolution
	zone       *time.Location // a calendar's
}

func newAlgorithm(r Rule) *algorithm {
	a := &algorithm{
		kind:  r.Algorithm,
		count: int64(r.Limit.Count),
		per:   int64(r.Limit.Per),
		burst: int64(r.Limit.Burst),
		slice: 1,
		zone:  r.Zone,
	}
	a.tokenTime = a.refillTime(1)
	a.burstTime = a.refillTime(a.burst)
	if a.count > WindowSlices {
		a.slice = (a.per + WindowSlices - 1) / WindowSlices
	}
	return a
}

// take decides whether cost fits, and spends it if it fits and charge is set.
// The cost is at most Burst, and above 0 if charge is set. For one state, now
// never decreases. Only a sliding window uses h.
func (a *algorithm) take(s *state, h *history, now, cost int64, charge bool) Decision {
	switch a.kind {
	case TokenBucket:
		return a.takeBucket(s, now, cost, charge)
	case SlidingWindow:
		return a.takeSliding(s, h, now, cost, charge)
	default:
		return a.takeFixed(s, now, cost, charge)
	}
}

// spent returns how many units are yet to come back. A token that is partly back counts.
func (a *algorithm) spent(s *state, h *history, now int64) int64 {
	return a.burst - int64(a.take(s, h, now, 0, false).Remaining)
}

// untilSpentFallsTo returns how long it is until at most so many units are spent. That
// is the wait of a request for all the others. More than that many must be spent now.
func (a *algorithm) untilSpentFallsTo(s *state, h *history, now, units int64) time.Duration {
	return a.take(s, h, now, a.burst-units, false).RetryAfter
}

// refund gives back cost units, or all that are spent if those are fewer.
func (a *algorithm) refund(s *state, h *history, now, cost int64) {
	switch {
	case cost >= a.spent(s, h, now):
		forget(s, h)
	case a.kind == TokenBucket:
		a.refundBucket(s, cost)
	case a.kind == SlidingWindow:
		refundSliding(s, h, cost)
	default:
		s.n -= cost
	}
}

// forget makes a key one that was never seen.
func forget(s *state, h *history) {
	*s = state{}
	if h != nil {
		*h = nil
	}
}
