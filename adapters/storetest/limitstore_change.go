package storetest

import (
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/ratelimit"
)

func (c limitCase) peek(p ratelimit.Policy, cost int, keys ...string) []ratelimit.Decision {
	c.t.Helper()
	out := make([]ratelimit.Decision, len(keys))
	require.NoError(c.t, call(c.store.Open(p)).ok(c.t).Peek(c.t.Context(), keys, cost, out))
	return out
}

func (c limitCase) refund(p ratelimit.Policy, cost int, keys ...string) {
	c.t.Helper()
	require.NoError(c.t, call(c.store.Open(p)).ok(c.t).Refund(c.t.Context(), keys, cost))
}

func (c limitCase) changes() {
	opened := call(c.store.Open(c.policy(limitPer, 1000))).ok(c.t)
	take := func(count int, per time.Duration, cost int) ratelimit.Decision {
		out := make([]ratelimit.Decision, 1)
		ledger := call(opened.With(c.policy(per, count).Rules)).ok(c.t)
		require.NoError(c.t, ledger.Take(c.t.Context(), []string{"k"}, cost, out))
		return out[0]
	}
	c.want(take(1000, limitPer, 1000), true, 0)
	c.want(take(500, limitPer, 1), false, 0)
	c.want(take(500, limitPer, 0), true, 0)
	c.want(take(1500, limitPer, 100), true, 400)
	c.want(take(1000, limitPer, 1), false, 0)
	c.want(take(1200, limitPer/2, 1), true, 99)
	c.want(c.take(c.policy(limitPer, 1103), 1, "k")[0], true, 1) // as after a restart
}

func (c limitCase) editsOneRule() {
	for _, oneKey := range []bool{true, false} {
		p := c.policy(limitPer, 10, 20)
		p.OneKey = oneKey
		c.take(p, 4, "k", "k")
		p.Rules[0].Limit = ratelimit.Limit{Count: 7, Per: limitPer / 3}
		out := c.take(p, 1, "k", "k")
		c.want(out[0], true, 2)
		c.want(out[1], true, 15)

		p.Rules = append(p.Rules, c.policy(limitPer, 1, 1, 5).Rules[2])
		slices.Reverse(p.Rules)
		out = c.take(p, 1, "k", "k", "k")
		c.want(out[0], true, 4)
		c.want(out[1], true, 14)
		c.want(out[2], true, 1)
	}
}

func (c limitCase) peeks() {
	p := c.policy(limitPer, 3, 2)
	require.Equal(c.t, ratelimit.Decision{Allowed: true, Remaining: 3}, c.peek(p, 2, "user", "home")[0])
	c.want(c.take(p, 2, "user", "home")[1], true, 0)
	for range 2 {
		out := c.peek(p, 1, "user", "home")
		c.want(out[0], true, 1)
		c.want(out[1], false, 0)
	}
}

func (c limitCase) refunds() {
	p := c.policy(limitPer, 5, 8)
	c.refund(p, 2, "user", "home")
	c.want(c.take(p, 4, "user", "home")[0], true, 1)
	c.take(p, 1, "guest", "home")
	c.refund(p, 0, "user", "home")
	c.refund(p, 2, "user", "home")
	out := c.peek(p, 1, "user", "home")
	c.want(out[0], true, 3)
	c.want(out[1], true, 5)

	c.refund(c.policy(time.Second, 1, 1), 2, "user", "home") // the refunder's limits play no part
	out = c.peek(p, 1, "user", "home")
	require.Equal(c.t, ratelimit.Decision{Allowed: true, Remaining: 5}, out[0])
	c.want(out[1], true, 7)

	c.refund(p, ratelimit.MaxCount, "user", "home")
	require.Equal(c.t, ratelimit.Decision{Allowed: true, Remaining: 8}, c.peek(p, 1, "user", "home")[1])
	c.want(c.peek(p, 1, "guest", "home")[0], true, 4)
}

// raceChanges has callers with their own limits, and their rules in either order, charge
// and refund the same keys. Exactly what they kept must be spent.
func (c limitCase) raceChanges() {
	const budget = 1000
	var ledgers []ratelimit.Ledger
	for i := range 4 {
		p := c.policy(limitPer, budget+i, budget-i)
		if i%2 == 1 {
			slices.Reverse(p.Rules)
		}
		ledgers = append(ledgers, call(c.store.Open(p)).ok(c.t))
	}
	var kept [2]atomic.Int64
	eightWorkers(c.t, func(worker int) error {
		ledger := ledgers[worker%len(ledgers)]
		for i := range 8 {
			keys := slices.Repeat([]string{strconv.Itoa(i % 2)}, 2)
			if err := ledger.Take(c.t.Context(), keys, 3, make([]ratelimit.Decision, 2)); err != nil {
				return err
			}
			if err := ledger.Refund(c.t.Context(), keys, i%3); err != nil {
				return err
			}
			kept[i%2].Add(int64(3 - i%3))
		}
		return nil
	})
	for i := range kept {
		for _, d := range c.peek(c.policy(limitPer, budget, budget), 1, strconv.Itoa(i), strconv.Itoa(i)) {
			c.want(d, true, budget-int(kept[i].Load()))
		}
	}
}

// limitCalendars checks days and months in a zone where it is about noon, so that neither
// ends during the test. The store's clock must be within an hour of this one.
func limitCalendars(t *testing.T, store ratelimit.Store) {
	now := time.Now().UTC()
	zone := time.FixedZone("noon", (12-now.Hour())*60*60)
	year, month, day := now.In(zone).Date()
	ends := []time.Time{time.Date(year, month, day+1, 0, 0, 0, 0, zone), time.Date(year, month+1, 1, 0, 0, 0, 0, zone)}
	policy := func(count int) ratelimit.Policy {
		return ratelimit.Policy{Name: "api", OneKey: true, Rules: []ratelimit.Rule{
			{Name: "day", Limit: ratelimit.Limit{Count: count}, Algorithm: ratelimit.CalendarDay, Zone: zone},
			{Name: "month", Limit: ratelimit.Limit{Count: count}, Algorithm: ratelimit.CalendarMonth, Zone: zone},
		}}
	}
	c := limitCase{t: t, store: store}
	c.take(policy(10), 8, "k", "k")
	for i, d := range c.take(policy(5), 1, "k", "k") {
		c.want(d, false, 0)
		require.WithinDuration(t, ends[i], now.Add(d.RetryAfter), time.Hour)
	}
	c.refund(policy(5), 5, "k", "k")
	for _, d := range c.take(policy(5), 1, "k", "k") {
		c.want(d, true, 1)
	}
}
