package kgs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// PoolStore remembers every key of a [Pool], each either free or used.
type PoolStore interface {
	// RecordAlphabet records the alphabet of the store's keys if there is none yet, in
	// one atomic, durable step. With the same alphabet it does nothing, and with another
	// it changes nothing and returns [ErrConflict]. An empty one is [ErrInvalid].
	RecordAlphabet(ctx context.Context, alphabet Alphabet) error

	// Add stores as free the keys that it has never held, and returns how many
	// those were. Keys are case-sensitive and may repeat within a call. A used
	// key stays used, so running Add twice is harmless. It does not keep the slice.
	Add(ctx context.Context, keys []string) (added int, err error)

	// Claim marks up to n free keys as used and returns them, in any order, in
	// one atomic step that is durable before it returns: no two calls get one
	// key. With none free it returns no keys and no error. The caller owns the
	// slice. Running it twice only wastes keys. The error is [ErrInvalid] unless
	// n is from 1 to [MaxBundleSize].
	Claim(ctx context.Context, n int) ([]string, error)

	// Free returns the number of free keys, which may be out of date at once.
	Free(ctx context.Context) (int, error)
}

// MemoryPoolStore is a [PoolStore] for keys that do not outlive the process. It
// grows with every key that it has held.
type MemoryPoolStore struct {
	mu       sync.Mutex
	alphabet Alphabet // empty until recorded
	known    map[string]struct{}
	free     []string
}

// NewMemoryPoolStore returns an empty store.
func NewMemoryPoolStore() *MemoryPoolStore {
	return &MemoryPoolStore{known: make(map[string]struct{})}
}

// RecordAlphabet implements [PoolStore].
func (s *MemoryPoolStore) RecordAlphabet(ctx context.Context, alphabet Alphabet) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if alphabet == "" {
		return fmt.Errorf("%w: empty alphabet", ErrInvalid)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alphabet != "" && s.alphabet != alphabet {
		return fmt.Errorf("%w: it has the alphabet %q, not %q", ErrConflict, s.alphabet, alphabet)
	}
	s.alphabet = alphabet
	return nil
}

// Add implements [PoolStore].
func (s *MemoryPoolStore) Add(ctx context.Context, keys []string) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.free)
	for _, key := range keys {
		if _, ok := s.known[key]; !ok {
			key = strings.Clone(key)
			s.known[key] = struct{}{}
			s.free = append(s.free, key)
		}
	}
	return len(s.free) - before, nil
}

// Claim implements [PoolStore].
func (s *MemoryPoolStore) Claim(ctx context.Context, n int) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := checkRange("bundle size", n, 1, MaxBundleSize); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	n = min(n, len(s.free))
	keys := slices.Clone(s.free[:n])
	s.free = s.free[n:]
	return keys, nil
}

// Free implements [PoolStore].
func (s *MemoryPoolStore) Free(ctx context.Context) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.free), nil
}
