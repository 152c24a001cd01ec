package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A takeMode says whether a request is charged, and what then becomes of a call to the
// store when its context is cancelled.
type takeMode int

const (
	abandonOnCancel takeMode = iota
	finishOnCancel           // so that the caller learns whether it was charged
	peekOnly
)

// takeRemote asks a store outside this process, and applies the Outage setting if that fails.
func (g *Group) takeRemote(ctx context.Context, keys []string, cost int, perRule []Decision, mode takeMode) error {
	call, cancel := g.callContext(ctx, mode)
	defer cancel()

	ask := Ledger.Take
	if mode == peekOnly {
		ask = Ledger.Peek
	}
	// Passing copies to the interface keeps the in-memory path's slices on the stack.
	out := make([]Decision, len(perRule))
	err := ask(g.remote, call, append([]string(nil), keys...), cost, out)
	if err == nil {
		copy(perRule, out)
		return nil
	}

	err = g.storeError(ctx, err)
	switch {
	case !isOutage(err) || g.outage == FailClosed:
		return err
	case g.outage == FailLocal:
		return g.memory.take(keys, cost, perRule, mode != peekOnly)
	default:
		for i, r := range g.rules {
			perRule[i] = Decision{Allowed: true, Remaining: r.Limit.Burst}
		}
		return nil
	}
}

// storeError turns a store's error into the caller's, and records it if it is an outage.
func (g *Group) storeError(ctx context.Context, err error) error {
	if errors.Is(err, ErrFull) || errors.Is(err, ErrInvalid) {
		return err
	}
	// A caller that gave up is no outage, or hanging up would be a way past the limit.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if passesDeadline(ctx, 0) {
		return context.DeadlineExceeded
	}
	g.recordOutage(ctx, err)
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

func isOutage(err error) bool { return errors.Is(err, ErrUnavailable) }

// callContext bounds one call to the store. In every mode, ctx's deadline still holds.
func (g *Group) callContext(ctx context.Context, mode takeMode) (context.Context, context.CancelFunc) {
	if mode != finishOnCancel {
		return context.WithTimeout(ctx, g.timeout)
	}
	timeout := g.timeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline))
	}
	return context.WithTimeout(context.WithoutCancel(ctx), timeout)
}

// recordOutage counts a failed call, and logs at most one a second.
func (g *Group) recordOutage(ctx context.Context, err error) {
	g.outages.Add(1)
	if g.outageLog.Allow(1) {
		g.logger.WarnContext(ctx, "ratelimit: store unavailable", "error", err)
	}
}
