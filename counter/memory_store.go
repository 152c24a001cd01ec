package counter

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// MemoryStoreOptions configures a [MemoryStore].
type MemoryStoreOptions struct {
	// Shards is the number of shards that a key spreads over once goroutines
	// collide on it, up to [MaxShards]. The default is [DefaultShards].
	Shards int
	// MaxKeys bounds the live keys. The default is 1,000,000.
	MaxKeys int
}

// MemoryStore is the in-process [Store]. All its shards form one source.
type MemoryStore struct {
	table           atomic.Pointer[table]
	shards, maxKeys int

	mu     sync.RWMutex
	cells  []*cell
	open   Epoch
	sealed *Tally
	idle   bool // the epoch sealed last was empty, or there was none
}

// NewMemoryStore returns an empty store.
func NewMemoryStore(opts *MemoryStoreOptions) (*MemoryStore, error) {
	o := cmp.Or(opts, &MemoryStoreOptions{})
	if o.Shards < 0 || o.Shards > MaxShards {
		return nil, fmt.Errorf("%w: Shards is %d, and must be 1 to %d", ErrInvalid, o.Shards, MaxShards)
	}
	if o.MaxKeys < 0 {
		return nil, fmt.Errorf("%w: MaxKeys is negative", ErrInvalid)
	}
	s := &MemoryStore{
		shards:  cmp.Or(o.Shards, DefaultShards),
		maxKeys: cmp.Or(o.MaxKeys, 1_000_000),
		open:    Epoch{Source: rand.Text(), Seq: 1},
		idle:    true,
	}
	s.table.Store(newTable(nil))
	return s, nil
}

// addLive adds a positive delta without the lock, and reports whether that was possible.
func (s *MemoryStore) addLive(key string, delta int64) bool {
	c := s.table.Load().find(key)
	return c != nil && addToSum(&c.added, delta, s.shards)
}

// Add implements [Store].
func (s *MemoryStore) Add(ctx context.Context, key string, delta int64) error {
	if err := cmp.Or(ValidateAdd(key, delta), ctx.Err()); err != nil {
		return err
	}
	if c := s.table.Load().find(key); c != nil && c.add(delta, s.shards) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := *s.table.Load()
	c := t.find(key)
	if c == nil {
		if len(s.cells) >= s.maxKeys {
			return fmt.Errorf("%w: %d keys", ErrFull, s.maxKeys)
		}
		c = &cell{key: strings.Clone(key), hash: hashKey(key)}
		s.cells = append(s.cells, c)
		if 2*len(s.cells) > len(t) {
			s.table.Store(newTable(s.cells))
		} else {
			t.insert(c)
		}
	}
	if !c.add(delta, s.shards) {
		return fmt.Errorf("%w: a shard of %.40q would pass %d", ErrFull, key, MaxShardCount)
	}
	return nil
}

// Read implements [Store].
func (s *MemoryStore) Read(ctx context.Context, keys []string) ([]Tally, error) {
	if err := cmp.Or(ValidateKeys(keys...), ctx.Err()); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	open := Tally{Epoch: s.open, Counts: map[string]int64{}}
	for _, key := range keys {
		if c := s.table.Load().find(key); c != nil {
			open.raise(key, c.added.Value(), c.subtracted.Value())
		}
	}
	if s.sealed == nil {
		return []Tally{open}, nil
	}
	return []Tally{open, s.sealed.pick(keys)}, nil
}

// Seal implements [Store]. It also evicts idle keys, or every key if the store is
// over half full, so that keys which never repeat leave room for the next ones.
//
// After a busy epoch it seals one empty epoch, which lets the sink forget the busy
// one. A process that stops in good order thus leaves no counts to be remembered.
func (s *MemoryStore) Seal(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed != nil {
		return nil
	}
	tally := Tally{Epoch: s.open, Counts: make(map[string]int64, len(s.cells))}
	crowded := len(s.cells) > s.maxKeys/2
	var kept []*cell
	for _, c := range s.cells {
		added := c.added.Reset()
		subtracted := c.subtracted.Reset()
		if (added == 0 && subtracted == 0) || crowded {
			added += evict(&c.added)
			subtracted += evict(&c.subtracted)
		} else {
			kept = append(kept, c)
		}
		tally.raise(c.key, added, subtracted)
	}
	if len(kept) < len(s.cells) {
		s.cells = kept
		s.table.Store(newTable(kept))
	}
	empty := len(tally.Counts) == 0 && len(tally.Subtracted) == 0
	if !empty || !s.idle {
		s.sealed = &tally
		s.open.Seq++
	}
	s.idle = empty
	return nil
}

// Sealed implements [Store].
func (s *MemoryStore) Sealed(ctx context.Context) ([]Tally, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := ctx.Err(); err != nil || s.sealed == nil {
		return nil, err
	}
	return []Tally{*s.sealed}, nil
}

// Drop implements [Store].
func (s *MemoryStore) Drop(ctx context.Context, epoch Epoch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed != nil && s.sealed.Epoch == epoch {
		s.sealed = nil
	}
	return nil
}

// Len returns the number of live keys.
func (s *MemoryStore) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.cells)
}

// unflushed returns the sum of all the counts in the store.
func (s *MemoryStore) unflushed() (sum int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, c := range s.cells {
		sum = saturatingAdd(sum, c.added.Value()-c.subtracted.Value())
	}
	if s.sealed != nil {
		for _, key := range s.sealed.keys() {
			sum = saturatingAdd(sum, s.sealed.gain(key, Tally{}))
		}
	}
	return sum
}
