package ratelimit

import (
	"cmp"
	"context"
	"time"
)

// Limiter gives every key its own budget. It is safe for concurrent use.
type Limiter struct {
	group *Group // given the same key for every rule
	// These are set when there is one rule and it is in memory; see memory_fast.go.
	single    *table
	algorithm *algorithm
	epoch     time.Time
}

// New returns a Limiter that enforces limit on each key. With nil options it is
// a token bucket in memory.
func New(limit Limit, opts *Options) (*Limiter, error) {
	o := cmp.Or(opts, &Options{})
	if err := checkRuleCount(1 + len(o.Also)); err != nil {
		return nil, err
	}
	rules := append([]Rule{{Limit: limit, Algorithm: o.Algorithm, Zone: o.Zone}}, o.Also...)
	g, err := newGroup(rules, true, GroupOptions{
		Name: o.Name, Store: o.Store, Timeout: o.Timeout, Outage: o.Outage, MaxKeys: o.MaxKeys, Logger: o.Logger,
	})
	if err != nil {
		return nil, err
	}
	return newLimiter(g), nil
}

func newLimiter(g *Group) *Limiter {
	l := &Limiter{group: g}
	if g.remote == nil && len(g.rules) == 1 && !g.rules[0].Algorithm.followsCalendar() {
		l.single = g.memory.tables[0]
		l.algorithm = g.memory.algorithms[0]
		l.epoch = g.memory.epoch
	}
	return l
}

// Allow is AllowN with a cost of 1.
func (l *Limiter) Allow(ctx context.Context, key string) (Decision, error) {
	return l.allowFast(ctx, key, 1)
}

// AllowN spends cost units of key's budget if it has that many, and otherwise
// spends nothing. A cost of 0 is always allowed. A key is any bytes, up to
// [MaxKeyBytes].
//
// Being over the limit is not an error. The errors are [ErrInvalid] for a key
// that is too long or a cost that could never fit, [ErrFull], [ErrUnavailable]
// and the context's. With an error, the Decision is not Allowed.
func (l *Limiter) AllowN(ctx context.Context, key string, cost int) (Decision, error) {
	return l.allowFast(ctx, key, cost)
}

// allowGroup handles all that is not a plain charge to one rule in memory.
func (l *Limiter) allowGroup(ctx context.Context, key string, cost int) (Decision, error) {
	var keys [MaxRules]string
	return l.group.AllowN(ctx, cost, l.repeat(&keys, key)...)
}

// Peek returns the verdict and the errors that AllowN would, and charges nothing. So
// Remaining and ResetAfter describe the budget as it is, with cost still in it.
func (l *Limiter) Peek(ctx context.Context, key string, cost int) (Decision, error) {
	var keys [MaxRules]string
	return l.group.Peek(ctx, cost, l.repeat(&keys, key)...)
}

// repeat returns key once for each rule.
func (l *Limiter) repeat(buf *[MaxRules]string, key string) []string {
	keys := buf[:len(l.group.rules)]
	for i := range keys {
		keys[i] = key
	}
	return keys
}

// Wait is WaitN with a cost of 1.
func (l *Limiter) Wait(ctx context.Context, key string) error {
	return l.WaitN(ctx, key, 1)
}

// WaitN blocks until it has spent cost units of key's budget. Callers that wait
// on one key of one Limiter are served in order, so small costs cannot starve a
// large one. Calls to Allow, and other processes, do not queue, and callers under
// other limits have their own queue. A Refund or Reset does not wake a caller early.
//
// It returns [ErrDeadline] at once if the budget and the callers ahead show that
// ctx would expire first, and otherwise the errors of AllowN. Nothing is reserved
// ahead, so a wait that is cancelled charges nothing. A call to the store that has
// begun runs to its end, and if it was granted WaitN returns nil. Only a deadline
// or an outage in the middle of that call can leave a charge behind.
func (l *Limiter) WaitN(ctx context.Context, key string, cost int) error {
	var keys [MaxRules]string
	return l.group.wait(ctx, key, l.repeat(&keys, key), cost)
}

// Stats returns a snapshot of the limiter.
func (l *Limiter) Stats() Stats { return l.group.Stats() }
