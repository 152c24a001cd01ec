package kgs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
)

// MaxFingerprintBytes is the longest fingerprint that a [RangeStore] must keep.
const MaxFingerprintBytes = 128

// RangeStore is a counter that never goes back. It belongs in a database or a
// synced file, not in a cache that can lose its last writes.
type RangeStore interface {
	// Reserve adds n to the counter, which starts at 0, and returns its value
	// before: the caller alone owns first to first+n-1. The step is atomic, and
	// durable before Reserve returns. Running it twice only wastes a range. A
	// store that may have lost its last steps, as in a failover, first skips ahead.
	//
	// The first call records fingerprint, a short ASCII text, in the same step.
	// A call with another changes nothing and returns [ErrConflict]. The error is
	// [ErrInvalid] if n < 1 or the fingerprint is empty or too long, and
	// [ErrExhausted] if the counter would pass the largest int64.
	Reserve(ctx context.Context, fingerprint string, n int64) (first int64, err error)
}

// rangeState is all that a range store remembers.
type rangeState struct {
	fingerprint string // empty until first used
	next        int64
}

func (s *rangeState) reserve(fingerprint string, n int64) (int64, error) {
	if err := errors.Join(
		checkRange("range size", n, 1, math.MaxInt64),
		checkRange("fingerprint length", len(fingerprint), 1, MaxFingerprintBytes),
	); err != nil {
		return 0, err
	}
	if s.fingerprint != "" && s.fingerprint != fingerprint {
		return 0, fmt.Errorf("%w: it has %q, not %q", ErrConflict, s.fingerprint, fingerprint)
	}
	if n > math.MaxInt64-s.next {
		return 0, fmt.Errorf("%w: the counter is at its end", ErrExhausted)
	}
	s.fingerprint = fingerprint
	s.next += n
	return s.next - n, nil
}

// MemoryRangeStore is a [RangeStore] for keys that do not outlive the process.
type MemoryRangeStore struct {
	mu    sync.Mutex
	state rangeState
}

// NewMemoryRangeStore returns a store whose counter is at 0.
func NewMemoryRangeStore() *MemoryRangeStore { return &MemoryRangeStore{} }

// Reserve implements [RangeStore].
func (s *MemoryRangeStore) Reserve(ctx context.Context, fingerprint string, n int64) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.reserve(fingerprint, n)
}
