package counter

import (
	"cmp"
	"context"
	"strings"
	"sync"
)

// MemoryMarkStore is a [MarkStore] that forgets everything when the process ends.
type MemoryMarkStore struct {
	mu    sync.RWMutex
	users map[string]map[int64]struct{}
}

// NewMemoryMarkStore returns an empty store.
func NewMemoryMarkStore() *MemoryMarkStore {
	return &MemoryMarkStore{users: map[string]map[int64]struct{}{}}
}

// Set implements [MarkStore].
func (s *MemoryMarkStore) Set(ctx context.Context, key string, user int64, marked bool) (bool, error) {
	if err := cmp.Or(ValidateMarks(user, key), ctx.Err()); err != nil {
		return false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	users := s.users[key]
	_, wasMarked := users[user]
	switch {
	case wasMarked == marked:
		return false, nil
	case users == nil:
		s.users[strings.Clone(key)] = map[int64]struct{}{user: {}}
	case marked:
		users[user] = struct{}{}
	case len(users) == 1:
		delete(s.users, key)
	default:
		delete(users, user)
	}
	return true, nil
}

// Marked implements [MarkStore].
func (s *MemoryMarkStore) Marked(ctx context.Context, user int64, keys []string) ([]bool, error) {
	if err := ValidateMarks(user); err != nil {
		return nil, err
	}
	return readEach(ctx, &s.mu, keys, func(key string) bool {
		_, marked := s.users[key][user]
		return marked
	})
}

// Counts implements [MarkStore].
func (s *MemoryMarkStore) Counts(ctx context.Context, keys []string) ([]int64, error) {
	return readEach(ctx, &s.mu, keys, func(key string) int64 { return int64(len(s.users[key])) })
}

// Fold implements [MarkStore]. A count here is the size of a set, so there is
// nothing to fold.
func (s *MemoryMarkStore) Fold(ctx context.Context) (bool, error) { return false, ctx.Err() }

// readEach answers a batch read under one hold of the lock.
func readEach[T any](ctx context.Context, mu *sync.RWMutex, keys []string, read func(string) T) ([]T, error) {
	if err := cmp.Or(ValidateKeys(keys...), ctx.Err()); err != nil {
		return nil, err
	}
	mu.RLock()
	defer mu.RUnlock()
	values := make([]T, len(keys))
	for i, key := range keys {
		values[i] = read(key)
	}
	return values, nil
}
