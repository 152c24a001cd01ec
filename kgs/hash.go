package kgs

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"
)

// countedSalts is how many salts are tried in order before random ones. Counting
// on would make the thousandth copy of a popular URL try a thousand keys.
const countedSalts = 4

// HasherOptions configures [NewHasher].
type HasherOptions struct {
	// Width is the length of a code. The default is [DefaultWidth].
	Width int
	// Alphabet holds the characters of a code. The default is [Base62].
	Alphabet Alphabet
	// Reject reports whether [Hasher.Insert] must skip a code, as [Options.Reject] does
	// for a Generator. [Hasher.Code] does not call it.
	Reject func(key string) bool
}

// Hasher derives codes from texts such as URLs. Different texts can get one
// code, so store them with [Hasher.Insert].
type Hasher struct {
	format *format
	reject func(key string) bool
}

// NewHasher returns a hasher.
func NewHasher(opts *HasherOptions) (*Hasher, error) {
	opts = cmp.Or(opts, &HasherOptions{})
	format, err := newFormat(opts.Alphabet, opts.Width)
	if err != nil {
		return nil, err
	}
	return &Hasher{format: format, reject: opts.Reject}, nil
}

// Code returns the XXH64 of text, seeded with salt, modulo the number of codes.
// It is the same in every process and release.
//
// The remainder spreads evenly over the codes. The first characters of a digest
// do not, and collide seven times as often.
func (h *Hasher) Code(text string, salt uint64) string {
	var digest xxhash.Digest
	digest.ResetWithSeed(salt)
	_, _ = digest.WriteString(text) // never fails
	return h.format.encode(digest.Sum64() % h.format.count)
}

// Insert is [Generator.Insert] over the codes of text. It tries the first four that
// are not rejected, with salts counted from 0, and then uses random salts. To give equal
// texts one code, have insert return nil when the key already holds this text.
func (h *Hasher) Insert(ctx context.Context, text string, insert InsertFunc) (string, error) {
	var salt uint64
	return firstFree(ctx, insert, func(attempt int) (string, error) {
		if attempt >= countedSalts {
			salt = rand.Uint64()
		}
		for range MaxRejected {
			if err := ctx.Err(); err != nil {
				return "", err
			}
			code := h.Code(text, salt)
			salt++
			if h.reject == nil || !h.reject(code) {
				return code, nil
			}
		}
		return "", errAllRejected
	})
}
