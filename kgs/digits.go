package kgs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gathuni/gathuni/base62"
)

// notDigit is the value of a byte that is not in the alphabet.
const notDigit = 0xff

// digits writes and reads numbers in one alphabet.
type digits struct {
	alphabet Alphabet
	isBase62 bool
	values   [256]byte // each byte's place in the alphabet, or notDigit
}

func newDigits(alphabet Alphabet) (digits, error) {
	alphabet = cmp.Or(alphabet, Base62)
	if err := alphabet.check(); err != nil {
		return digits{}, err
	}
	d := digits{alphabet: alphabet, isBase62: alphabet == Base62}
	for c := range d.values {
		d.values[c] = notDigit
	}
	for value, c := range []byte(alphabet) {
		d.values[c] = byte(value)
	}
	return d, nil
}

func (d *digits) radix() uint64 { return uint64(len(d.alphabet)) }

// length returns how many digits n has.
func (d *digits) length(n uint64) int {
	length := 1
	for n >= d.radix() {
		n /= d.radix()
		length++
	}
	return length
}

// power returns radix^width, which must fit in a uint64.
func power(radix uint64, width int) uint64 {
	result := uint64(1)
	for range width {
		result *= radix
	}
	return result
}

// append appends n, which must be below radix^width, as exactly width digits.
func (d *digits) append(dst []byte, n uint64, width int) []byte {
	if d.isBase62 { // package base62 does the same, faster
		dst, _ = base62.AppendFixed(dst, n, width)
		return dst
	}
	start := len(dst)
	for range width {
		dst = append(dst, d.alphabet[n%d.radix()])
		n /= d.radix()
	}
	slices.Reverse(dst[start:])
	return dst
}

// parse reverses append.
func (d *digits) parse(s string) (uint64, error) {
	var n uint64
	for i := range len(s) {
		value := d.values[s[i]]
		if value == notDigit {
			return 0, fmt.Errorf("%w: a code cannot hold %q", ErrInvalid, s[i:i+1])
		}
		n = n*d.radix() + uint64(value)
	}
	return n, nil
}

// checkWidth checks that width is at most widest, and gives enough codes.
func (d *digits) checkWidth(width, widest int) error {
	narrowest := max(MinWidth, d.length(minCodes-1))
	return checkRange("width", width, narrowest, widest)
}
