package redisstore

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/gathuni/gathuni/ratelimit"
)

// Lua has only doubles, which hold whole numbers up to 2^53, and a limit's exact
// arithmetic needs 128 bits. So the work is split. The script only adds and compares.
// A limitRule multiplies and divides: before the script, to turn a cost into a price,
// and after it, to turn the script's numbers into a decision.

const (
	// maxLimitConstant bounds the script's constants, so that the sum of two is exact.
	maxLimitConstant = 1 << 52
	// limitReplySize is the size of the script's reply for one rule: four doubles.
	limitReplySize = 4 * 8

	nanosPerMicro = 1000
)

// A limitRule translates between one rule and limit.lua.
type limitRule interface {
	// constants returns the four numbers that describe the rule to the script.
	constants() [4]uint64
	// price returns a cost as the script counts it.
	price(cost int) mixedNumber
	// decision interprets the script's reply to a take of cost.
	decision(reply limitReply, cost int) ratelimit.Decision
}

// A mixedNumber is a whole number and a fraction, whose denominator the rule knows.
type mixedNumber struct{ whole, fraction uint64 }

// A limitReply is the script's answer for one rule. Each algorithm gives the three
// numbers its own meaning.
type limitReply struct {
	allowed bool
	numbers [3]uint64
}

func newLimitRule(rule ratelimit.Rule) (limitRule, error) {
	if rule.Algorithm == ratelimit.TokenBucket {
		return newBucketRule(rule)
	}
	return newWindowRule(rule)
}

func errInexactRule(rule ratelimit.Rule, units string) error {
	return fmt.Errorf("%w: rule %q: Redis can enforce %d in %v exactly only if Per is in whole %s",
		ratelimit.ErrInvalid, rule.Name, rule.Limit.Count, rule.Limit.Per, units)
}

func parseLimitReply(packed string) limitReply {
	double := func(i int) uint64 {
		return uint64(math.Float64frombits(binary.LittleEndian.Uint64([]byte(packed[8*i : 8*i+8]))))
	}
	return limitReply{allowed: double(0) == 1, numbers: [3]uint64{double(1), double(2), double(3)}}
}

func appendDoubles(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(float64(n)))
	}
	return dst
}

func divideUp(a, b uint64) uint64 { return (a + b - 1) / b }

// lowestTerms reduces a fraction, by Euclid's algorithm.
func lowestTerms(numerator, denominator uint64) (uint64, uint64) {
	divisor, remainder := numerator, denominator
	for remainder != 0 {
		divisor, remainder = remainder, divisor%remainder
	}
	return numerator / divisor, denominator / divisor
}
