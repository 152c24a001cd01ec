package redisstore

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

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
	// limitPaceSize is the size of the pace that may follow it.
	limitPaceSize = 3 * 8
	// limitHasPace is added to a reply's first number if a pace follows.
	limitHasPace = 2

	nanosPerMicro = 1000
)

// A limitRule translates between one rule and limit.lua.
type limitRule interface {
	// constants returns the four numbers that describe the rule to the script, whose
	// clock is thought to read now.
	constants(now time.Time) [4]uint64
	// pace returns what a key must remember of the rule.
	pace() limitPace
	// atPace returns the rule with its own Burst and a stored pace, for its decision only.
	atPace(limitPace) limitRule
	// price returns a cost as the script counts it.
	price(cost int) mixedNumber
	// decision interprets the script's reply to a take of cost.
	decision(reply limitReply, cost int) ratelimit.Decision
}

// A mixedNumber is a whole number and a fraction, whose denominator the rule knows.
type mixedNumber struct{ whole, fraction uint64 }

// A limitPace says how soon spent units come back. Each algorithm gives the three numbers
// its own meaning.
type limitPace [3]uint64

// A limitReply is the script's answer for one rule. Each algorithm gives the three
// numbers its own meaning.
type limitReply struct {
	allowed bool
	numbers [3]uint64
	pace    string // packed; empty if the numbers are in terms of the rule's own
}

func newLimitRule(rule ratelimit.Rule) (limitRule, error) {
	switch rule.Algorithm {
	case ratelimit.TokenBucket:
		return newBucketRule(rule)
	case ratelimit.CalendarDay, ratelimit.CalendarMonth:
		return calendarRule{rule}, nil
	default:
		return newWindowRule(rule)
	}
}

// A limitScript holds what limit.lua is told of one policy.
type limitScript struct {
	policy ratelimit.Policy
	rules  []limitRule
	// constants describes the rules. With a calendar it depends on the time,
	// so it is empty here and packed for each run.
	constants   string
	hasCalendar bool
	formerKeys  string // see limit_keys.go
}

func newLimitScript(store *Store, p ratelimit.Policy) (*limitScript, error) {
	s := &limitScript{policy: p, rules: make([]limitRule, len(p.Rules))}
	for i, rule := range p.Rules {
		r, err := newLimitRule(rule)
		if err != nil {
			return nil, err
		}
		s.rules[i] = r
		if _, ok := r.(calendarRule); ok {
			s.hasCalendar = true
		}
	}
	if !s.hasCalendar {
		s.constants = s.packConstants(time.Time{})
	}
	s.formerKeys = store.formerLimitKeys(p, s.rules)
	return s, nil
}

func (s *limitScript) packConstants(now time.Time) string {
	var packed []byte
	for i, rule := range s.policy.Rules {
		constants := s.rules[i].constants(now)
		pace := s.rules[i].pace()
		packed = append(packed, byte(rule.Algorithm))
		packed = appendDoubles(packed, constants[:]...)
		packed = appendDoubles(packed, pace[:]...)
	}
	return string(packed)
}

func errInexactRule(rule ratelimit.Rule, units string) error {
	return fmt.Errorf("%w: rule %q: Redis can enforce %d in %v exactly only if Per is in whole %s",
		ratelimit.ErrInvalid, rule.Name, rule.Limit.Count, rule.Limit.Per, units)
}

// parseLimitReply reads one rule's reply, and returns what follows it.
func parseLimitReply(packed string) (reply limitReply, rest string) {
	verdict := doubleAt(packed, 0)
	reply.allowed = verdict%limitHasPace == 1
	reply.numbers = [3]uint64{doubleAt(packed, 1), doubleAt(packed, 2), doubleAt(packed, 3)}
	rest = packed[limitReplySize:]
	if verdict >= limitHasPace {
		reply.pace = rest[:limitPaceSize]
		rest = rest[limitPaceSize:]
	}
	return reply, rest
}

func parseLimitPace(packed string) limitPace {
	return limitPace{doubleAt(packed, 0), doubleAt(packed, 1), doubleAt(packed, 2)}
}

func doubleAt(packed string, i int) uint64 {
	return uint64(math.Float64frombits(binary.LittleEndian.Uint64([]byte(packed[8*i : 8*i+8]))))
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
