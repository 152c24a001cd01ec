package ratelimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// Group charges a request to several rules, each under a key of its own, all or
// nothing: a limit for each user and one for each address, say. It is safe for
// concurrent use.
//
// Since any user may come from any address, a store of many servers keeps a
// whole Group on one of them. A [Limiter] is spread over all of them by key.
type Group struct {
	*shared
	rules  []Rule
	bounds bounds

	memory *memoryLedger // the budgets, or with a remote ledger those of FailLocal
	remote Ledger
}

// shared is what a Group has in common with those derived from it by WithRules.
type shared struct {
	timeout   time.Duration
	outage    Outage
	logger    *slog.Logger
	outageLog background.LogThrottle

	queues        waitQueues
	full, outages atomic.Int64
}

// NewGroup returns a Group of 1 to [MaxRules] rules.
func NewGroup(rules []Rule, opts *GroupOptions) (*Group, error) {
	if err := checkRuleCount(len(rules)); err != nil {
		return nil, err
	}
	return newGroup(rules, len(rules) == 1, *cmp.Or(opts, &GroupOptions{}))
}

func newGroup(rules []Rule, oneKey bool, o GroupOptions) (*Group, error) {
	switch {
	case o.Store != nil && o.Name == "":
		return nil, invalidf("a Store needs a Name, to keep this limiter's keys from others'")
	case o.Timeout < 0:
		return nil, invalidf("Timeout %v is negative", o.Timeout)
	case o.Outage < FailClosed || o.Outage > FailLocal:
		return nil, invalidf("unknown Outage %d", o.Outage)
	}
	p := Policy{Name: cmp.Or(o.Name, "default"), Rules: slices.Clone(rules), OneKey: oneKey}
	for i := range p.Rules {
		p.Rules[i].Name = cmp.Or(p.Rules[i].Name, defaultRuleName(p.Name, i))
	}
	p, err := p.Validated()
	if err != nil {
		return nil, err
	}
	own, err := NewMemoryStore(&MemoryStoreOptions{MaxKeys: o.MaxKeys})
	if err != nil {
		return nil, err
	}
	g := &Group{
		rules:  slices.Clone(p.Rules),
		bounds: boundsOf(p.Rules),
		shared: &shared{
			timeout: cmp.Or(o.Timeout, DefaultTimeout),
			outage:  o.Outage,
			logger:  cmp.Or(o.Logger, slog.New(slog.DiscardHandler)).With("limiter", p.Name),
		},
	}
	ledger, err := cmp.Or[Store](o.Store, own).Open(p)
	if err != nil {
		return nil, fmt.Errorf("ratelimit: open %q: %w", p.Name, err)
	}
	if memory, ok := ledger.(*memoryLedger); ok {
		g.memory = memory
		return g, nil
	}
	g.remote = ledger
	if o.Outage == FailLocal {
		g.memory = own.open(p)
	}
	return g, nil
}

// defaultRuleName names the rules of the limiter "api" as "api", "api-2", "api-3" and so on.
func defaultRuleName(limiter string, i int) string {
	if i == 0 {
		return limiter
	}
	return fmt.Sprintf("%.*s-%d", MaxNameBytes-len("-2"), limiter, i+1)
}

// Allow is AllowN with a cost of 1.
func (g *Group) Allow(ctx context.Context, keys ...string) (Decision, error) {
	return g.AllowN(ctx, 1, keys...)
}

// AllowN is [Limiter.AllowN] with one key for each rule, in the rules' order.
func (g *Group) AllowN(ctx context.Context, cost int, keys ...string) (Decision, error) {
	var perRule [MaxRules]Decision
	return g.take(ctx, keys, cost, perRule[:len(g.rules)], abandonOnCancel)
}

// Peek is [Limiter.Peek] with one key for each rule.
func (g *Group) Peek(ctx context.Context, cost int, keys ...string) (Decision, error) {
	var perRule [MaxRules]Decision
	return g.take(ctx, keys, cost, perRule[:len(g.rules)], peekOnly)
}

// take decides a request, and leaves each rule's own decision in perRule.
func (g *Group) take(ctx context.Context, keys []string, cost int, perRule []Decision, mode takeMode) (Decision, error) {
	if err := g.bounds.check(keys, cost); err != nil {
		return Decision{}, err
	}
	if err := ctx.Err(); err != nil {
		return Decision{}, err
	}
	var err error
	if g.remote == nil {
		err = g.memory.take(keys, cost, perRule, mode != peekOnly)
	} else {
		err = g.takeRemote(ctx, keys, cost, perRule, mode)
	}
	if err != nil {
		if errors.Is(err, ErrFull) && mode != peekOnly {
			g.full.Add(1)
		}
		return Decision{}, err
	}
	return strictest(perRule), nil
}

// Stats returns a snapshot of the group.
func (g *Group) Stats() Stats {
	s := Stats{Waiting: int(g.queues.waiting.Load()), Full: g.full.Load(), Outages: g.outages.Load()}
	if g.memory != nil {
		for _, t := range g.memory.tables {
			s.Keys += int(t.keys.Load())
		}
	}
	return s
}
