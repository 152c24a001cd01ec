package base62

import (
	"fmt"
	"math/bits"
)

// This file is base 62 as it is done on paper, one digit at a time.

// putDigits fills code with the digits of n. Each remainder of a division by 62 is
// the next digit from the right:
//
//	1,000,000 = 16,129 × 62 +  2    2
//	   16,129 =    260 × 62 +  9    9
//	      260 =      4 × 62 + 12    c
//	        4 =      0 × 62 +  4    4, so the code is 4c92
func (e *Encoding) putDigits(code []byte, n uint64) {
	for i := len(code) - 1; i >= 0; i-- {
		code[i] = e.digits[n%base]
		n /= base
	}
}

// decodeDigits reads s from the left. For each digit it multiplies the number so
// far by 62 and adds the digit: 4c92 is ((4 × 62 + 12) × 62 + 9) × 62 + 2.
func (e *Encoding) decodeDigits(s string) (uint64, error) {
	if s == "" {
		return 0, fmt.Errorf("%w: empty code", ErrInvalid)
	}
	if len(s) > MaxTextBytes {
		return 0, tooLong(s)
	}
	var n uint64
	for i := range len(s) {
		value := e.values[s[i]]
		if value == notDigit {
			return 0, badChar(s, i)
		}
		overflow, product := bits.Mul64(n, base)
		sum, carry := bits.Add64(product, uint64(value), 0)
		if overflow != 0 || carry != 0 {
			return 0, fmt.Errorf("%w: the number passes 64 bits at offset %d", ErrOverflow, i)
		}
		n = sum
	}
	return n, nil
}

const (
	base2 = base * base
	base4 = base2 * base2
	base8 = base4 * base4
)

// powers[i] is 62^i, the smallest number with i+1 digits.
var powers = [MaxLen]uint64{
	1, base, base2, base2 * base, base4, base4 * base, base4 * base2, base4 * base2 * base,
	base8, base8 * base, base8 * base2,
}

// Len returns the length of the shortest code for n.
func Len(n uint64) int {
	// A digit holds just under six bits, so a digit for every six is right or one short.
	bitCount := bits.Len64(n | 1) // zero has a digit too
	size := (bitCount + 5) / 6
	if size < MaxLen && n >= powers[size] {
		size++
	}
	return size
}
