package ratelimit

import (
	"cmp"
	"slices"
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

// MemoryStore is a [Store] in this process, on its monotonic clock, or for calendar
// rules its wall clock. A limiter that is given no store has one to itself.
type MemoryStore struct {
	epoch   time.Time
	maxKeys int
	mu      sync.Mutex
	tables  map[tableID]*table
}

// A tableID is what the rules that share their budgets have in common.
type tableID struct {
	policy    string
	oneKey    bool
	rule      string
	algorithm Algorithm
}

// NewMemoryStore returns an empty MemoryStore.
func NewMemoryStore(opts *MemoryStoreOptions) (*MemoryStore, error) {
	opts = cmp.Or(opts, &MemoryStoreOptions{})
	maxKeys := cmp.Or(opts.MaxKeys, DefaultMaxKeys)
	if maxKeys < 0 || maxKeys > MaxKeys {
		return nil, invalidf("MaxKeys %d is outside 0 to %d", maxKeys, MaxKeys)
	}
	return &MemoryStore{epoch: time.Now(), maxKeys: maxKeys, tables: map[tableID]*table{}}, nil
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
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &memoryLedger{epoch: m.epoch, policy: p}
	for i, r := range p.Rules {
		id := tableID{p.Name, p.OneKey, r.Name, r.Algorithm}
		if m.tables[id] == nil {
			m.tables[id] = newTable(r, len(m.tables), m.maxKeys)
		}
		l.tables = append(l.tables, m.tables[id])
		l.lockOrder = append(l.lockOrder, i)
	}
	slices.SortFunc(l.lockOrder, func(i, j int) int { return l.tables[i].number - l.tables[j].number })
	return l.with(p.Rules)
}
