package base62

import (
	"encoding/binary"
	"slices"
)

// This is putDigits, tuned. There, each division waits for the one before, up to
// eleven times. Here the number is cut into groups of four digits, which the
// processor converts side by side, looking digits up in a table of every pair
// that putDigits can write.
//
// Take 56,801,470,151, whose code is 1005ban. Dividing by 62^4 gives two groups:
//
//	3,844     = 1 × 62² + 0        "01" "00"
//	1,234,567 = 321 × 62² + 643    "5b" "an"
//
// Their characters, "01005ban", fit in one uint64. Two stores of four bytes write
// the last seven: "1005" at the start of the code and "5ban" at its end. They
// overlap in the middle, so no loop runs and nothing past the code is touched.

// Append is [Append] in e's alphabet.
func (e *Encoding) Append(dst []byte, n uint64) []byte {
	start := len(dst)
	size := Len(n)
	dst = slices.Grow(dst, size)[:start+size]
	code := dst[start:]

	// The masks on the shifts change nothing. They let the compiler leave out its
	// check for a shift that is wider than the word.
	switch {
	case size > 8:
		aboveFour, aboveEight := n/base4, n/base8
		padding := 12 - size // the leading zeros of the top group
		binary.BigEndian.PutUint32(code, e.fourChars(aboveEight)<<(padding*8&31))
		middle := e.fourChars(aboveFour - aboveEight*base4)
		bottom := e.fourChars(n - aboveFour*base4)
		binary.BigEndian.PutUint64(code[size-8:], uint64(middle)<<32|uint64(bottom))
	case size >= 4:
		chars := uint64(e.fourChars(n/base4))<<32 | uint64(e.fourChars(n%base4))
		firstFour := uint32(chars >> ((size - 4) * 8 & 63))
		binary.BigEndian.PutUint32(code, firstFour)
		binary.BigEndian.PutUint32(code[size-4:], uint32(chars))
	default:
		chars := e.fourChars(n)
		for i := size - 1; i >= 0; i-- {
			code[i] = byte(chars)
			chars >>= 8
		}
	}
	return dst
}

// fourChars returns the four characters of n < 62^4, the first in the high byte.
func (e *Encoding) fourChars(n uint64) uint32 {
	return uint32(e.pairs[uint32(n)/base2])<<16 | uint32(e.pairs[uint32(n)%base2])
}

// buildPairs fills the table that fourChars reads.
func (e *Encoding) buildPairs() {
	for n := range e.pairs {
		var pair [2]byte
		e.putDigits(pair[:], uint64(n))
		e.pairs[n] = binary.BigEndian.Uint16(pair[:])
	}
}
