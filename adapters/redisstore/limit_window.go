package redisstore

import (
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

// A windowRule is a fixed or sliding window. The script counts its costs as they are.
type windowRule struct {
	limit ratelimit.Limit
	// A sliding window merges the charges that fall in one slice of time, which is
	// sliceNumerator/sliceDenominator microseconds long.
	sliceNumerator, sliceDenominator uint64
}

func newWindowRule(rule ratelimit.Rule) (limitRule, error) {
	r := windowRule{limit: rule.Limit, sliceNumerator: 1, sliceDenominator: 1}
	if rule.Algorithm == ratelimit.SlidingWindow && rule.Limit.Count > ratelimit.WindowSlices {
		sliceNanos := divideUp(uint64(rule.Limit.Per), ratelimit.WindowSlices)
		r.sliceNumerator, r.sliceDenominator = lowestTerms(sliceNanos, nanosPerMicro)
		if r.sliceNumerator > maxLimitConstant/r.sliceDenominator {
			return nil, errInexactRule(rule, "milliseconds")
		}
	}
	return r, nil
}

func (r windowRule) constants(time.Time) [4]uint64 {
	perMicros := divideUp(uint64(r.limit.Per), nanosPerMicro)
	return [4]uint64{uint64(r.limit.Count), perMicros, r.sliceNumerator, r.sliceDenominator}
}

// pace returns Per in microseconds, rounded up, and the nanoseconds that rounding added.
func (r windowRule) pace() limitPace {
	perMicros := divideUp(uint64(r.limit.Per), nanosPerMicro)
	return limitPace{perMicros, perMicros*nanosPerMicro - uint64(r.limit.Per)}
}

func (r windowRule) atPace(pace limitPace) limitRule {
	r.limit.Per = time.Duration(pace[0]*nanosPerMicro - pace[1])
	return r
}

func (windowRule) price(cost int) mixedNumber { return mixedNumber{whole: uint64(cost)} }

func (r windowRule) decision(reply limitReply, _ int) ratelimit.Decision {
	used := int(reply.numbers[0])
	newestAge := time.Duration(reply.numbers[1]) * time.Microsecond
	awaitedAge := time.Duration(reply.numbers[2]) * time.Microsecond

	d := ratelimit.Decision{Allowed: reply.allowed, Remaining: max(r.limit.Count-used, 0)}
	if used > 0 {
		d.ResetAfter = r.limit.Per - newestAge
	}
	if !d.Allowed {
		d.RetryAfter = r.limit.Per - awaitedAge
	}
	return d
}
