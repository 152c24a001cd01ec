package ratelimit

import "context"

// Refund gives cost units back to key under every rule, as when the work that they paid
// for has failed. It never goes past a full budget, and needs no [Limiter.With], since
// the key remembers its limit. A sliding window gets back its newest units. Refund soon
// after the charge: once those units have come back by themselves, it frees later ones.
//
// The errors are [ErrInvalid], the context's, and [ErrUnavailable] whatever the Outage
// setting. After the last two the refund was made once or not at all, so do not repeat
// it. Under [FailLocal], a refund that the store fails goes to the local budget.
func (l *Limiter) Refund(ctx context.Context, key string, cost int) error {
	var keys [MaxRules]string
	return l.group.Refund(ctx, cost, l.repeat(&keys, key)...)
}

// Reset gives key its whole budget under every rule, as after a login that succeeds.
// It has the errors of [Limiter.Refund], and may be repeated.
func (l *Limiter) Reset(ctx context.Context, key string) error {
	return l.Refund(ctx, key, MaxCount)
}

// Reset is [Limiter.Reset] with one key for each rule.
func (g *Group) Reset(ctx context.Context, keys ...string) error {
	return g.Refund(ctx, MaxCount, keys...)
}

// Refund is [Limiter.Refund] with one key for each rule.
func (g *Group) Refund(ctx context.Context, cost int, keys ...string) error {
	if err := g.bounds.checkRefund(keys, cost); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil || cost == 0 {
		return err
	}
	if g.remote == nil {
		g.memory.refund(keys, cost)
		return nil
	}

	call, cancel := g.callContext(ctx, abandonOnCancel)
	defer cancel()
	err := g.remote.Refund(call, append([]string(nil), keys...), cost)
	if err != nil {
		err = g.storeError(ctx, err)
	}
	// A reset also clears what the key spent here during an earlier outage.
	if g.outage == FailLocal && (isOutage(err) || cost == MaxCount) {
		g.memory.refund(keys, cost)
	}
	return err
}
