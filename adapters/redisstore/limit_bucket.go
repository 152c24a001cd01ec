package redisstore

import (
	"math/bits"
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

// A bucketRule is a token bucket, which the script measures in time rather than in
// tokens. The price of a cost is the time that it takes to refill, and a key's debt is
// the time until its bucket is full. A take is allowed if debt plus price is at most
// the price of the whole burst.
//
// For example, at 3 a second a token refills in 1,000,000/3 microseconds. A cost of 2
// has the price 666,666 + 2/3, and a burst of 3 the price 1,000,000. So the take is
// allowed while the debt is at most 333,333 + 1/3.
type bucketRule struct {
	burst int
	// One token refills in numerator/denominator microseconds.
	numerator, denominator uint64
}

func newBucketRule(rule ratelimit.Rule) (limitRule, error) {
	numerator, denominator := lowestTerms(uint64(rule.Limit.Per), uint64(rule.Limit.Count)*nanosPerMicro)
	if denominator > maxLimitConstant {
		return nil, errInexactRule(rule, "microseconds")
	}
	return bucketRule{rule.Limit.Burst, numerator, denominator}, nil
}

func (r bucketRule) constants(time.Time) [4]uint64 {
	maxDebt := r.price(r.burst)
	return [4]uint64{r.denominator, maxDebt.whole, maxDebt.fraction, uint64(r.burst)}
}

// pace returns the price of one token, and its denominator.
func (r bucketRule) pace() limitPace {
	token := r.price(1)
	return limitPace{token.whole, token.fraction, r.denominator}
}

func (r bucketRule) atPace(pace limitPace) limitRule {
	return bucketRule{burst: r.burst, numerator: pace[0]*pace[2] + pace[1], denominator: pace[2]}
}

// price returns cost × numerator / denominator.
func (r bucketRule) price(cost int) mixedNumber {
	high, low := bits.Mul64(uint64(cost), r.numerator)
	whole, fraction := bits.Div64(high, low, r.denominator)
	return mixedNumber{whole, fraction}
}

func (r bucketRule) decision(reply limitReply, cost int) ratelimit.Decision {
	debt := mixedNumber{reply.numbers[0], reply.numbers[1]}
	remaining := max(r.burst-r.tokens(debt), 0) // a limit may have been lowered
	d := ratelimit.Decision{Allowed: reply.allowed, Remaining: remaining, ResetAfter: r.duration(debt)}
	if !d.Allowed {
		// The take fits once the debt is down to the price of all the other tokens.
		d.RetryAfter = r.duration(r.subtract(debt, r.price(r.burst-cost)))
	}
	return d
}

// tokens is the inverse of price, rounded up.
func (r bucketRule) tokens(debt mixedNumber) int {
	high, low := bits.Mul64(debt.whole, r.denominator)
	low, carry := bits.Add64(low, debt.fraction, 0)
	tokens, remainder := bits.Div64(high+carry, low, r.numerator)
	if remainder > 0 {
		tokens++
	}
	return int(tokens)
}

// subtract returns a - b, where b is at most a.
func (r bucketRule) subtract(a, b mixedNumber) mixedNumber {
	if a.fraction < b.fraction {
		a.whole--
		a.fraction += r.denominator
	}
	return mixedNumber{a.whole - b.whole, a.fraction - b.fraction}
}

// duration converts microseconds, rounding up to a nanosecond.
func (r bucketRule) duration(micros mixedNumber) time.Duration {
	return time.Duration(micros.whole*nanosPerMicro + divideUp(micros.fraction*nanosPerMicro, r.denominator))
}
