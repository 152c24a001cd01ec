package kgs

import (
	"fmt"
	"math"

	"github.com/gathuni/gathuni/internal/ff1"
)

// Permutation pairs each number that fits in a width with a code of that width, in an
// order that looks random without the key. It is FF1 of NIST SP 800-38G, with an empty
// tweak, over the number written as width digits.
//
// It gives any row a public id that needs no column: show the Code of the row's id, and
// look up the Number. Use a key of its own for each table, and not that of a [Ranges].
// A number has only one code, so there is no way to reject one that spells a word.
type Permutation struct {
	cipher  *ff1.Cipher
	digits  digits
	width   int
	largest uint64 // the last number that has a code
}

// NewPermutation returns the permutation in [Base62] for an AES key of 16, 24 or 32 bytes
// and a width from 5 to 11. A width of 11 holds any uint64, and so any Snowflake id.
func NewPermutation(aesKey []byte, width int) (*Permutation, error) {
	return Base62.NewPermutation(aesKey, width)
}

// NewPermutation is [NewPermutation] in another alphabet. The width must give a million
// codes, and goes up to the first that holds any uint64: 14 for [Readable].
func (a Alphabet) NewPermutation(aesKey []byte, width int) (*Permutation, error) {
	digits, err := newDigits(a)
	if err != nil {
		return nil, err
	}
	widest := digits.length(math.MaxUint64)
	if err := digits.checkWidth(width, widest); err != nil {
		return nil, err
	}
	cipher, err := ff1.New(aesKey, nil, int(digits.radix()), width)
	if err != nil {
		return nil, fmt.Errorf("%w: the secret must be 16, 24 or 32 bytes, not %d", ErrInvalid, len(aesKey))
	}
	p := &Permutation{cipher: cipher, digits: digits, width: width, largest: math.MaxUint64}
	if width < widest {
		p.largest = power(digits.radix(), width) - 1
	}
	return p, nil
}

// Code returns the code for n. The error is [ErrInvalid] if n does not fit in the width:
// in [Base62], it must be below 62^width.
func (p *Permutation) Code(n uint64) (string, error) {
	if err := checkRange("number", n, 0, p.largest); err != nil {
		return "", err
	}
	image := p.cipher.Encrypt(p.cipher.Split(n))
	code := make([]byte, 0, 2*MaxWidth)
	whole, fits := p.cipher.Join(image)
	if fits {
		return string(p.digits.append(code, whole, p.width)), nil
	}
	// At the greatest width an image can pass 64 bits, so each half is written by itself.
	middle := p.width / 2
	code = p.digits.append(code, image.Left, middle)
	code = p.digits.append(code, image.Right, p.width-middle)
	return string(code), nil
}

// Number reverses [Permutation.Code]. The error is [ErrInvalid] for text that Code cannot
// return. A made-up code often gives a number too, so check who may see that row. Pass
// a code that someone typed through [Alphabet.Normalize] first.
func (p *Permutation) Number(code string) (uint64, error) {
	if len(code) != p.width {
		return 0, fmt.Errorf("%w: code has %d bytes, want %d", ErrInvalid, len(code), p.width)
	}
	middle := p.width / 2
	left, err := p.digits.parse(code[:middle])
	if err != nil {
		return 0, err
	}
	right, err := p.digits.parse(code[middle:])
	if err != nil {
		return 0, err
	}
	n, fits := p.cipher.Join(p.cipher.Decrypt(ff1.Halves{Left: left, Right: right}))
	if !fits {
		return 0, fmt.Errorf("%w: %q is not the code of any 64-bit number", ErrInvalid, code)
	}
	return n, nil
}
