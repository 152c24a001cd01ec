package kgs

import (
	"fmt"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/internal/ff1"
)

// The number of characters in a code.
const (
	MinWidth     = 5
	DefaultWidth = 7
	MaxWidth     = 10
)

const radix = uint64(len(base62.Alphabet))

// codeCount returns the number of codes of a width.
func codeCount(width int) uint64 {
	size := uint64(1)
	for range width {
		size *= radix
	}
	return size
}

// Permutation pairs each number below 62^width with a code of that width, in an
// order that looks random without the key. It is FF1 of NIST SP 800-38G, with
// radix 62 and an empty tweak, over the number written as width digits.
type Permutation struct {
	cipher *ff1.Cipher
	width  int
	size   uint64
}

// NewPermutation returns the permutation for an AES key of 16, 24 or 32 bytes
// and a width from [MinWidth] to [MaxWidth].
func NewPermutation(aesKey []byte, width int) (*Permutation, error) {
	if err := checkRange("width", width, MinWidth, MaxWidth); err != nil {
		return nil, err
	}
	cipher, err := ff1.New(aesKey, nil, int(radix), width)
	if err != nil {
		return nil, fmt.Errorf("%w: the secret must be 16, 24 or 32 bytes, not %d", ErrInvalid, len(aesKey))
	}
	return &Permutation{cipher: cipher, width: width, size: codeCount(width)}, nil
}

// Code returns the code for n, which must be below 62^width.
func (p *Permutation) Code(n uint64) (string, error) {
	if err := checkRange("number", n, 0, p.size-1); err != nil {
		return "", err
	}
	return base62.EncodeFixed(p.cipher.Encrypt(n), p.width)
}

// Number reverses [Permutation.Code].
func (p *Permutation) Number(code string) (uint64, error) {
	if len(code) != p.width {
		return 0, fmt.Errorf("%w: code has %d bytes, want %d", ErrInvalid, len(code), p.width)
	}
	image, err := base62.Decode(code)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return p.cipher.Decrypt(image), nil
}
