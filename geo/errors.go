package geo

import (
	"errors"
	"time"
)

// MaxAhead is how far ahead of the store's clock a position's time may be.
// Without a bound, one ping from a wrong clock would make every later one stale.
const MaxAhead = time.Minute

// These errors are shared by every [Store]. Test for them with [errors.Is].
var (
	// ErrInvalid marks a bad point, box, radius, geohash or option.
	ErrInvalid = errors.New("geo: invalid argument")
	// ErrStale marks a position that is no newer than the id's last Set or Remove.
	ErrStale = errors.New("geo: position is no newer than the id's last")
	// ErrFuture marks a position whose time is more than [MaxAhead] ahead of the clock.
	ErrFuture = errors.New("geo: position is stamped over a minute ahead")
	// ErrNotFound marks an id that is absent, removed or expired.
	ErrNotFound = errors.New("geo: id not found")
	// ErrFull marks a new id refused by an index that has no room for it.
	ErrFull = errors.New("geo: index is full")
)
