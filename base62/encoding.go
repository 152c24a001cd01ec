package base62

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

const (
	// Alphabet holds the digits of [Std] in order of value.
	Alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// MaxLen is the length of the largest uint64.
	MaxLen = 11
	// MaxWidth is the widest that a number can be padded.
	MaxWidth = 1024
	// MaxTextBytes is the longest text that is decoded, enough for 1.5 MB of data.
	MaxTextBytes = 1 << 21

	base     = 62
	notDigit = 0xff
)

var (
	// ErrInvalid is wrapped by every error of this package.
	ErrInvalid = errors.New("base62: invalid input")
	// ErrOverflow reports a number too large for its type or for the width asked for.
	ErrOverflow = fmt.Errorf("%w: overflow", ErrInvalid)
)

// CharError reports a character that is not in the alphabet. It wraps [ErrInvalid].
type CharError struct {
	Char   string // the character, or one byte if it is not valid UTF-8
	Offset int    // in bytes from the start of the text
}

func (e *CharError) Error() string {
	return fmt.Sprintf("base62: invalid character %q at offset %d", e.Char, e.Offset)
}

func (e *CharError) Unwrap() error { return ErrInvalid }

func badChar(s string, offset int) error {
	_, size := utf8.DecodeRuneInString(s[offset:])
	return &CharError{Char: s[offset : offset+size], Offset: offset}
}

func tooLong(s string) error {
	return fmt.Errorf("%w: text of %d bytes is longer than %d", ErrInvalid, len(s), MaxTextBytes)
}

// Encoding is base 62 over one alphabet. Make one with [NewEncoding].
type Encoding struct {
	digits [base]byte
	values [256]byte // notDigit for bytes outside the alphabet

	// The tables of the tuned forms.
	worth [4][256]uint32      // values times 62^place; 62^4 in place of notDigit
	pairs [base * base]uint16 // two digits, the first in the high byte
}

var (
	// Std uses 0-9a-zA-Z, as the functions of this package do.
	Std = std
	// UpperFirst uses 0-9A-Za-z. That is ASCII order, so its codes of one width
	// sort as their numbers do.
	UpperFirst = build(Alphabet[:10] + Alphabet[36:] + Alphabet[10:36])

	// The package's functions use this, so that assigning to Std cannot change them.
	std = build(Alphabet)
)

// NewEncoding returns the encoding whose digits, in order of value, are the 62
// characters of alphabet. They must be distinct, visible ASCII.
func NewEncoding(alphabet string) (*Encoding, error) {
	if len(alphabet) != base {
		return nil, fmt.Errorf("%w: alphabet has %d bytes, want %d", ErrInvalid, len(alphabet), base)
	}
	e := build(alphabet)
	for i, c := range e.digits {
		if c <= ' ' || c > '~' {
			return nil, fmt.Errorf("%w: alphabet holds %q, which is not visible ASCII", ErrInvalid, alphabet[i:i+1])
		}
		if int(e.values[c]) != i {
			return nil, fmt.Errorf("%w: alphabet repeats %q", ErrInvalid, c)
		}
	}
	return e, nil
}

func build(alphabet string) *Encoding {
	e := new(Encoding)
	copy(e.digits[:], alphabet)
	for c := range e.values {
		e.values[c] = notDigit
	}
	for value, c := range e.digits {
		e.values[c] = byte(value)
	}
	e.buildPairs()
	e.buildWorth()
	return e
}
