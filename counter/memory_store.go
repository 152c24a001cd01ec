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
	shards, maxKeys int
	partitions      [partitionCount]partition
	keys            atomic.Int64

	sealMu sync.Mutex // held for the whole of a Seal, so that no flusher sees half an epoch
	idle   bool       // the epoch sealed last was empty, or there was none

	mu     sync.RWMutex // for readers; a Seal takes it for one partition at a time
	open   Epoch
	sealed *Tally
	// unmoved counts the partitions, from the first, whose cells a Seal has yet to move.
	// What they hold belongs to the sealed epoch.
	unmoved int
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
	for i := range s.partitions {
		s.partitions[i].table.Store(newTable(nil))
	}
	return s, nil
}

// find returns the cell of key, or nil.
func (s *MemoryStore) find(hash uint64, key string) *cell {
	return s.partitions[partitionOf(hash)].table.Load().find(hash, key)
}

// Add implements [Store].
func (s *MemoryStore) Add(ctx context.Context, key string, delta int64) error {
	if err := cmp.Or(ValidateAdd(key, delta), ctx.Err()); err != nil {
		return err
	}
	hash := hashKey(key)
	if c := s.find(hash, key); c != nil && c.add(delta, s.shards) {
		return nil
	}
	p := &s.partitions[partitionOf(hash)]
	p.mu.Lock()
	defer p.mu.Unlock()
	c := s.find(hash, key)
	if c == nil {
		if !s.reserveKey() {
			return fmt.Errorf("%w: %d keys", ErrFull, s.maxKeys)
		}
		c = &cell{key: strings.Clone(key), hash: hash}
		p.insert(c)
	}
	if !c.add(delta, s.shards) {
		return fmt.Errorf("%w: a shard of %.40q would pass %d", ErrFull, key, MaxShardCount)
	}
	return nil
}

// reserveKey counts one more key, unless that would pass maxKeys.
func (s *MemoryStore) reserveKey() bool {
	for n := s.keys.Load(); n < int64(s.maxKeys); n = s.keys.Load() {
		if s.keys.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// Read implements [Store].
func (s *MemoryStore) Read(ctx context.Context, keys []string) ([]Tally, error) {
	if err := cmp.Or(ValidateKeys(keys...), ctx.Err()); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	tallies := []Tally{{Epoch: s.open, Counts: map[string]int64{}}}
	if s.sealed != nil {
		tallies = append(tallies, s.sealed.pick(keys))
	}
	for _, key := range keys {
		hash := hashKey(key)
		tally := &tallies[0]
		if partitionOf(hash) < s.unmoved {
			tally = &tallies[1]
		}
		if c := s.find(hash, key); c != nil {
			tally.raise(key, c.added.Value(), c.subtracted.Value())
		}
	}
	return tallies, nil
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
	s.sealMu.Lock()
	defer s.sealMu.Unlock()
	keys := s.Len()
	if s.sealed != nil || (s.idle && keys == 0) {
		return nil
	}
	tally := &Tally{Epoch: s.open, Counts: make(map[string]int64, keys)}
	crowded := keys > s.maxKeys/2

	s.mu.Lock()
	s.sealed, s.unmoved = tally, partitionCount
	s.open.Seq++
	s.mu.Unlock()
	for range partitionCount {
		s.mu.Lock()
		s.unmoved--
		s.partitions[s.unmoved].moveTo(tally, crowded, &s.keys)
		s.mu.Unlock()
	}
	s.idle = len(tally.Counts) == 0 && len(tally.Subtracted) == 0
	return nil
}

// Sealed implements [Store].
func (s *MemoryStore) Sealed(ctx context.Context) ([]Tally, error) {
	s.sealMu.Lock()
	defer s.sealMu.Unlock()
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
	s.sealMu.Lock()
	defer s.sealMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed != nil && s.sealed.Epoch == epoch {
		s.sealed = nil
	}
	return nil
}

// Len returns the number of live keys.
func (s *MemoryStore) Len() int { return int(s.keys.Load()) }

// unflushed returns the sum of all the counts in the store.
func (s *MemoryStore) unflushed() (sum int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for i := range s.partitions {
		sum = saturatingAdd(sum, s.partitions[i].net())
	}
	if s.sealed != nil {
		for _, key := range s.sealed.keys() {
			sum = saturatingAdd(sum, s.sealed.gain(key, Tally{}))
		}
	}
	return sum
}
