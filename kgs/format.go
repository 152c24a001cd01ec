package kgs

import (
	"cmp"
	"slices"
)

// The number of characters in a code. MinWidth and MaxWidth are the bounds for [Base62].
// Another alphabet may have any width from MinWidth up that gives at least a million codes
// and no more than 62^MaxWidth. That is 5 to 12 for [Readable], and 6 to 17 for ten digits.
const (
	MinWidth     = 5
	DefaultWidth = 7
	MaxWidth     = 10
)

const (
	minCodes = 1_000_000               // the fewest that FF1 allows
	maxCodes = 839_299_365_868_340_224 // 62^MaxWidth
)

// A format is the alphabet and width of the codes of a [Ranges], [Pool] or [Hasher].
// Each of those picks numbers below count, and leaves it to the format to write them.
type format struct {
	digits
	width int
	count uint64 // of all codes
}

// newFormat checks a user's choices, and takes the default for a zero value.
func newFormat(alphabet Alphabet, width int) (*format, error) {
	digits, err := newDigits(alphabet)
	if err != nil {
		return nil, err
	}
	width = cmp.Or(width, DefaultWidth)
	widest := digits.length(maxCodes) - 1
	if err := digits.checkWidth(width, widest); err != nil {
		return nil, err
	}
	return &format{digits: digits, width: width, count: power(digits.radix(), width)}, nil
}

// encode writes a number below count as a code.
func (f *format) encode(n uint64) string {
	return string(f.append(make([]byte, 0, 2*MaxWidth), n, f.width))
}

// encodeAll encodes many numbers. A few codes share each string, which saves
// allocations without letting one kept code hold a whole bundle in memory.
func (f *format) encodeAll(numbers []uint64) []string {
	const codesPerString = 16
	width := f.width
	codes := make([]string, 0, len(numbers))
	buf := make([]byte, 0, codesPerString*MaxWidth)
	for group := range slices.Chunk(numbers, codesPerString) {
		buf = buf[:0]
		for _, n := range group {
			buf = f.append(buf, n, width)
		}
		text := string(buf)
		for i := range group {
			codes = append(codes, text[i*width:(i+1)*width])
		}
	}
	return codes
}
