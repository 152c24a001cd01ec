package kgs

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/gathuni/gathuni/base62"
)

// An Alphabet lists the characters of a code, in order of value. Any two or more
// distinct, visible ASCII characters will do, such as "0123456789". The empty
// alphabet stands for [Base62].
type Alphabet string

const (
	// Base62 gives the shortest codes of letters and digits. It suits links that are clicked.
	Base62 Alphabet = base62.Alphabet
	// Readable suits codes that people read and type. Its 26 characters are digits and
	// capitals, without 0, O, 1, I and L, and with only one of 2 and Z, 5 and S, 6 and G,
	// 8 and B, and V and U. Seven of them give 8 billion codes, and ten give 141 trillion.
	Readable Alphabet = "23456789ACDEFHJKMNPQRTVWXY"
)

// maxTypedBytes is the longest text that Normalize reads.
const maxTypedBytes = 1024

// lookAlikes are the groups of characters that people take for each other.
var lookAlikes = []string{"0Oo", "1IiLl", "2Zz", "5Ss", "6Gg", "8Bb", "UuVv"}

// Normalize turns a code as a person typed or pasted it into the form in which it was
// issued. Call it before you look the code up. With [Readable], " 7kq4-xsz " gives "7KQ4X52".
//
// The alphabet's own characters never change. Of the others:
//
//   - spaces, dashes and invisible formatting characters are dropped;
//   - a letter changes case, if the alphabet's letters are all of one case;
//   - a character becomes its look-alike, if the alphabet has exactly one.
//
// The error is [ErrInvalid] if any other character is left, if nothing is left, or if
// the text has over 1,024 bytes. Normalize does not know whether the code was ever issued.
func (a Alphabet) Normalize(typed string) (string, error) {
	a = cmp.Or(a, Base62)
	if err := a.check(); err != nil {
		return "", err
	}
	if len(typed) > maxTypedBytes {
		return "", fmt.Errorf("%w: a typed code of %d bytes is longer than %d", ErrInvalid, len(typed), maxTypedBytes)
	}
	var code strings.Builder
	for _, r := range typed {
		if !a.contains(r) && unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Cf) {
			continue
		}
		meant, ok := a.intended(r)
		if !ok {
			return "", fmt.Errorf("%w: a code cannot hold %q", ErrInvalid, r)
		}
		code.WriteRune(meant)
	}
	if code.Len() == 0 {
		return "", fmt.Errorf("%w: empty code", ErrInvalid)
	}
	return code.String(), nil
}

// intended returns the character of the alphabet that someone who typed r meant.
func (a Alphabet) intended(r rune) (meant rune, ok bool) {
	if a.contains(r) {
		return r, true
	}
	if !strings.ContainsFunc(string(a), unicode.IsLower) && a.contains(unicode.ToUpper(r)) {
		return unicode.ToUpper(r), true
	}
	if !strings.ContainsFunc(string(a), unicode.IsUpper) && a.contains(unicode.ToLower(r)) {
		return unicode.ToLower(r), true
	}
	matches := 0
	for _, group := range lookAlikes {
		if !strings.ContainsRune(group, r) {
			continue
		}
		for _, other := range group {
			if a.contains(other) {
				meant = other
				matches++
			}
		}
	}
	return meant, matches == 1
}

func (a Alphabet) contains(r rune) bool { return strings.ContainsRune(string(a), r) }

func (a Alphabet) check() error {
	if len(a) < 2 {
		return fmt.Errorf("%w: an alphabet needs at least two characters", ErrInvalid)
	}
	for i, r := range a {
		if r <= ' ' || r > '~' {
			return fmt.Errorf("%w: the alphabet holds %q, which is not visible ASCII", ErrInvalid, r)
		}
		if a[:i].contains(r) {
			return fmt.Errorf("%w: the alphabet repeats %q", ErrInvalid, r)
		}
	}
	return nil
}
