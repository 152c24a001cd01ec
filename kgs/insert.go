package kgs

import (
	"context"
	"errors"
	"fmt"
)

// MaxAttempts is how many keys an Insert method tries.
const MaxAttempts = 100

// InsertFunc stores the caller's record under key, or returns [ErrTaken] if the
// key is in use. It must check and write in one step, as a unique index does.
type InsertFunc func(ctx context.Context, key string) error

// Insert calls insert with new keys until one is not taken, and returns that
// key. Use it where generated keys share a table with names that people choose.
// Any other error from insert is returned as it is, and after [MaxAttempts]
// taken keys the error is [ErrExhausted].
func (g *Generator) Insert(ctx context.Context, insert InsertFunc) (string, error) {
	return firstFree(ctx, insert, func(int) (string, error) { return g.Next(ctx) })
}

func firstFree(ctx context.Context, insert InsertFunc, candidate func(attempt int) (string, error)) (string, error) {
	if insert == nil {
		return "", fmt.Errorf("%w: nil insert function", ErrInvalid)
	}
	for attempt := range MaxAttempts {
		key, err := candidate(attempt)
		if err != nil {
			return "", err
		}
		err = insert(ctx, key)
		if err == nil {
			return key, nil
		}
		if !errors.Is(err, ErrTaken) {
			return "", err
		}
	}
	return "", fmt.Errorf("%w: %d in a row were taken", ErrExhausted, MaxAttempts)
}
