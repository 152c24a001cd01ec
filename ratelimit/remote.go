package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A cancelMode says what becomes of a call to the store when its context is cancelled.
type cancelMode int

const (
	abandonOnCancel cancelMode = iota
	finishOnCancel             // so that the caller learns whether it was charged
)

// takeRemote asks a store outside this process, and applies the Outage setting if that fails.
func (g *Group) takeRemote(ctx context.Context, keys []string, cost int, perRule []Decision, mode cancelMode) error {
	call, cancel := g.callContext(ctx, mode)
	defer cancel()

	// Passing copies to the interface keeps the in-memory path's slices on the stack.
	out := make([]Decision, len(perRule))
	err := g.remote.Take(call, append([]string(nil), keys...), cost, out)
	if err == nil || errors.Is(err, ErrFull) || errors.Is(err, ErrInvalid) {
		copy(perRule, out)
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
	switch g.outage {
	case FailOpen:
		for i, r := range g.rules {
			perRule[i] = Decision{Allowed: true, Remaining: r.Limit.Burst}
		}
		return nil
	case FailLocal:
		return g.memory.take(keys, cost, perRule)
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}

// callContext bounds one call to the store. In either mode, ctx's deadline still holds.
func (g *Group) callContext(ctx context.Context, mode cancelMode) (context.Context, context.CancelFunc) {
	if mode == abandonOnCancel {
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
