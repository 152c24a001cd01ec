package kgs

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// NodeLease gives one owner a node number for a span of time. No two owners ever
// get spans of one node that overlap, so ids with a time within the span are unique
// whatever any clock says.
type NodeLease struct {
	Node  int       // from 0 to MaxNodes-1
	From  time.Time // the span's first millisecond
	Until time.Time // the first millisecond past the span
	Now   time.Time // the store's clock during the call
}

// NodeStore leases node numbers. For each it keeps an owner, From and Until, in
// whole milliseconds, and never forgets Until. A node is free once Until is no
// later than the store's clock; one never used has Until at the Unix epoch.
type NodeStore interface {
	// RecordEpoch records the epoch of the store's ids, in whole milliseconds, if there
	// is none yet. The step is atomic and durable. With the same epoch it does nothing,
	// and with another it changes nothing and returns [ErrConflict]. A [Snowflake] calls
	// it before each Lease, so a record that a failover lost is written again.
	RecordEpoch(ctx context.Context, epoch time.Time) error

	// Lease renews the node that is recorded as owner's, even if it has run out.
	// Failing that it gives owner the lowest free node, with From set to that
	// node's old Until. Either way it moves Until forward, never back, to term
	// past the later of the store's clock and floor. The step is atomic, durable
	// before Lease returns, and harmless to run twice. A store that may have lost
	// its last steps, as in a failover, moves every owner to a node that they are
	// unlikely to have touched.
	//
	// The error is [ErrFull] if no node is free, and [ErrInvalid] if owner is
	// empty or term is under a millisecond.
	Lease(ctx context.Context, owner string, floor time.Time, term time.Duration) (NodeLease, error)

	// Release gives back the part of owner's span from unused on. In one atomic
	// step it sets Until to unused, held within From to Until, and clears the
	// owner. It does nothing if owner has no node, so it is harmless to run twice.
	Release(ctx context.Context, owner string, unused time.Time) error
}

// MemoryNodeStore is a [NodeStore] for Snowflakes in one process. It forgets on
// a restart, after which only the clock keeps new ids from repeating old ones.
type MemoryNodeStore struct {
	mu    sync.Mutex
	epoch *time.Time // nil until recorded
	nodes [MaxNodes]nodeRecord
}

type nodeRecord struct {
	owner       string
	from, until int64 // Unix milliseconds
}

// NewMemoryNodeStore returns a store with every node free.
func NewMemoryNodeStore() *MemoryNodeStore { return &MemoryNodeStore{} }

// RecordEpoch implements [NodeStore].
func (s *MemoryNodeStore) RecordEpoch(ctx context.Context, epoch time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	epoch = epoch.Truncate(time.Millisecond).UTC()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.epoch != nil && !s.epoch.Equal(epoch) {
		return fmt.Errorf("%w: it has the epoch %v, not %v", ErrConflict, *s.epoch, epoch)
	}
	s.epoch = &epoch
	return nil
}

// Lease implements [NodeStore].
func (s *MemoryNodeStore) Lease(
	ctx context.Context, owner string, floor time.Time, term time.Duration,
) (NodeLease, error) {
	if err := ctx.Err(); err != nil {
		return NodeLease{}, err
	}
	if owner == "" || term < time.Millisecond {
		return NodeLease{}, fmt.Errorf("%w: a lease needs an owner and a term of at least 1ms", ErrInvalid)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leaseAt(time.Now(), owner, floor, term)
}

func (s *MemoryNodeStore) leaseAt(now time.Time, owner string, floor time.Time, term time.Duration) (NodeLease, error) {
	node := s.find(owner)
	if node < 0 {
		node = slices.IndexFunc(s.nodes[:], func(r nodeRecord) bool { return r.until <= now.UnixMilli() })
		if node < 0 {
			return NodeLease{}, ErrFull
		}
		s.nodes[node].owner = owner
		s.nodes[node].from = s.nodes[node].until
	}
	r := &s.nodes[node]
	r.until = max(r.until, max(now.UnixMilli(), floor.UnixMilli())+term.Milliseconds())
	return NodeLease{Node: node, From: time.UnixMilli(r.from), Until: time.UnixMilli(r.until), Now: now.Round(0)}, nil
}

// Release implements [NodeStore].
func (s *MemoryNodeStore) Release(ctx context.Context, owner string, unused time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	node := s.find(owner)
	if node < 0 || owner == "" {
		return nil
	}
	r := &s.nodes[node]
	r.owner = ""
	r.until = min(max(unused.UnixMilli(), r.from), r.until)
	return nil
}

func (s *MemoryNodeStore) find(owner string) int {
	return slices.IndexFunc(s.nodes[:], func(r nodeRecord) bool { return r.owner == owner })
}
