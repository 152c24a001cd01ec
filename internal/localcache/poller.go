package localcache

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/batch"
)

// pollTimeout bounds a poll, and its wait for the one before it.
const pollTimeout = 10 * time.Second

// A Poller keeps caches close to their store, whatever their TTL. Readers call
// [Poller.Wait] before they use the caches, and once in each interval that polls the
// store for what has changed. So there is no goroutine, and an idle process asks nothing.
type Poller struct {
	interval time.Duration
	polls    []func(context.Context) error
	waiters  batch.Batcher[Ticket]
	expiries atomic.Uint64
	latest   atomic.Pointer[Ticket] // the start of the latest poll that succeeded
}

// NewPoller returns a poller that runs polls in order, and never two at once.
func NewPoller(interval time.Duration, polls ...func(context.Context) error) *Poller {
	p := &Poller{interval: interval, polls: polls}
	p.waiters = batch.Batcher[Ticket]{Send: p.poll, MaxSize: 1 << 20, MaxInFlight: 1, Timeout: pollTimeout}
	return p
}

// Wait returns nil once a poll has succeeded that began less than an interval before
// the call, and after any earlier Expire. Concurrent callers share a poll.
func (p *Poller) Wait(ctx context.Context) error {
	if asked := p.ticket(); p.isDue(asked) {
		return p.waiters.Do(ctx, "", asked)
	}
	return nil
}

// Expire makes the next Wait poll again.
func (p *Poller) Expire() { p.expiries.Add(1) }

func (p *Poller) ticket() Ticket { return Ticket{p.expiries.Load(), now()} }

func (p *Poller) isDue(asked Ticket) bool {
	latest := p.latest.Load()
	return latest == nil || latest.version < asked.version || asked.taken-latest.taken >= p.interval
}

func (p *Poller) poll(ctx context.Context, asked []Ticket) error {
	if !slices.ContainsFunc(asked, p.isDue) { // they arrived during the poll that has just ended
		return nil
	}
	began := p.ticket()
	for _, poll := range p.polls {
		if err := poll(ctx); err != nil {
			return err
		}
	}
	p.latest.Store(&began)
	return nil
}

// An Invalidator is a [Cache] whose keys are ids.
type Invalidator interface {
	Invalidate(id int64)
	InvalidateAll()
}

// changes has the fields of timeline.Changes, which this package cannot import.
type changes = struct {
	IDs    []int64
	All    bool
	Cursor string
}

// Tail returns a poll that reads a store's changes since the last one, and invalidates them.
func Tail[C ~changes](since func(ctx context.Context, cursor string) (C, error), caches ...Invalidator) func(context.Context) error {
	var cursor string
	return func(ctx context.Context) error {
		found, err := since(ctx, cursor)
		if err != nil {
			return err
		}
		changed := changes(found)
		for _, cache := range caches {
			if changed.All {
				cache.InvalidateAll()
			}
			for _, id := range changed.IDs {
				cache.Invalidate(id)
			}
		}
		cursor = changed.Cursor
		return nil
	}
}
