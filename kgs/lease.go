package kgs

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// A heldLease is a [NodeLease] as a Snowflake uses it. Its times are in milliseconds
// since the epoch of ids.
type heldLease struct {
	node        int
	from, until int64

	// The store's time now is storeTime plus the time since received, on the monotonic clock.
	received  time.Time
	storeTime time.Duration

	maxLead    int64         // how far ids may run ahead of the store's time
	renewAfter time.Duration // since received
}

// noLease has an empty span, so the next id asks for a lease.
var noLease = heldLease{node: -1}

// Run keeps the lease fresh while no ids are asked for, and releases it when ctx
// ends. It is optional: without it, the first id after an idle term waits for
// the store. It outlasts store errors and returns nil.
func (s *Snowflake) Run(ctx context.Context) error {
	backoff := background.Backoff{First: s.retryDelay(), Max: s.retryDelay()}
	renew := func(ctx context.Context) error {
		return backoff.Retry(ctx, background.AnyError, func() error {
			s.mu.Lock()
			renewal := s.renew(ctx)
			s.mu.Unlock()
			return await(ctx, renewal)
		})
	}
	if ctx.Err() == nil && renew(ctx) == nil {
		background.Loop{Work: renew, Interval: s.term / 3}.Run(ctx)
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.timeout)
	defer cancel()
	if err := s.Release(ctx); err != nil { // the lease then just runs out
		s.logger.WarnContext(ctx, "kgs: cannot release the node number", "error", err)
	}
	return nil
}

// Release frees the node number for others without waiting out its term. A later
// [Snowflake.Next] leases one again.
func (s *Snowflake) Release(ctx context.Context) error {
	s.mu.Lock()
	owner := s.owner
	unused := s.epoch.fromMilli(s.milli + 1)
	// Under a new name, no late request or reply can touch the next lease.
	s.owner = rand.Text()
	s.lease = noLease
	// This joins a renewal in flight, if there is one, so that its node is released too.
	renewal := startCall(ctx, &s.calls, s.timeout, func(context.Context) error { return nil })
	s.mu.Unlock()

	_ = await(ctx, renewal)
	if err := s.store.Release(ctx, owner, unused); err != nil {
		return fmt.Errorf("kgs: release the node number: %w", err)
	}
	return nil
}

// retryDelay leaves time for several attempts before the lease runs out.
func (s *Snowflake) retryDelay() time.Duration { return s.term / 20 }

// renew starts a renewal, or joins the one in flight. The caller holds mu.
func (s *Snowflake) renew(ctx context.Context) result {
	s.lease.renewAfter = math.MaxInt64 // until this renewal ends
	owner := s.owner
	floor := s.milli + 1
	return startCall(ctx, &s.calls, s.timeout, func(ctx context.Context) error {
		lease, err := s.requestLease(ctx, owner, floor)
		if err != nil {
			s.logger.WarnContext(ctx, "kgs: cannot lease a node number", "error", err)
			err = fmt.Errorf("kgs: lease a node number: %w", err)
		}
		s.finishRenewal(owner, lease, err)
		return err
	})
}

// requestLease asks the store for a lease that reaches past floor, and checks the reply.
func (s *Snowflake) requestLease(ctx context.Context, owner string, floor int64) (heldLease, error) {
	if err := s.store.RecordEpoch(ctx, s.epoch.start()); err != nil {
		return noLease, err
	}
	sent := time.Now()
	reply, err := s.store.Lease(ctx, owner, s.epoch.fromMilli(floor), s.term)
	if err != nil {
		return noLease, err
	}
	received := time.Now()
	lease := heldLease{
		node:       reply.Node,
		from:       s.epoch.toMilli(reply.From),
		until:      s.epoch.toMilli(reply.Until),
		received:   received,
		storeTime:  s.estimateStoreTime(reply.Now, sent, received),
		renewAfter: s.term / 2,
	}

	first := max(floor, s.epoch.toMilli(reply.Now), lease.from)
	switch {
	case first > maxMilli:
		return noLease, fmt.Errorf("%w: ids cannot hold the time %v", ErrExhausted, reply.Now)
	case lease.node < 0 || lease.node >= MaxNodes || lease.until <= first || reply.Now.Unix() < 0:
		return noLease, fmt.Errorf("%w: unusable lease %+v", ErrCorrupt, reply)
	case lease.storeTime.Milliseconds() >= lease.until:
		return noLease, fmt.Errorf("it ran out before the store's reply came: %w", context.DeadlineExceeded)
	}
	return lease, nil
}

// estimateStoreTime returns the store's time when its reply was received, since the
// epoch of ids. That lies between the time that it reported, which may be cut to a whole
// millisecond, and one round trip later. Within those bounds the local clock decides.
func (s *Snowflake) estimateStoreTime(reported, sent, received time.Time) time.Duration {
	epoch := s.epoch.start()
	earliest := reported.Sub(epoch)
	latest := earliest + received.Sub(sent) + time.Millisecond - time.Nanosecond
	local := received.Sub(epoch)
	return min(max(local, earliest), latest)
}

// finishRenewal records the outcome of a renewal.
func (s *Snowflake) finishRenewal(owner string, lease heldLease, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls.Forget(storeCall) // whoever takes mu next must not join this finished call
	if err != nil {
		s.stats.Failures++
	}
	if owner != s.owner { // released meanwhile
		return
	}
	if err != nil {
		s.lease.renewAfter = time.Since(s.lease.received) + s.retryDelay()
		return
	}
	if lease.node != s.lease.node {
		s.sequence = maxSequence // starting a new millisecond keeps ids rising on a lower node
	}
	// After the clock goes back, carry on from the last id instead of waiting for it.
	ahead := max(s.milli, lease.from) - lease.storeTime.Milliseconds()
	lease.maxLead = max(burstLead, ahead)
	s.lease = lease
	s.stats.Leases++
}
