package ratelimit

import "time"

// A token bucket holds up to Burst tokens and gains one every Per/Count. A request
// takes as many tokens as it costs, or is denied if there are too few.
//
// The usual way to write it keeps a number of tokens and the time of the last
// refill, and rounds at every refill. This is the equivalent form known as GCRA,
// which keeps one value: the time when the bucket will be full again. The time from
// now until then is the key's debt. Each token spent adds Per/Count to the debt, and
// a request fits if the debt stays within the time that Burst tokens take to refill.
//
// With a token a second and a Burst of 3, the debt may reach 3 s:
//
//	now  debt  cost  new debt
//	0 s  0 s   2     2 s       allowed; full again at 2 s
//	0 s  2 s   2     4 s       denied; it would fit in 1 s
//	1 s  1 s   2     3 s       allowed; full again at 4 s

func (a *algorithm) takeBucket(s *state, now, cost int64, charge bool) Decision {
	var debt span
	if s.fullAt > now {
		debt = span{s.fullAt - now, s.n}
	}
	price := a.tokenTime
	if cost != 1 {
		price = a.refillTime(cost)
	}
	newDebt := a.add(debt, price)

	wait := newDebt.nanos - a.burstTime.nanos
	if newDebt.shortfall < a.burstTime.shortfall { // round up; see bucket_exact.go
		wait++
	}
	if wait > 0 {
		denial := Decision{RetryAfter: time.Duration(wait), ResetAfter: time.Duration(debt.nanos)}
		if cost > 1 { // a bucket that cannot pay for one token has none
			denial.Remaining = a.tokensLeft(debt)
		}
		return denial
	}
	if charge {
		debt = newDebt
		s.fullAt = now + debt.nanos
		s.n = debt.shortfall
	}
	return Decision{Allowed: true, Remaining: a.tokensLeft(debt), ResetAfter: time.Duration(debt.nanos)}
}

// refundBucket takes fewer tokens than are spent off the debt.
func (a *algorithm) refundBucket(s *state, tokens int64) {
	fullAt := a.subtract(span{s.fullAt, s.n}, a.refillTime(tokens))
	*s = state{fullAt: fullAt.nanos, n: fullAt.shortfall}
}
