package ratelimit

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// DefaultMaxKeys is how many live keys a rule holds in memory by default.
	DefaultMaxKeys = 4_000_000
	// MaxKeys is the most live keys that a rule can be set to hold in memory.
	MaxKeys = 200_000_000
)

// MemoryStoreOptions configures a [MemoryStore].
type MemoryStoreOptions struct {
	// MaxKeys is how many live keys each rule may hold; 0 means DefaultMaxKeys.
	MaxKeys int
}

// MemoryStore is a [Store] in this process, on its monotonic clock. A limiter
// that is given no store has one to itself.
type MemoryStore struct {
	maxKeys int
	mu      sync.Mutex
	ledgers map[string]*memoryLedger
}

// NewMemoryStore returns an empty MemoryStore.
func NewMemoryStore(opts *MemoryStoreOptions) (*MemoryStore, error) {
	opts = cmp.Or(opts, &MemoryStoreOptions{})
	maxKeys := cmp.Or(opts.MaxKeys, DefaultMaxKeys)
	if maxKeys < 0 || maxKeys > MaxKeys {
		return nil, invalidf("MaxKeys %d is outside 0 to %d", maxKeys, MaxKeys)
	}
	return &MemoryStore{maxKeys: maxKeys, ledgers: map[string]*memoryLedger{}}, nil
}

// Open implements [Store].
func (m *MemoryStore) Open(p Policy) (Ledger, error) {
	p, err := p.Validated()
	if err != nil {
		return nil, err
	}
	return m.open(p), nil
}

func (m *MemoryStore) open(p Policy) *memoryLedger {
	id := fmt.Sprint(p)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ledgers[id] == nil {
		l := &memoryLedger{epoch: time.Now(), policy: p}
		for _, r := range p.Rules {
			l.tables = append(l.tables, newTable(r, m.maxKeys))
		}
		m.ledgers[id] = l
	}
	return m.ledgers[id]
}

// A memoryLedger holds the budgets of one policy.
type memoryLedger struct {
	epoch  time.Time
	policy Policy
	tables []*table // one for each rule
}

// now reads only the monotonic clock, where time.Now would read the wall clock too.
func (l *memoryLedger) now() int64 { return int64(time.Since(l.epoch)) }

func (l *memoryLedger) Take(ctx context.Context, keys []string, cost int, out []Decision) error {
	if err := l.policy.ValidateTake(keys, cost, out); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.take(keys, cost, out)
}

func (l *memoryLedger) take(keys []string, cost int, out []Decision) error {
	now := l.now()
	for _, t := range l.tables {
		t.sweepIfDue(now)
	}
	for {
		full := l.takeIfRoom(keys, now, int64(cost), out)
		if full == nil {
			return nil
		}
		if !full.makeRoom(now) {
			return ErrFull
		}
	}
}

// A place is where one rule keeps a request's key.
type place struct {
	shard *shard
	hash  uint32
	slot  int // -1 while the key is not in the shard
}

// takeIfRoom locks each rule's shard, asks them all, and only then charges them.
// Every caller locks in rule order, so none can deadlock. If a table has no room
// for a new key, it charges nothing and returns that table.
func (l *memoryLedger) takeIfRoom(keys []string, now, cost int64, out []Decision) (full *table) {
	var buf [MaxRules]place
	places := buf[:len(l.tables)]
	for i, t := range l.tables {
		p := &places[i]
		p.shard, p.hash = t.locate(keys[i])
		p.shard.mu.Lock()
		now = max(now, p.shard.now)
	}
	defer func() {
		for _, p := range places {
			p.shard.mu.Unlock()
		}
	}()

	fits := true
	for i, t := range l.tables {
		p := &places[i]
		p.shard.advance(now)
		p.slot = p.shard.find(p.hash, keys[i])
		s, h := &state{}, &history{}
		if p.slot >= 0 {
			s, h = &p.shard.slots[p.slot].state, p.shard.history(p.slot)
		}
		out[i] = t.algorithm.take(s, h, now, cost, false)
		fits = fits && out[i].Allowed
	}
	if !fits || cost == 0 {
		return nil
	}

	// Look for room in every table before inserting into any, so that a flood at one
	// rule does not fill the others.
	for i, t := range l.tables {
		if places[i].slot < 0 && t.keys.Load() >= t.maxKeys {
			return t
		}
	}
	for i, t := range l.tables {
		p := &places[i]
		if p.slot >= 0 {
			continue
		}
		p.slot = t.insert(p.shard, p.hash, keys[i])
		if p.slot < 0 {
			return t
		}
	}

	for i, t := range l.tables {
		p := &places[i]
		out[i] = t.algorithm.take(&p.shard.slots[p.slot].state, p.shard.history(p.slot), now, cost, true)
	}
	return nil
}
