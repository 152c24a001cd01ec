package sqlstore

import (
	"context"
	"fmt"

	"github.com/gathuni/gathuni/internal/sqltext"
)

// MaxNameBytes limits the name of a range counter, key pool, sink, or set of
// marks or buckets. It also limits a pooled key and the owner of a node.
const MaxNameBytes = 256

// named is one of several instances that share a part's tables.
type named struct {
	s    *Store
	name string
}

func (s *Store) openNamed(ctx context.Context, part, name string) (named, error) {
	if err := checkShortText(ErrInvalid, "name", name); err != nil {
		return named{}, err
	}
	return named{s, name}, s.migrate(ctx, part)
}

// checkShortText refuses, with an error that wraps invalid, what the two
// databases would not both store and index as it is.
func checkShortText(invalid error, what, s string) error {
	if s == "" || !sqltext.Valid(s, MaxNameBytes) {
		return fmt.Errorf("%w: %s %.40q must be 1 to %d bytes of UTF-8 without NUL", invalid, what, s, MaxNameBytes)
	}
	return nil
}
