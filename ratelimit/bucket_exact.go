package ratelimit

import (
	"math"
	"math/bits"
)

// Per/Count is seldom a whole number of nanoseconds, and rounding it would make a
// bucket drift. So a bucket's times carry a fraction whose denominator is Count.
//
// At three a second, a token takes 333,333,333⅓ ns. That is kept as 333,333,334 ns
// less 2/3. Two tokens add up to 666,666,668 less 4/3, which carries to 666,666,667
// less 1/3, and a third makes exactly 1,000,000,000.

// A span is exactly nanos - shortfall/Count nanoseconds, where 0 <= shortfall < Count.
// So nanos is the span rounded up, and the span is positive just when nanos is.
type span struct{ nanos, shortfall int64 }

// refillTime returns n × Per / Count, for n up to Burst. The product needs 128 bits.
func (a *algorithm) refillTime(n int64) span {
	hi, lo := bits.Mul64(uint64(n), uint64(a.per))
	nanos, remainder := bits.Div64(hi, lo, uint64(a.count))
	if remainder == 0 {
		return span{int64(nanos), 0}
	}
	return span{int64(nanos) + 1, a.count - int64(remainder)}
}

func (a *algorithm) add(x, y span) span {
	shortfall := x.shortfall + y.shortfall
	if shortfall < a.count {
		return span{x.nanos + y.nanos, shortfall}
	}
	return span{x.nanos + y.nanos - 1, shortfall - a.count}
}

func (a *algorithm) subtract(x, y span) span {
	shortfall := x.shortfall - y.shortfall
	if shortfall >= 0 {
		return span{x.nanos - y.nanos, shortfall}
	}
	return span{x.nanos - y.nanos + 1, shortfall + a.count}
}

// tokensLeft returns how many whole tokens a bucket with this debt holds:
// (burstTime - debt) × Count / Per, in 128 bits.
func (a *algorithm) tokensLeft(debt span) int {
	hi, lo := bits.Mul64(uint64(a.burstTime.nanos-debt.nanos), uint64(a.count))
	lo, carry := bits.Add64(lo, uint64(debt.shortfall), 0)
	lo, borrow := bits.Sub64(lo, uint64(a.burstTime.shortfall), 0)
	tokens, _ := bits.Div64(hi+carry-borrow, lo, uint64(a.per))
	return int(tokens)
}

// mulDiv returns n × mul / div rounded down, or MaxInt64 if that is smaller.
// No argument may be negative.
func mulDiv(n, mul, div int64) int64 {
	hi, lo := bits.Mul64(uint64(n), uint64(mul))
	if hi >= uint64(div) {
		return math.MaxInt64
	}
	quotient, _ := bits.Div64(hi, lo, uint64(div))
	return int64(min(quotient, math.MaxInt64))
}
