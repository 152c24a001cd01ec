package background

import (
	"context"
	"math/rand/v2"
	"time"
)

// A Backoff is an exponential backoff with jitter.
type Backoff struct {
	// First is the longest delay after one failure. It doubles with each
	// further failure, up to Max.
	First, Max time.Duration
}

// DefaultBackoff suits a call to a server that may be down for a while.
var DefaultBackoff = Backoff{First: 20 * time.Millisecond, Max: 5 * time.Second}

// Delay returns how long to wait after that many failures in a row. It is drawn
// from the upper half of the range, so that callers who failed together do not
// all retry together.
func (b Backoff) Delay(failures int) time.Duration {
	longest := b.First
	for i := 1; i < failures && longest < b.Max; i++ {
		longest *= 2
	}
	longest = min(longest, b.Max)
	return longest - rand.N(longest/2+1)
}

// Retry calls try until it returns nil or an error that is not retryable, and
// returns that. If ctx ends during a backoff, it returns try's last error.
func (b Backoff) Retry(ctx context.Context, retryable func(error) bool, try func() error) error {
	for failures := 1; ; failures++ {
		err := try()
		if err == nil || !retryable(err) || Sleep(ctx, b.Delay(failures)) != nil {
			return err
		}
	}
}

// AnyError makes [Backoff.Retry] retry whatever went wrong.
func AnyError(error) bool { return true }

// Sleep waits for d, or until ctx ends, and returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
