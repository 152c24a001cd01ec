package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/background"
)

var errLeaseLost = errors.New("another relay took over")

// A lease gives one worker a backlog.
//
// It spares consumers from repeats, but order does not depend on it. Every worker
// sends a key's events from the oldest that remains, and acknowledges none before
// it is sent. So one that stalls past its lease can repeat an old event, but no
// event is first sent ahead of an earlier one.
type lease struct {
	relay   *Relay
	sub     events.Subscription
	token   string
	expires atomic.Pointer[time.Time] // on this process's clock
	renewed background.Signal
}

func newLease(r *Relay, sub events.Subscription) *lease {
	return &lease{relay: r, sub: sub, token: rand.Text()}
}

// acquire reports false if another relay holds the lease.
func (l *lease) acquire(ctx context.Context) (bool, error) {
	return l.extend(ctx, l.relay.Outbox.Acquire)
}

// keep renews the lease until it is lost or ctx ends, and returns why.
func (l *lease) keep(ctx context.Context) error {
	for background.Sleep(ctx, l.relay.Lease/3) == nil {
		held, err := l.extend(ctx, l.relay.Outbox.Renew)
		if err == nil && !held {
			return errLeaseLost
		}
	}
	return ctx.Err()
}

func (l *lease) extend(
	ctx context.Context, request func(context.Context, events.Subscription, string, time.Duration) (bool, error),
) (held bool, err error) {
	var expires time.Time
	err = l.relay.retry(ctx, func(ctx context.Context) (err error) {
		// Counted from before the request, it ends here no later than on the server.
		expires = time.Now().Add(l.relay.Lease)
		held, err = request(ctx, l.sub, l.token, l.relay.Lease)
		return err
	})
	if err != nil || !held {
		return false, err
	}
	l.expires.Store(&expires)
	l.renewed.Notify()
	return true, nil
}

// await holds back new work while the lease has run out. Work in flight goes on,
// since a handler's long transaction may be what delays the renewal.
func (l *lease) await(ctx context.Context) error {
	for ctx.Err() == nil {
		renewed := l.renewed.Next()
		if time.Now().Before(*l.expires.Load()) {
			return nil
		}
		select {
		case <-renewed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (l *lease) release(ctx context.Context) {
	_ = l.relay.Outbox.Release(ctx, l.sub, l.token) // if this fails, it runs out
}
