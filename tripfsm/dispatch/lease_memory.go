package dispatch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/btree"
)

const (
	// DefaultMaxDrivers is how many drivers a [MemoryLeases] remembers by default.
	DefaultMaxDrivers = 1_000_000
	// MaxDrivers is the most that it can be set to remember.
	MaxDrivers = 100_000_000
)

// MemoryLeasesOptions configures a [MemoryLeases].
type MemoryLeasesOptions struct {
	// MaxDrivers is how many drivers may have a lease or a spent token at once;
	// 0 means DefaultMaxDrivers. Calls for one more fail with ErrFull.
	MaxDrivers int
}

// MemoryLeases is [Leases] in this process, on its monotonic clock.
type MemoryLeases struct {
	epoch      time.Time // every time below is measured from here
	maxDrivers int

	mu         sync.Mutex
	drivers    map[int64]*driverLease
	byForgetAt *btree.BTreeG[*driverLease] // the same drivers, first to be forgotten first
}

// A driverLease is a driver's lease and recent tokens.
type driverLease struct {
	id       int64
	holder   string
	endsAt   time.Duration
	used     []usedToken   // oldest first, the holder's included
	forgetAt time.Duration // when nothing above matters any more
}

type usedToken struct {
	token    string
	forgetAt time.Duration
}

// NewMemoryLeases returns a MemoryLeases in which every driver is free.
func NewMemoryLeases(opts *MemoryLeasesOptions) (*MemoryLeases, error) {
	opts = cmp.Or(opts, &MemoryLeasesOptions{})
	most := cmp.Or(opts.MaxDrivers, DefaultMaxDrivers)
	if most < 0 || most > MaxDrivers {
		return nil, invalidf("MaxDrivers %d is outside 0 to %d", most, MaxDrivers)
	}
	return &MemoryLeases{
		epoch: time.Now(), maxDrivers: most, drivers: map[int64]*driverLease{},
		byForgetAt: btree.NewG(16, func(a, b *driverLease) bool {
			return cmp.Or(cmp.Compare(a.forgetAt, b.forgetAt), cmp.Compare(a.id, b.id)) < 0
		}),
	}, nil
}

// Acquire implements [Leases].
func (m *MemoryLeases) Acquire(ctx context.Context, driverID int64, token string, ttl time.Duration) (bool, error) {
	if err := cmp.Or(ValidateAcquire(driverID, token, ttl), ctx.Err()); err != nil {
		return false, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Since(m.epoch)
	d, err := m.driver(driverID, now)
	if err != nil {
		return false, err
	}
	if d.endsAt > now {
		return d.holder == token, nil
	}
	spent := slices.ContainsFunc(d.used, func(u usedToken) bool { return u.token == token && u.forgetAt > now })
	if spent {
		return false, nil
	}
	d.holder = strings.Clone(token)
	d.endsAt = now + ttl
	m.remember(d, d.holder, d.endsAt)
	return true, nil
}

// Release implements [Leases].
func (m *MemoryLeases) Release(ctx context.Context, driverID int64, token string) error {
	if err := cmp.Or(ValidateRelease(driverID, token), ctx.Err()); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Since(m.epoch)
	d, err := m.driver(driverID, now)
	if err != nil {
		return err
	}
	if d.holder == token {
		d.holder = ""
		d.endsAt = 0
	}
	m.remember(d, strings.Clone(token), now)
	return nil
}

// driver returns a driver's record, or a new one for remember to store. Each
// call adds at most one driver and drops up to two, so no sweep is needed.
func (m *MemoryLeases) driver(id int64, now time.Duration) (*driverLease, error) {
	for range 2 {
		if oldest, ok := m.byForgetAt.Min(); ok && oldest.forgetAt <= now {
			m.byForgetAt.DeleteMin()
			delete(m.drivers, oldest.id)
		}
	}
	if d := m.drivers[id]; d != nil {
		return d, nil
	}
	if len(m.drivers) >= m.maxDrivers {
		return nil, ErrFull
	}
	return &driverLease{id: id}, nil
}

// remember keeps token until TokenMemory after the end of its lease.
func (m *MemoryLeases) remember(d *driverLease, token string, end time.Duration) {
	m.byForgetAt.Delete(d) // its place in the order is about to change
	d.used = slices.DeleteFunc(d.used, func(u usedToken) bool { return u.token == token })
	if len(d.used) == MaxTokens {
		d.used = slices.Delete(d.used, 0, 1)
	}
	d.used = append(d.used, usedToken{token, end + TokenMemory})
	d.forgetAt = d.endsAt + TokenMemory
	for _, u := range d.used {
		d.forgetAt = max(d.forgetAt, u.forgetAt)
	}
	m.drivers[d.id] = d
	m.byForgetAt.ReplaceOrInsert(d)
}
