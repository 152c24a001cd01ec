package kgs

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	defaultTimeout = 10 * time.Second
	// MaxTimeout is the longest time that may be allowed for one store call.
	MaxTimeout = time.Hour
)

var discard = slog.New(slog.DiscardHandler)

// storeCall is the key of the one call that a Generator or Snowflake has in flight.
const storeCall = "store"

// A result delivers the outcome of a store call to one of the callers who share it.
type result = <-chan singleflight.Result

// startCall runs call in the background, or joins the one in flight. The call gets the
// values of ctx but a deadline of its own, so a caller who gives up fails no other.
func startCall(
	ctx context.Context, calls *singleflight.Group, timeout time.Duration, call func(context.Context) error,
) result {
	return calls.DoChan(storeCall, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
		defer cancel()
		return nil, call(ctx)
	})
}

// await returns the error of a store call, or that of ctx if it ends first.
func await(ctx context.Context, call result) error {
	select {
	case outcome := <-call:
		return outcome.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}
