package ratelimit

import (
	"context"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// ErrDeadline reports that a wait could not end before its context's deadline.
// It wraps [context.DeadlineExceeded]. Nothing was charged.
var ErrDeadline = fmt.Errorf("ratelimit: the wait would outlast the deadline: %w", context.DeadlineExceeded)

// Wait is WaitN with a cost of 1.
func (g *Group) Wait(ctx context.Context, keys ...string) error {
	return g.WaitN(ctx, 1, keys...)
}

// WaitN is [Limiter.WaitN] with one key for each rule. Callers queue together
// when all their keys are equal.
func (g *Group) WaitN(ctx context.Context, cost int, keys ...string) error {
	if err := g.bounds.check(keys, cost); err != nil {
		return err
	}
	return g.wait(ctx, fmt.Sprintf("%q", keys), keys, cost)
}

// wait joins the named queue. Only the first waiter in a queue asks the store, so a
// long queue costs no more round trips for each grant than a short one.
func (g *Group) wait(ctx context.Context, name string, keys []string, cost int) error {
	if err := g.bounds.check(keys, cost); err != nil {
		return err
	}
	var buf [MaxRules]Decision
	perRule := buf[:len(g.rules)]

	queue := queueID{name: name}
	for i, r := range g.rules {
		queue.limits[i] = r.Limit
	}
	firstCost := cost
	if g.queues.exists(queue) {
		firstCost = 0 // others came first, so only read the budget
	}
	d, err := g.take(ctx, keys, firstCost, perRule, finishOnCancel)
	if err != nil {
		return err
	}
	if d.Allowed && firstCost == cost {
		return nil
	}

	w, ahead, untilRetry := g.queues.join(queue, cost)
	defer g.queues.leave(w)
	shortest := max(untilRetry, d.RetryAfter)
	if ahead > 0 || firstCost != cost { // otherwise RetryAfter is the exact wait
		for i, r := range g.rules {
			shortest = max(shortest, r.shortestWait(perRule[i], ahead+int64(cost)))
		}
	}
	if passesDeadline(ctx, shortest) {
		return ErrDeadline
	}
	select {
	case <-w.atFront:
	case <-ctx.Done():
		return ctx.Err()
	}

	for {
		// While it asks, the waiter may already be charged: newcomers must not count it twice.
		g.queues.announce(w, 0, 0)
		d, err := g.take(ctx, keys, cost, perRule, finishOnCancel)
		if err != nil || d.Allowed {
			return err
		}
		if passesDeadline(ctx, d.RetryAfter) {
			return ErrDeadline
		}
		g.queues.announce(w, cost, d.RetryAfter)
		if err := background.Sleep(ctx, d.RetryAfter); err != nil {
			return err
		}
	}
}

// passesDeadline reports whether ctx's deadline comes before a wait would end.
func passesDeadline(ctx context.Context, wait time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return ok && wait >= time.Until(deadline)
}

// shortestWait returns a lower bound on how long a key whose budget is described by
// d needs to spend n units. It errs low, so that no wait that could succeed is refused.
func (r Rule) shortestWait(d Decision, n int64) time.Duration {
	count, burst, remaining := int64(r.Limit.Count), int64(r.Limit.Burst), int64(d.Remaining)
	if n <= remaining {
		return 0
	}
	// refill is the time that so many units take at the steady rate, and
	// wholeWindows is that rounded down to a multiple of Per.
	refill := func(units int64) time.Duration {
		return min(time.Duration(mulDiv(units, int64(r.Limit.Per), count)), MaxPer)
	}
	wholeWindows := func(units int64) time.Duration { return refill(units - units%count) }

	switch {
	case r.Algorithm == TokenBucket && n >= burst:
		return d.ResetAfter + refill(n-burst) - 1 // ResetAfter was rounded up
	case r.Algorithm == TokenBucket:
		return refill(n - remaining - 1) // the next token may be nearly there
	case r.Algorithm != SlidingWindow && d.ResetAfter > 0:
		return d.ResetAfter + wholeWindows(n-remaining-1)
	case n%count == 0: // the last unit follows the newest one spent by whole windows
		return d.ResetAfter + wholeWindows(n-1)
	default:
		return wholeWindows(n - 1)
	}
}
