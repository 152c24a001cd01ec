package kgs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/gathuni/gathuni/internal/background"
)

// The length of a node lease.
const (
	MinTerm     = time.Second
	DefaultTerm = time.Minute
	MaxTerm     = 24 * time.Hour
)

// burstLead is how many milliseconds ids may run ahead of the clock during a burst.
const burstLead = 10

// SnowflakeOptions configures [NewSnowflake].
type SnowflakeOptions struct {
	// Epoch is the time from which ids count milliseconds, for 69 years. The default is
	// the start of 2020 in UTC. It must be in the past, and not before 1970. The store
	// records it, and a Snowflake with any other gets [ErrConflict]. With an epoch of your
	// own, read ids with [Snowflake.IDTime] and [Snowflake.MinID].
	Epoch time.Time
	// Term is the length of a lease; the default is [DefaultTerm]. It is renewed
	// half way, so ids keep coming through a store outage of half a term. A
	// process that crashes holds its node number for up to a whole one.
	Term time.Duration
	// Timeout bounds one store call. The default is 10 seconds.
	Timeout time.Duration
	// Logger is told of failed store calls. Nil logs nothing.
	Logger *slog.Logger
}

// SnowflakeStats counts a [Snowflake]'s work.
type SnowflakeStats struct {
	Node     int   // the node number last leased; -1 before that and after a release
	Issued   int64 // ids given out
	Leases   int64 // leases taken or renewed
	Failures int64 // attempts to lease that failed
}

// Snowflake makes positive 64-bit ids that sort by time. Each is greater than
// the last from the same Snowflake, and unique among all that share the store.
//
// Their time follows the store's clock, so a host whose own is wrong does no
// harm. If the store's clock goes back, ids hold their time until it catches up.
type Snowflake struct {
	store   NodeStore
	epoch   epoch
	term    time.Duration
	timeout time.Duration
	logger  *slog.Logger

	mu              sync.Mutex
	owner           string // this Snowflake's name in the store
	lease           heldLease
	milli, sequence int64 // of the last id
	calls           singleflight.Group
	stats           SnowflakeStats
}

// NewSnowflake returns a Snowflake that leases a node number from store when it
// first needs one.
func NewSnowflake(store NodeStore, opts *SnowflakeOptions) (*Snowflake, error) {
	opts = cmp.Or(opts, &SnowflakeOptions{})
	if store == nil {
		return nil, fmt.Errorf("%w: nil node store", ErrInvalid)
	}
	epoch, err := newEpoch(opts.Epoch)
	if err != nil {
		return nil, err
	}
	s := &Snowflake{
		store:   store,
		epoch:   epoch,
		term:    cmp.Or(opts.Term, DefaultTerm),
		timeout: cmp.Or(opts.Timeout, defaultTimeout),
		logger:  cmp.Or(opts.Logger, discard),
		owner:   rand.Text(),
		lease:   noLease,
	}
	if err := errors.Join(
		checkRange("term", s.term, MinTerm, MaxTerm),
		checkRange("timeout", s.timeout, 1, MaxTimeout),
	); err != nil {
		return nil, err
	}
	return s, nil
}

// Next returns a new id. It waits, until ctx ends, only when it has no lease or
// is asked for more than 4,096 ids a millisecond. If a lease cannot be had it
// returns the store's error, and the next call tries again.
func (s *Snowflake) Next(ctx context.Context) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	for {
		id, renewal := s.tryNext(ctx)
		if id != 0 {
			return id, nil
		}
		var err error
		if renewal != nil {
			err = await(ctx, renewal)
		} else {
			err = background.Sleep(ctx, time.Millisecond)
		}
		if err != nil {
			return 0, err
		}
	}
}

// tryNext returns an id, or the renewal to wait for, or neither if ids are coming too fast.
func (s *Snowflake) tryNext(ctx context.Context) (int64, result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lease := &s.lease
	elapsed := time.Since(lease.received)
	now := (lease.storeTime + elapsed).Milliseconds()

	// The next id follows the last one, unless the clock has moved past it.
	milli := s.milli
	sequence := s.sequence + 1
	if sequence > maxSequence {
		milli++
		sequence = 0
	}
	earliest := max(now, lease.from)
	if earliest > milli {
		milli = earliest
		sequence = 0
	}

	if milli >= lease.until {
		return 0, s.renew(ctx)
	}
	if elapsed >= lease.renewAfter {
		s.renew(ctx) // in the background, while this lease still serves
	}
	if milli > now+lease.maxLead {
		return 0, nil
	}
	s.milli = milli
	s.sequence = sequence
	s.stats.Issued++
	return makeID(milli, lease.node, sequence), nil
}

// Stats returns the counts so far.
func (s *Snowflake) Stats() SnowflakeStats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Node = s.lease.node
	return stats
}
