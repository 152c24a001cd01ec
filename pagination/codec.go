package pagination

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gathuni/gathuni/internal/seal"
)

// Bounds on cursors and secrets.
const (
	// MaxCursorBytes is the length of the longest cursor, 4,096. It leaves room
	// for about 3,000 bytes of values, or 300 ids.
	MaxCursorBytes = seal.MaxTokenBytes
	// MinSecretBytes is the length of the shortest secret, 16.
	MinSecretBytes = seal.MinSecretBytes
	// MaxOldSecrets is how many secrets are accepted beside the current one, 8.
	MaxOldSecrets = seal.MaxOldSecrets
)

var (
	// ErrInvalid reports a bad setting or argument.
	ErrInvalid = errors.New("pagination: invalid argument")
	// ErrCursor reports a cursor that was not issued for this query, type and
	// secret. It is the client's fault, and wraps [ErrInvalid].
	ErrCursor = fmt.Errorf("%w: bad cursor", ErrInvalid)
	// ErrLimit reports a page size that is out of range. It is the client's
	// fault, and wraps [ErrInvalid].
	ErrLimit = fmt.Errorf("%w: bad limit", ErrInvalid)
)

// CodecOptions configures a [Codec].
type CodecOptions struct {
	// OldSecrets open cursors but make none. To rotate across several instances,
	// first add the new secret here on all of them, then swap it with the
	// current one, and later drop the old one.
	OldSecrets [][]byte
}

// A Codec turns values of type T into cursors and back. It is safe for
// concurrent use.
type Codec[T any] struct {
	sealed *seal.Codec[T]
}

// NewCodec returns a codec. The secret is at least [MinSecretBytes] random bytes,
// the same on every instance and across restarts.
//
// T may be built from booleans, numbers, strings, [time.Time], pointers, slices,
// arrays, and structs whose fields are all exported. It may not contain itself.
// Any other type in it, such as a decimal or a [net/netip.Addr], needs one of these
// pairs of methods, and the first that it has is used: MarshalBinary and
// UnmarshalBinary, GobEncode and GobDecode, MarshalText and UnmarshalText, or the
// Value and Scan of database/sql. They must keep all that the value is sorted by.
func NewCodec[T any](secret []byte, opts *CodecOptions) (*Codec[T], error) {
	opts = cmp.Or(opts, &CodecOptions{})
	sealed, err := seal.NewCodec[T](secret, opts.OldSecrets)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return &Codec[T]{sealed}, nil
}

// Encode returns the cursor for v. It fails only if that would be longer than
// [MaxCursorBytes], or if one of v's marshalling methods fails.
//
// The query names the list that the cursor belongs to: include its owner,
// filters and sort order, as [net/url.Values.Encode] would write them. It is not
// stored in the cursor, and Decode must be given the same one.
func (c *Codec[T]) Encode(query string, v T) (string, error) {
	cursor, err := c.sealed.Seal(query, v)
	if err != nil {
		return "", fmt.Errorf("%w: cannot make a cursor: %w", ErrInvalid, err)
	}
	return cursor, nil
}

// Decode returns the value in a cursor, or an error that wraps [ErrCursor].
func (c *Codec[T]) Decode(query, cursor string) (T, error) {
	v, err := c.sealed.Open(query, cursor)
	if err != nil {
		return v, fmt.Errorf("%w: %w", ErrCursor, err)
	}
	return v, nil
}
