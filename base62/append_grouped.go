package base62

import "encoding/binary"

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
// The top group is written as "100?", without its leading zero, in one store of four
// bytes. The next group starts on the "?". So no loop runs, and nothing past the code
// is touched.

// Append is [Append] in e's alphabet.
func (e *Encoding) Append(dst []byte, n uint64) []byte {
	switch {
	case n >= base8:
		top, aboveFour := n/base8, n/base4
		dst = appendUnpadded(dst, e.fourChars(top), leadingZeros(top))
		middle, bottom := e.fourChars(aboveFour-top*base4), e.fourChars(n-aboveFour*base4)
		return binary.BigEndian.AppendUint64(dst, uint64(middle)<<32|uint64(bottom))
	case n >= base4:
		top := n / base4
		dst = appendUnpadded(dst, e.fourChars(top), leadingZeros(top))
		return binary.BigEndian.AppendUint32(dst, e.fourChars(n-top*base4))
	default:
		var chars [4]byte
		binary.BigEndian.PutUint32(chars[:], e.fourChars(n))
		return append(dst, chars[leadingZeros(n):]...)
	}
}

// appendUnpadded appends four characters less the first few. It also writes that many
// bytes past them, which the next group must cover.
func appendUnpadded(dst []byte, chars uint32, padding int) []byte {
	// The mask changes nothing. It lets the compiler leave out its check for a wide shift.
	return binary.BigEndian.AppendUint32(dst, chars<<(padding*8&31))[:len(dst)+4-padding]
}

// leadingZeros counts those among the first three of the four digits of n < 62^4.
func leadingZeros(n uint64) int {
	// A subtraction that wraps round sets the top bit, so this needs no branch.
	return int((n-base)>>63 + (n-base2)>>63 + (n-base2*base)>>63)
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
