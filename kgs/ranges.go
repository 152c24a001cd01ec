package kgs

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gathuni/gathuni/base62"
)

// RangesOptions configures [NewRanges]. Neither field can change once a store is in use.
type RangesOptions struct {
	// Width is the length of a code. The default is [DefaultWidth].
	Width int
	// Sequential counts plainly from 62^(Width-1), which is "1000000" by default.
	// Anyone can then list every code. The secret must be empty.
	Sequential bool
}

// Ranges is the [Source] that turns ranges of a shared counter into codes.
type Ranges struct {
	store       RangeStore
	permutation *Permutation // nil when sequential
	fingerprint string
	width       int
	start, end  uint64 // the counter's 0 stands for start; numbers stay below end
}

// NewRanges returns a source of codes that cannot be predicted without secret,
// which is 16, 24 or 32 random bytes. Keep it for as long as the store: with any
// other, bundles fail with [ErrConflict].
func NewRanges(store RangeStore, secret []byte, opts *RangesOptions) (*Ranges, error) {
	opts = cmp.Or(opts, &RangesOptions{})
	if store == nil {
		return nil, fmt.Errorf("%w: nil range store", ErrInvalid)
	}
	width := cmp.Or(opts.Width, DefaultWidth)
	if err := checkRange("width", width, MinWidth, MaxWidth); err != nil {
		return nil, err
	}
	r := &Ranges{store: store, width: width, end: codeCount(width)}
	if opts.Sequential {
		if len(secret) > 0 {
			return nil, fmt.Errorf("%w: sequential codes take no secret", ErrInvalid)
		}
		r.start = codeCount(width - 1)
		r.fingerprint = fmt.Sprintf("v1:sequential:%d", width)
		return r, nil
	}
	permutation, err := NewPermutation(secret, width)
	if err != nil {
		return nil, err
	}
	r.permutation = permutation
	// The fingerprint identifies the secret without revealing it. The length is signed too,
	// as HMAC pads a short key with zeros and AES does not.
	mac := hmac.New(sha256.New, secret)
	fmt.Fprintf(mac, "kgs fingerprint %d", len(secret))
	r.fingerprint = fmt.Sprintf("v1:ff1:%d:%x", width, mac.Sum(nil)[:16])
	return r, nil
}

// Capacity returns how many codes have the width that a fingerprint from [Ranges]
// records, or [DefaultWidth] for any other text. A [RangeStore] that must skip numbers
// learns from it how many it can spare.
func Capacity(fingerprint string) int64 {
	fields := strings.Split(fingerprint, ":") // version, method, width and perhaps more
	if len(fields) >= 3 {
		width, err := strconv.Atoi(fields[2])
		if err == nil && width >= MinWidth && width <= MaxWidth {
			return int64(codeCount(width))
		}
	}
	return int64(codeCount(DefaultWidth))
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
	if first >= r.end {
		return nil, fmt.Errorf("%w: every code of %d characters is spent", ErrExhausted, r.width)
	}
	numbers := make([]uint64, min(uint64(n), r.end-first))
	for i := range numbers {
		numbers[i] = first + uint64(i)
	}
	if r.permutation != nil {
		r.permutation.cipher.EncryptAll(numbers)
	}
	return encodeAll(numbers, r.width), nil
}

// encodeAll writes numbers below 62^width as codes. A few codes share each string,
// which saves allocations without letting one kept code hold a whole bundle in memory.
func encodeAll(numbers []uint64, width int) []string {
	const codesPerString = 16
	codes := make([]string, 0, len(numbers))
	var buf [codesPerString * MaxWidth]byte
	for group := range slices.Chunk(numbers, codesPerString) {
		digits := buf[:0]
		for _, n := range group {
			digits, _ = base62.AppendFixed(digits, n, width) // n fits
		}
		text := string(digits)
		for i := range group {
			codes = append(codes, text[i*width:(i+1)*width])
		}
	}
	return codes
}
