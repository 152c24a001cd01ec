package base62

import "math"

// This is decodeDigits, tuned. There, each step waits for the one before, and tests
// its character. Here a table holds what each character is worth in each place of a
// group of four, so a group is the sum of four independent lookups.
//
// Take 1005ban. Its last four characters are a group, and the three before them are
// the head:
//
//	"100"  = 1 × 62² + 0 + 0                      = 3,844
//	"5ban" = 5 × 62³ + 11 × 62² + 10 × 62 + 23    = 1,234,567
//
// The number is 3,844 × 62^4 + 1,234,567. A character outside the alphabet is worth
// 62^4, more than any real group, so one test for each group finds it.

// Decode is [Decode] in e's alphabet.
func (e *Encoding) Decode(s string) (uint64, error) {
	if s == "" || len(s) > MaxLen {
		return e.decodeDigits(s)
	}
	worth := &e.worth
	var head uint64
	switch len(s) % 4 {
	case 1:
		head = uint64(worth[0][s[0]])
	case 2:
		head = uint64(worth[1][s[0]] + worth[0][s[1]])
	case 3:
		head = uint64(worth[2][s[0]] + worth[1][s[1]] + worth[0][s[2]])
	}
	switch {
	case head >= base4: // a bad character
	case len(s) >= 8:
		eight := s[len(s)-8:]
		upper, lower := e.groupValue(eight[:4]), e.groupValue(eight[4:])
		if upper < base4 && lower < base4 && head < math.MaxUint64/base8 {
			return head*base8 + upper*base4 + lower, nil
		}
	case len(s) >= 4:
		if lower := e.groupValue(s[len(s)-4:]); lower < base4 {
			return head*base4 + lower, nil
		}
	default:
		return head, nil
	}
	// The plain form finds the bad character, or checks a number near 2^64 for overflow.
	return e.decodeDigits(s)
}

// groupValue returns the value of four characters, or at least 62^4 if one is bad.
func (e *Encoding) groupValue(s string) uint64 {
	return uint64(e.worth[3][s[0]] + e.worth[2][s[1]] + e.worth[1][s[2]] + e.worth[0][s[3]])
}

// buildWorth fills the table that groupValue reads.
func (e *Encoding) buildWorth() {
	for place := range e.worth {
		for c, value := range e.values {
			if value == notDigit {
				e.worth[place][c] = base4
			} else {
				e.worth[place][c] = uint32(value) * uint32(powers[place])
			}
		}
	}
}
