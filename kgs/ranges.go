package kgs

import (
	"cmp"
	"context"
	"fmt"
)

// RangesOptions configures [NewRanges]. No field can change once a store is in use.
type RangesOptions struct {
	// Width is the length of a code. The default is [DefaultWidth].
	Width int
	// Alphabet holds the characters of a code. The default is [Base62].
	Alphabet Alphabet
	// Sequential counts plainly from the first number of Width digits, which is "1000000"
	// by default. Anyone can then list every code. The secret must be empty.
	Sequential bool
}

// Ranges is the [Source] that turns ranges of a shared counter into codes.
type Ranges struct {
	store       RangeStore
	permutation *Permutation // nil when sequential
	fingerprint string
	format      *format
	start       uint64 // the number that the counter's 0 stands for
}

// NewRanges returns a source of codes that cannot be predicted without secret,
// which is 16, 24 or 32 random bytes. Keep it for as long as the store: with any
// other, bundles fail with [ErrConflict].
func NewRanges(store RangeStore, secret []byte, opts *RangesOptions) (*Ranges, error) {
	opts = cmp.Or(opts, &RangesOptions{})
	if store == nil {
		return nil, fmt.Errorf("%w: nil range store", ErrInvalid)
	}
	format, err := newFormat(opts.Alphabet, opts.Width)
	if err != nil {
		return nil, err
	}
	r := &Ranges{store: store, format: format}
	if opts.Sequential {
		if len(secret) > 0 {
			return nil, fmt.Errorf("%w: sequential codes take no secret", ErrInvalid)
		}
		r.start = format.count / format.radix()
		r.fingerprint = sequentialFingerprint(format)
		return r, nil
	}
	r.permutation, err = format.alphabet.NewPermutation(secret, format.width)
	if err != nil {
		return nil, err
	}
	r.fingerprint = permutedFingerprint(format, secret)
	return r, nil
}

// Bundle implements [Source]. Only the last bundle of all is short.
func (r *Ranges) Bundle(ctx context.Context, n int) ([]string, error) {
	if err := checkRange("bundle size", n, 1, MaxBundleSize); err != nil {
		return nil, err
	}
	offset, err := r.store.Reserve(ctx, r.fingerprint, int64(n))
	if err != nil {
		return nil, err
	}
	if offset < 0 {
		return nil, fmt.Errorf("%w: a range starts at %d", ErrCorrupt, offset)
	}
	first := r.start + uint64(offset)
	if first >= r.format.count {
		return nil, fmt.Errorf("%w: every code of %d characters is spent", ErrExhausted, r.format.width)
	}
	numbers := make([]uint64, min(uint64(n), r.format.count-first))
	for i := range numbers {
		numbers[i] = first + uint64(i)
	}
	if r.permutation != nil {
		r.permutation.cipher.EncryptAll(numbers)
	}
	return r.format.encodeAll(numbers), nil
}
