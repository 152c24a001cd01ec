package kgs

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"github.com/gathuni/gathuni/base62"
)

// countedSalts is how many salts are tried in order before random ones. Counting
// on would make the thousandth copy of a popular URL try a thousand keys.
const countedSalts = 4

// HasherOptions configures [NewHasher].
type HasherOptions struct {
	// Width is the length of a code. The default is [DefaultWidth].
	Width int
}

// Hasher derives codes from texts such as URLs. Different texts can get one
// code, so store them with [Hasher.Insert].
type Hasher struct {
	width int
	size  uint64
}

// NewHasher returns a hasher.
func NewHasher(opts *HasherOptions) (*Hasher, error) {
	opts = cmp.Or(opts, &HasherOptions{})
	width := cmp.Or(opts.Width, DefaultWidth)
	if err := checkRange("width", width, MinWidth, MaxWidth); err != nil {
		return nil, err
	}
	return &Hasher{width: width, size: codeCount(width)}, nil
}

// Code returns the XXH64 of text, seeded with salt, modulo 62^width. It is the
// same in every process and release.
//
// The remainder spreads evenly over the codes. The first characters of a digest
// do not, and collide seven times as often.
func (h *Hasher) Code(text string, salt uint64) string {
	var digest xxhash.Digest
	digest.ResetWithSeed(salt)
	_, _ = digest.WriteString(text)                               // never fails
	code, _ := base62.EncodeFixed(digest.Sum64()%h.size, h.width) // always fits
	return code
}

// Insert is [Generator.Insert] over the codes of text: with salts 0 to 3, then
// with random ones. To give equal texts one code, have insert return nil when
// the key already holds this text.
func (h *Hasher) Insert(ctx context.Context, text string, insert InsertFunc) (string, error) {
	return firstFree(ctx, insert, func(attempt int) (string, error) {
		salt := uint64(attempt)
		if attempt >= countedSalts {
			salt = rand.Uint64()
		}
		return h.Code(text, salt), ctx.Err()
	})
}
