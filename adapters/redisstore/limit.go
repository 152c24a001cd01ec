package redisstore

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/internal/batch"
	"github.com/gathuni/gathuni/ratelimit"
)

const (
	// DefaultLimitsRoundTrips is the default of [LimitsOptions.RoundTrips].
	DefaultLimitsRoundTrips = 2
	// MaxLimitsRoundTrips is the most that it can be.
	MaxLimitsRoundTrips = 1024
)

var (
	//go:embed limit.lua
	limitLua string
	//go:embed limit_change.lua
	limitChangeLua string
	//go:embed limit_former.lua
	limitFormerLua string
	//go:embed limit_read.lua
	limitReadLua string
	//go:embed limit_fast.lua
	limitFastLua string

	limitSource = limitReadLua + limitFormerLua + limitFastLua + limitChangeLua + limitLua
	limitSHA    = redis.NewScript(limitSource).Hash()
)

// LimitsOptions configure [Limits]. Zero fields mean the defaults.
type LimitsOptions struct {
	// RoundTrips is how many round trips one limiter may have in flight to one
	// node. Calls beyond them wait, and then travel together. Fewer make less
	// work for Redis, and more shorten the wait for a distant one.
	RoundTrips int
}

// Limits is a [ratelimit.Store] on Redis's clock, so limiters in many processes
// share their budgets. It decides exactly as a [ratelimit.Record] does.
//
// A charge or refund is never sent twice. If its reply is lost, the call fails, and
// for a charge the limiter's [ratelimit.Outage] decides. A Redis that loses its data,
// to a crash, a failover or eviction, gives those keys their budgets back.
type Limits struct {
	store      *Store
	roundTrips int
}

var _ ratelimit.Store = (*Limits)(nil)

// Limits returns the store to set as [ratelimit.Options.Store].
func (s *Store) Limits(opts *LimitsOptions) (*Limits, error) {
	o := cmp.Or(opts, &LimitsOptions{})
	if o.RoundTrips < 0 || o.RoundTrips > MaxLimitsRoundTrips {
		return nil, fmt.Errorf("%w: RoundTrips %d is outside 0 to %d", ErrInvalid, o.RoundTrips, MaxLimitsRoundTrips)
	}
	return &Limits{s, cmp.Or(o.RoundTrips, DefaultLimitsRoundTrips)}, nil
}

// Open implements [ratelimit.Store]. It accepts every rule whose Per is in whole
// milliseconds. Of the rest, it may refuse a bucket with a Count in the trillions
// and a sliding window of over three days.
func (l *Limits) Open(p ratelimit.Policy) (ratelimit.Ledger, error) {
	p, err := p.Validated()
	if err != nil {
		return nil, err
	}
	sender := &limitSender{store: l.store}
	sender.batcher = batch.Batcher[*limitCall]{
		Send: sender.sendBatch, MaxSize: limitBatchSize, MaxInFlight: l.roundTrips, Timeout: l.store.timeout,
	}
	script, err := newLimitScript(l.store, p)
	if err != nil {
		return nil, err
	}
	return &limitLedger{sender: sender, opened: script, script: script, ids: limitIDs(p)}, nil
}

// A limitLedger judges requests by one policy.
type limitLedger struct {
	sender *limitSender
	opened *limitScript // of the policy given to Open
	script *limitScript // of this ledger's policy, which With may have changed
	ids    []string     // names each rule in its keys
}

func (l *limitLedger) With(rules []ratelimit.Rule) (ratelimit.Ledger, error) {
	p, err := l.script.policy.With(rules)
	if err != nil {
		return nil, err
	}
	derived := *l
	derived.script = l.opened
	if slices.Equal(p.Rules, l.opened.policy.Rules) {
		return &derived, nil
	}
	derived.script, err = newLimitScript(l.sender.store, p)
	if err != nil {
		return nil, err
	}
	derived.script.formerKeys = l.opened.formerKeys + derived.script.formerKeys
	return &derived, nil
}

func (l *limitLedger) Take(ctx context.Context, keys []string, cost int, out []ratelimit.Decision) error {
	return l.decide(ctx, limitTake, keys, cost, out)
}

func (l *limitLedger) Peek(ctx context.Context, keys []string, cost int, out []ratelimit.Decision) error {
	return l.decide(ctx, limitPeek, keys, cost, out)
}

func (l *limitLedger) decide(ctx context.Context, op limitOp, keys []string, cost int, out []ratelimit.Decision) error {
	if err := cmp.Or(l.script.policy.ValidateTake(keys, cost, out), ctx.Err()); err != nil {
		return err
	}
	c := l.newCall(op, keys, cost)
	if err := l.sender.send(ctx, c); err != nil {
		return err
	}
	packed := c.reply
	for i, rule := range l.script.rules {
		var reply limitReply
		reply, packed = parseLimitReply(packed)
		if reply.pace != "" {
			rule = rule.atPace(parseLimitPace(reply.pace))
		}
		reply.allowed = reply.allowed || cost == 0 // even for a key that is over a lowered limit
		out[i] = rule.decision(reply, cost)
	}
	return nil
}

func (l *limitLedger) Refund(ctx context.Context, keys []string, cost int) error {
	if err := cmp.Or(l.script.policy.ValidateRefund(keys, cost), ctx.Err()); err != nil {
		return err
	}
	return l.sender.send(ctx, l.newCall(limitRefund, keys, cost))
}

func (l *limitLedger) newCall(op limitOp, keys []string, cost int) *limitCall {
	c := &limitCall{script: l.script, op: op, keys: make([]string, len(keys)), cost: cost}
	for i, key := range keys {
		c.keys[i] = l.sender.store.limitKey(&l.script.policy, l.ids[i], key)
	}
	if l.script.policy.OneKey {
		c.slotTag = keys[0]
	}
	return c
}
