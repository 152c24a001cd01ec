package background

import (
	"context"
	"time"
)

// drainBackoff stays short, since a drain has only a few seconds.
var drainBackoff = Backoff{First: 20 * time.Millisecond, Max: 250 * time.Millisecond}

// Drain is the last work of a Run whose context has ended. It retries work until
// that succeeds, and returns its last error once timeout has passed.
func Drain(ended context.Context, timeout time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), timeout)
	defer cancel()
	return drainBackoff.Retry(ctx, AnyError, func() error { return work(ctx) })
}

// WithGrace returns a context that ends a grace period after ctx does, for work
// in flight that may still finish.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = Sleep(longer, grace)
		cancel()
	})
	return longer, func() {
		stop()
		cancel()
	}
}
