// Package base62 writes a number in base 62, as you would write it in base 10: divide, and
// the remainder is the last digit. Seven such digits name 3.5 trillion links.
//
// It handles any uint64, in one alphabet.
//
// The real package, gathuni/base62, adds other alphabets, fixed widths, byte strings and
// errors that point at the bad character. It converts four digits at a time from a table, and
// is about twice as fast at writing seven digits, and 15 times as fast at reading.
package base62

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A digit's value is its place here: 'a' is 10, and 'Z' is 61.
const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// Append appends the code for n to dst. 125 is 2×62 + 1, so its code is "21".
func Append(dst []byte, n uint64) []byte {
	start := len(dst)
	for {
		dst = append(dst, digits[n%62])
		n /= 62
		if n == 0 {
			break
		}
	}
	slices.Reverse(dst[start:]) // the remainders came last digit first
	return dst
}

// Decode returns the number that code spells.
func Decode(code string) (uint64, error) {
	if code == "" {
		return 0, errors.New("the code is empty")
	}
	var n uint64
	for i := range len(code) {
		digit := strings.IndexByte(digits, code[i])
		if digit < 0 {
			return 0, fmt.Errorf("%q has a character that is no digit", code)
		}
		// Ask before multiplying: a uint64 that overflows wraps round without a word.
		if n > (math.MaxUint64-uint64(digit))/62 {
			return 0, fmt.Errorf("%q is too large", code)
		}
		n = n*62 + uint64(digit)
	}
	return n, nil
}
