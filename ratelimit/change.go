package ratelimit

import (
	"math/bits"
	"time"
)

// A key's state has meaning only under the limit that last charged it, so the key
// remembers that limit. When a request comes under another, the old limit says how
// much is still spent, and the new one says how much may be. Until a request fits,
// units come back as the old limit promised. The first that fits carries what is still
// spent over to the new limit.
//
// A bucket of 10 in 10 s is emptied at 0 s, and its limit then becomes 5 in 10 s:
//
//	now  spent  cost
//	0 s  10     1     denied; at a token a second, 4 are spent at 6 s
//	6 s  4      1     allowed; 5 are spent, and after the next they return every 2 s

// takeAfter is take for a state that was last charged under old, which is of the same
// kind. After a charge, the state belongs to a.
func (a *algorithm) takeAfter(old *algorithm, s *state, h *history, now, cost int64, charge bool) Decision {
	if old == a || *old == *a {
		return a.take(s, h, now, cost, charge)
	}
	spent := old.spent(s, h, now)
	remaining := max(a.burst-spent, 0)
	fits := cost <= remaining
	if fits && charge {
		a.carryOver(old, s, h, now, spent)
		return a.take(s, h, now, cost, true)
	}
	d := Decision{Allowed: fits, Remaining: int(remaining), ResetAfter: time.Duration(max(s.fullAt-now, 0))}
	if !fits {
		d.RetryAfter = old.untilSpentFallsTo(s, h, now, a.burst-cost)
	}
	return d
}

// carryOver rewrites a state of old, which has that many units spent, as a state of a.
func (a *algorithm) carryOver(old *algorithm, s *state, h *history, now, units int64) {
	switch {
	case units == 0:
		forget(s, h)
	case a.kind == TokenBucket:
		a.carryBucket(old, s, now, units)
	case a.per != old.per || a.kind.followsCalendar():
		// The units count as if they were spent just now. A calendar window that is
		// opened again in the same zone ends when it would have.
		forget(s, h)
		a.take(s, h, now, units, true)
	}
	// Otherwise only the window's Count has changed, and its state does not depend on that.
}

// carryBucket keeps the number of tokens spent, and refills them at the new rate. The
// token that is partly back keeps its time, unless the new rate brings it sooner.
func (a *algorithm) carryBucket(old *algorithm, s *state, now, tokens int64) {
	if a.sameRate(old) {
		s.n = mulDiv(s.n, a.count, old.count) // the same fraction, over the new Count
		return
	}
	// Whole microseconds can be written exactly under any Count, and in any store.
	const micro = int64(time.Microsecond)
	wait := int64(old.untilSpentFallsTo(s, nil, now, tokens-1))
	next := span{nanos: (wait + micro - 1) / micro * micro}
	if a.tokenTime.nanos <= next.nanos {
		next = a.tokenTime
	}
	debt := a.add(next, a.refillTime(tokens-1))
	*s = state{fullAt: now + debt.nanos, n: debt.shortfall}
}

// sameRate compares Count/Per by cross-multiplying, in 128 bits.
func (a *algorithm) sameRate(b *algorithm) bool {
	leftHi, leftLo := bits.Mul64(uint64(a.count), uint64(b.per))
	rightHi, rightLo := bits.Mul64(uint64(b.count), uint64(a.per))
	return leftHi == rightHi && leftLo == rightLo
}
