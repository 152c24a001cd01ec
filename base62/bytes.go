package base62

import (
	"bytes"
	"math/big"
)

// EncodeBytes returns b as one big-endian number, after a 0 for each leading
// zero byte. No bytes give the empty string.
func EncodeBytes(b []byte) string { return std.EncodeBytes(b) }

// DecodeBytes reverses [EncodeBytes]. It returns a [*CharError] for a bad
// character, and refuses text longer than [MaxTextBytes].
func DecodeBytes(s string) ([]byte, error) { return std.DecodeBytes(s) }

// EncodeBytes is [EncodeBytes] in e's alphabet.
func (e *Encoding) EncodeBytes(b []byte) string {
	number := bytes.TrimLeft(b, "\x00")
	text := bytes.Repeat([]byte{'0'}, len(b)-len(number))
	if len(number) > 0 {
		text = new(big.Int).SetBytes(number).Append(text, base) // math/big writes 0-9a-zA-Z
	}
	for i, c := range text { // from that alphabet to e's
		text[i] = e.digits[std.values[c]]
	}
	return string(text)
}

// DecodeBytes is [DecodeBytes] in e's alphabet.
func (e *Encoding) DecodeBytes(s string) ([]byte, error) {
	if len(s) > MaxTextBytes {
		return nil, tooLong(s)
	}
	values := make([]byte, len(s))
	for i := range values {
		values[i] = e.values[s[i]]
		if values[i] == notDigit {
			return nil, badChar(s, i)
		}
	}
	digits := bytes.TrimLeft(values, "\x00")
	zeros := len(values) - len(digits)
	return append(make([]byte, zeros), bigNumber(digits).Bytes()...), nil
}

// bigNumber returns the number with the given digit values.
//
// Adding one digit at a time to a big number takes quadratic time. So this reads
// groups of ten digits, and merges neighbours until one is left. In decimal, with
// groups of one, 1 2 3 4 would become 12 34, and then 1234.
func bigNumber(digits []byte) *big.Int {
	if len(digits) == 0 {
		return new(big.Int)
	}
	const groupLen = MaxLen - 1 // always fits in a uint64

	parts := make([]*big.Int, 0, len(digits)/groupLen+1) // least significant first
	for end := len(digits); end > 0; end -= groupLen {
		var n uint64
		for _, digit := range digits[max(0, end-groupLen):end] {
			n = n*base + uint64(digit)
		}
		parts = append(parts, new(big.Int).SetUint64(n))
	}

	scale := new(big.Int).SetUint64(powers[groupLen]) // 62 to the power of a part's digits
	for len(parts) > 1 {
		parts = mergePairs(parts, scale)
		if len(parts) > 1 { // the last square would be the largest, and unused
			scale.Mul(scale, scale)
		}
	}
	return parts[0]
}

// mergePairs replaces each two parts, low and high, with low + high × scale.
func mergePairs(parts []*big.Int, scale *big.Int) []*big.Int {
	merged := parts[:0]
	for i := 0; i < len(parts); i += 2 {
		low := parts[i]
		if i+1 < len(parts) {
			high := parts[i+1]
			low.Add(low, high.Mul(high, scale))
		}
		merged = append(merged, low)
	}
	return merged
}
