package ratelimit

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
	tokenTime  span  // how long a bucket takes to refill one token
	burstTime  span  // how long it takes to refill Burst tokens
	slice      int64 // a sliding window's resolution
}

func newAlgorithm(r Rule) algorithm {
	a := algorithm{kind: r.Algorithm, count: int64(r.Limit.Count), per: int64(r.Limit.Per), slice: 1}
	a.tokenTime = a.refillTime(1)
	a.burstTime = a.refillTime(int64(r.Limit.Burst))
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
	case SlidingWindow:
		return a.takeSliding(s, h, now, cost, charge)
	case FixedWindow:
		return a.takeFixed(s, now, cost, charge)
	default:
		return a.takeBucket(s, now, cost, charge)
	}
}
