package timeline

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"time"
)

// Bounds on settings and queries.
const (
	// MaxLimit limits a page's size, and Options.Overlap.
	MaxLimit = 1000
	// MaxBatch limits Options.Batch.
	MaxBatch = 100_000
	// MaxRebuilds limits Options.Rebuilds.
	MaxRebuilds = 10_000
)

// Options configures a [Feed]. Zero fields mean the defaults.
type Options struct {
	// Cap is how many ids each cached list keeps. Default [DefaultCap].
	Cap int
	// Threshold is the most followers that an author can have and still have
	// new posts pushed. Default 1,000,000.
	Threshold int64
	// Batch is how many followers one fan-out step serves. Default 1,000.
	Batch int
	// Overlap is how many posts at or below Query.After a poll repeats, to
	// catch those that arrived late. Default 20.
	Overlap int
	// Rebuilds is how many rebuilds, and pages read past the cache, may query
	// the post store at once. Default 16.
	Rebuilds int
	// Idle is how long an unread list is kept and pushed to. Default 30 days.
	Idle time.Duration
	// MaxAge is how long a list serves before it is rebuilt, and the longest that
	// the process keeps a follow or a post. It bounds the harm of a post that
	// bypasses the feed, and of SQL that bypasses the stores. Default 24 hours,
	// or 10 minutes for [NewFromSource], where every write does.
	MaxAge time.Duration
	// Recheck is how often a feed that is in use asks the durable stores what has
	// changed, and so the longest that it can overlook a change made elsewhere.
	// Default 2 seconds.
	Recheck time.Duration
	// Logger gets the errors that the feed works around. Nil logs nothing.
	Logger *slog.Logger
}

func (o Options) withDefaults() (Options, error) {
	const day = 24 * time.Hour
	const forever = 100 * 365 * day
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	err := cmp.Or(
		resolveSetting("Cap", &o.Cap, DefaultCap, MaxCap),
		resolveSetting("Threshold", &o.Threshold, 1_000_000, math.MaxInt64),
		resolveSetting("Batch", &o.Batch, 1000, MaxBatch),
		resolveSetting("Overlap", &o.Overlap, 20, MaxLimit),
		resolveSetting("Rebuilds", &o.Rebuilds, 16, MaxRebuilds),
		resolveSetting("Idle", &o.Idle, 30*day, forever),
		resolveSetting("MaxAge", &o.MaxAge, day, forever),
		resolveSetting("Recheck", &o.Recheck, 2*time.Second, forever),
	)
	return o, err
}

// resolveSetting checks *v against its bound and replaces zero with its default.
func resolveSetting[T ~int | ~int64](name string, v *T, fallback, bound T) error {
	if *v < 0 || *v > bound {
		return fmt.Errorf("%w: %s is %v, outside 0 to %v", ErrInvalid, name, *v, bound)
	}
	*v = cmp.Or(*v, fallback)
	return nil
}
