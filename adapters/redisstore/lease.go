package redisstore

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// MaxLeasesNameBytes is the length of the longest name for [Store.Leases], in bytes.
const MaxLeasesNameBytes = 128

var (
	//go:embed lease.lua
	leaseSource string
	leaseScript = redis.NewScript(leaseSource)
)

// Leases is a [dispatch.Leases] on Redis's clock. A Redis that loses its data,
// to a crash, a failover or eviction, frees the drivers that were held.
type Leases struct {
	store *Store
	name  string
}

var _ dispatch.Leases = (*Leases)(nil)

// Leases returns the leases of the given name. Different names share nothing.
func (s *Store) Leases(name string) (*Leases, error) {
	if name == "" || len(name) > MaxLeasesNameBytes {
		return nil, fmt.Errorf("%w: a name of leases has 1 to %d bytes, not %d", ErrInvalid, MaxLeasesNameBytes, len(name))
	}
	return &Leases{s, name}, nil
}

// Acquire implements [dispatch.Leases].
func (l *Leases) Acquire(ctx context.Context, driverID int64, token string, ttl time.Duration) (bool, error) {
	if err := dispatch.ValidateAcquire(driverID, token, ttl); err != nil {
		return false, err
	}
	roundedUp := ttl + time.Millisecond - 1
	return l.run(ctx, "acquire lease", driverID, token, roundedUp).Bool()
}

// Release implements [dispatch.Leases].
func (l *Leases) Release(ctx context.Context, driverID int64, token string) error {
	if err := dispatch.ValidateRelease(driverID, token); err != nil {
		return err
	}
	return l.run(ctx, "release lease", driverID, token, 0).Err()
}

func (l *Leases) run(ctx context.Context, op string, driverID int64, token string, ttl time.Duration) *redis.Cmd {
	holder := l.store.key("lease", strconv.FormatInt(driverID, 10), l.name)
	return l.store.eval(ctx, op, leaseScript, []string{holder, holder + ":used"},
		token, ttl.Milliseconds(), dispatch.TokenMemory.Milliseconds(), dispatch.MaxTokens)
}
