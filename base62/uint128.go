package base62

import (
	"encoding/binary"
	"fmt"
	"math/bits"
)

// len128 is the length of the largest 128-bit number.
const len128 = 22

// Encode128 returns b, read as one big-endian number, as exactly 22 characters.
// A UUID can be passed as it is.
func Encode128(b [16]byte) string { return std.Encode128(b) }

// Decode128 reverses [Encode128]. It refuses any length but 22, so each value has
// one code. It returns a [*CharError] for a bad character and [ErrOverflow] past 128 bits.
func Decode128(s string) ([16]byte, error) { return std.Decode128(s) }

// Encode128 is [Encode128] in e's alphabet.
func (e *Encoding) Encode128(b [16]byte) string {
	n := uint128{high: binary.BigEndian.Uint64(b[:8]), low: binary.BigEndian.Uint64(b[8:])}

	// Ten digits fit in a uint64, so the code is written in groups of 2, 10 and 10.
	n, bottom := n.divide(powers[10])
	top, middle := n.divide(powers[10])
	var code [len128]byte
	e.putDigits(code[:2], top.low)
	e.putDigits(code[2:12], middle)
	e.putDigits(code[12:], bottom)
	return string(code[:])
}

// Decode128 is [Decode128] in e's alphabet.
func (e *Encoding) Decode128(s string) ([16]byte, error) {
	var b [16]byte
	if len(s) != len128 {
		return b, fmt.Errorf("%w: code has %d bytes, want %d", ErrInvalid, len(s), len128)
	}
	var n uint128
	for i := range len(s) {
		value := e.values[s[i]]
		if value == notDigit {
			return b, badChar(s, i)
		}
		next, fits := n.appendDigit(value)
		if !fits {
			return b, fmt.Errorf("%w: the number passes 128 bits", ErrOverflow)
		}
		n = next
	}
	binary.BigEndian.PutUint64(b[:8], n.high)
	binary.BigEndian.PutUint64(b[8:], n.low)
	return b, nil
}

// A uint128 is the number high × 2^64 + low.
type uint128 struct{ high, low uint64 }

// divide is long division, with each word as one digit.
func (n uint128) divide(divisor uint64) (quotient uint128, remainder uint64) {
	quotient.high = n.high / divisor
	quotient.low, remainder = bits.Div64(n.high%divisor, n.low, divisor)
	return quotient, remainder
}

// appendDigit returns n × 62 + digit, and whether that fits in 128 bits.
func (n uint128) appendDigit(digit byte) (result uint128, fits bool) {
	productCarry, low := bits.Mul64(n.low, base)
	overflow, high := bits.Mul64(n.high, base)
	low, carry := bits.Add64(low, uint64(digit), 0)
	high, carry = bits.Add64(high, productCarry, carry)
	return uint128{high: high, low: low}, overflow == 0 && carry == 0
}
