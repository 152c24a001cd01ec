package storetest

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

// LimitStore checks an implementation of [ratelimit.Store], under each algorithm and
// on its own clock. See also [LimitStoreOnClock].
func LimitStore(t *testing.T, open func(t *testing.T) ratelimit.Store) {
	for _, a := range []ratelimit.Algorithm{ratelimit.TokenBucket, ratelimit.SlidingWindow, ratelimit.FixedWindow} {
		run := func(name string, test func(limitCase)) {
			t.Run(a.String()+"/"+name, func(t *testing.T) { test(limitCase{t, open(t), a}) })
		}
		run("spends a budget", limitCase.spends)
		run("the budget returns", limitCase.returns)
		run("all rules or none", limitCase.allOrNone)
		run("equal names share", limitCase.sharing)
		run("what was spent stays spent", limitCase.changes)
		run("editing one rule refills no other", limitCase.editsOneRule)
		run("peeks", limitCase.peeks)
		run("refunds", limitCase.refunds)
		run("racing limits and refunds", limitCase.raceChanges)
		run("keys are exact", limitCase.exactKeys)
		run("racing takes", limitCase.race)
		run("bad input", limitCase.badInput)
	}
	t.Run("calendars", func(t *testing.T) { limitCalendars(t, open(t)) })
}

// limitPer is so long that nothing comes back during a test.
const limitPer = 10_000 * time.Hour

type limitCase struct {
	t         *testing.T
	store     ratelimit.Store
	algorithm ratelimit.Algorithm
}

// policy has one rule for each count.
func (c limitCase) policy(per time.Duration, counts ...int) ratelimit.Policy {
	p := ratelimit.Policy{Name: "api", OneKey: len(counts) == 1}
	for i, n := range counts {
		p.Rules = append(p.Rules, ratelimit.Rule{
			Name: "rule" + strconv.Itoa(i), Limit: ratelimit.Limit{Count: n, Per: per, Burst: n}, Algorithm: c.algorithm,
		})
	}
	return p
}

func (c limitCase) take(p ratelimit.Policy, cost int, keys ...string) []ratelimit.Decision {
	c.t.Helper()
	out := make([]ratelimit.Decision, len(keys))
	require.NoError(c.t, call(c.store.Open(p)).ok(c.t).Take(c.t.Context(), keys, cost, out))
	return out
}

func (c limitCase) want(d ratelimit.Decision, allowed bool, remaining int) {
	c.t.Helper()
	require.Equal(c.t, allowed, d.Allowed, "Allowed")
	require.Equal(c.t, remaining, d.Remaining, "Remaining")
	require.Equal(c.t, allowed, d.RetryAfter == 0, "RetryAfter is %v", d.RetryAfter)
	require.LessOrEqual(c.t, d.RetryAfter, d.ResetAfter)
	require.LessOrEqual(c.t, d.ResetAfter, limitPer)
}

func (c limitCase) spends() {
	p := c.policy(limitPer, 5)
	require.Equal(c.t, ratelimit.Decision{Allowed: true, Remaining: 5}, c.take(p, 0, "k")[0])
	c.want(c.take(p, 3, "k")[0], true, 2)
	c.want(c.take(p, 3, "k")[0], false, 2)
	c.want(c.take(p, 0, "k")[0], true, 2)
	c.want(c.take(p, 2, "k")[0], true, 0)
	c.want(c.take(p, 1, "k")[0], false, 0)
	c.want(c.take(p, 0, "k")[0], true, 0)
	c.want(c.take(c.policy(limitPer, ratelimit.MaxCount), ratelimit.MaxCount-1, "large")[0], true, 1)
}

func (c limitCase) returns() {
	p := c.policy(30*time.Millisecond, 3)
	d := c.take(p, 3, "k")[0]
	require.Equal(c.t, ratelimit.Decision{Allowed: true, ResetAfter: 30 * time.Millisecond}, d)
	time.Sleep(2 * d.ResetAfter)
	require.Equal(c.t, d, c.take(p, 3, "k")[0])
}

func (c limitCase) allOrNone() {
	p := c.policy(limitPer, 3, 1)
	c.take(p, 1, "user", "home")
	out := c.take(p, 1, "user", "home")
	c.want(out[0], true, 2)
	c.want(out[1], false, 0)
	require.Equal(c.t, ratelimit.Decision{Allowed: true, Remaining: 3}, c.take(p, 1, "guest", "home")[0])
	out = c.take(p, 1, "user", "user")
	c.want(out[0], true, 1)
	c.want(out[1], true, 0)

	p.OneKey = true
	c.take(p, 1, "user", "user")
	out = c.take(p, 1, "user", "user")
	c.want(out[0], true, 2)
	c.want(out[1], false, 0)
}

func (c limitCase) sharing() {
	for _, change := range []func(*ratelimit.Policy){
		func(*ratelimit.Policy) {},
		func(p *ratelimit.Policy) { p.Name = "login" },
		func(p *ratelimit.Policy) { p.OneKey = false },
		func(p *ratelimit.Policy) { p.Rules[0].Name = "other" },
		func(p *ratelimit.Policy) { p.Rules[0].Algorithm = (c.algorithm + 1) % 3 },
	} {
		p := c.policy(limitPer, 1)
		change(&p)
		c.want(c.take(p, 1, "k")[0], true, 0)
		c.want(c.take(p, 1, "k")[0], false, 0)
	}
}

func (c limitCase) exactKeys() {
	keys := []string{"", "{", "}", "{}", ":", "%3A", "\x00", "\xff", "\xfe", strings.Repeat("k", ratelimit.MaxKeyBytes)}
	for _, key := range append(keys, awkwardKeys...) {
		for _, oneKey := range []bool{true, false} {
			p := c.policy(limitPer, 2, 3)
			p.OneKey = oneKey
			out := c.take(p, 1, key, key)
			c.want(out[0], true, 1)
			c.want(out[1], true, 2)
		}
	}
}

// race checks that each unit of each key's budget goes to exactly one caller.
func (c limitCase) race() {
	const budget = 100
	var mu sync.Mutex
	seen := map[string][]int{}
	p := c.policy(limitPer, budget, 2*budget)
	p.OneKey = true
	ledgers := []ratelimit.Ledger{call(c.store.Open(p)).ok(c.t), call(c.store.Open(p)).ok(c.t)}
	eightWorkers(c.t, func(worker int) error {
		for i := range budget / 2 {
			key, out := strconv.Itoa(i%3), make([]ratelimit.Decision, 2)
			if err := ledgers[worker%2].Take(c.t.Context(), []string{key, key}, 1, out); err != nil {
				return err
			}
			if out[0].Allowed {
				mu.Lock()
				seen[key] = append(seen[key], out[0].Remaining)
				mu.Unlock()
			}
		}
		return nil
	})
	require.Len(c.t, seen, 3)
	for key, remaining := range seen {
		slices.Sort(remaining)
		require.Len(c.t, remaining, budget)
		require.Len(c.t, slices.Compact(remaining), budget)
		c.want(c.take(p, 0, key, key)[1], true, budget)
	}
}

func (c limitCase) badInput() {
	t := c.t
	for _, spoil := range []func(*ratelimit.Policy){
		func(p *ratelimit.Policy) { *p = ratelimit.Policy{} },
		func(p *ratelimit.Policy) { p.Name = "a{b}" },
		func(p *ratelimit.Policy) { p.Rules = nil },
		func(p *ratelimit.Policy) { p.Rules = slices.Repeat(p.Rules, ratelimit.MaxRules) },
		func(p *ratelimit.Policy) { p.Rules[1].Name = p.Rules[0].Name },
		func(p *ratelimit.Policy) { p.Rules[0].Name = "" },
		func(p *ratelimit.Policy) { p.Rules[0].Algorithm = -1 },
		func(p *ratelimit.Policy) { p.Rules[0].Limit.Count = 0 },
		func(p *ratelimit.Policy) { p.Rules[0].Limit.Burst = -1 },
		func(p *ratelimit.Policy) { p.Rules[0].Limit.Per = 0 },
		func(p *ratelimit.Policy) { p.Rules[0].Limit.Per = ratelimit.MaxPer + 1 },
	} {
		p := c.policy(limitPer, 2, 3)
		spoil(&p)
		call(c.store.Open(p)).fails(t, ratelimit.ErrInvalid)
	}
	p := c.policy(limitPer, 2, 3)
	p.OneKey = true
	ledger, out := call(c.store.Open(p)).ok(t), make([]ratelimit.Decision, 2)
	keys, long := []string{"k", "k"}, strings.Repeat("k", ratelimit.MaxKeyBytes+1)
	for _, err := range []error{
		ledger.Take(t.Context(), keys, -1, out),
		ledger.Take(t.Context(), keys, 3, out),
		ledger.Take(t.Context(), nil, 1, nil),
		ledger.Take(endedContext(t), keys, -1, out), // ahead of the context's error
		ledger.Take(t.Context(), keys, 1, out[:1]),
		ledger.Take(t.Context(), keys[:1], 1, out[:1]),
		ledger.Take(t.Context(), []string{"k", "other"}, 1, out),
		ledger.Take(t.Context(), []string{long, long}, 1, out),
		ledger.Peek(t.Context(), keys, 3, out),
		ledger.Peek(t.Context(), keys, 1, out[:1]),
		ledger.Refund(t.Context(), keys, -1),
		ledger.Refund(t.Context(), keys[:1], 1),
		ledger.Refund(t.Context(), []string{"k", "other"}, 1),
		ledger.Refund(t.Context(), []string{long, long}, 1),
	} {
		require.ErrorIs(t, err, ratelimit.ErrInvalid)
	}
	for _, rules := range [][]ratelimit.Rule{
		{{Name: "other", Limit: p.Rules[0].Limit, Algorithm: c.algorithm}},
		{{Name: "rule0", Limit: p.Rules[0].Limit, Algorithm: (c.algorithm + 1) % 3}},
		{{Name: "rule0", Algorithm: c.algorithm}},
		{p.Rules[0], p.Rules[0]},
	} {
		call(ledger.With(rules)).fails(t, ratelimit.ErrInvalid)
	}
	require.ErrorIs(t, ledger.Peek(endedContext(t), keys, 1, out), context.Canceled)
	require.ErrorIs(t, ledger.Refund(endedContext(t), keys, 1), context.Canceled)
	require.ErrorIs(t, ledger.Take(endedContext(t), keys, 1, out), context.Canceled)
	require.ErrorIs(t, ledger.Take(expiredContext(t), keys, 1, out), context.DeadlineExceeded)
	c.want(c.take(p, 0, keys...)[0], true, 2)
}
