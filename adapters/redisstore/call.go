package redisstore

import (
	"context"
	"fmt"
)

// MaxCalls is how many calls of one [Store] may be in flight at once, including
// those whose caller has stopped waiting.
const MaxCalls = 4096

// call runs do, and returns when it does, ctx ends or the store's timeout passes.
// Errors are wrapped as "redisstore: op: cause".
//
// A default go-redis client does not watch the context while it waits for a reply,
// so do runs on its own goroutine and may outlive the call. It must therefore not
// touch memory that the caller can reuse, and must not use call itself.
func call[T any](ctx context.Context, s *Store, op string, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	value, err := runDetached(ctx, s, do)
	if err != nil {
		return value, fmt.Errorf("redisstore: %s: %w", op, err)
	}
	return value, nil
}

func runDetached[T any](ctx context.Context, s *Store, do func(context.Context) (T, error)) (T, error) {
	var zero T
	if err := s.acquire(ctx); err != nil {
		return zero, err
	}
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() { <-s.calls }()
		growStack(0)
		value, err := do(ctx)
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// acquire waits for room among the calls in flight.
func (s *Store) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s.calls <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
