package ratelimit

import (
	"cmp"
	"context"
	"slices"
)

// Policy is the set of rules that a [Limiter] or [Group] charges together.
type Policy struct {
	// Name is the name of the limiter or group.
	Name string
	// Rules holds 1 to MaxRules valid rules with distinct names, and Burst and Zone filled in.
	Rules []Rule
	// OneKey promises that all keys in any one Take are equal, so a store of many
	// servers can place state by key. Otherwise any key may be charged with any
	// other, and such a store must keep the whole policy on one server.
	OneKey bool
}

// Store keeps the budgets of limiters, so that several can share them.
type Store interface {
	// Open returns the ledger of p. It does no I/O, may keep p, and is safe to
	// run twice and concurrently. A budget belongs to a key, the policy's Name and
	// OneKey, and the rule's Name and Algorithm. Ledgers that agree in those share it,
	// whatever their limits, as Limiter.With describes. A policy that the store
	// cannot enforce exactly is an error wrapping ErrInvalid.
	Open(p Policy) (Ledger, error)
}

// Ledger holds the budgets of one [Policy]. It is safe for concurrent use.
type Ledger interface {
	// Take charges cost to keys[i] under rule i, for every rule or for none, as
	// one atomic step. There is one key for each rule, of any bytes up to
	// MaxKeyBytes, and cost is between 0 and the least Burst. Cost 0 only reads.
	//
	// It sets out[i] as a Record under rule i would, with Allowed saying whether
	// that rule had room. If any had none, every Remaining and ResetAfter
	// describes the uncharged budget. Time is the store's own clock, never the
	// caller's; a time before a key's last charge counts as that charge's time.
	// A key may be forgotten only once its ResetAfter has passed.
	//
	// Each call is a new charge, and callers never repeat one. A store whose
	// transport resends must turn that off, or charge a call once and give the
	// first answer.
	// Concurrent calls may share a round trip, in any order.
	//
	// Take returns as soon as ctx ends and does not touch keys or out afterwards.
	// An error wrapping ErrFull or ErrInvalid means that nothing was charged. Any
	// other is an outage, after which all rules or none may have been charged.
	Take(ctx context.Context, keys []string, cost int, out []Decision) error

	// Peek is Take with no charge. Every Remaining and ResetAfter describes the
	// uncharged budget.
	Peek(ctx context.Context, keys []string, cost int, out []Decision) error

	// Refund gives cost back to keys[i] under rule i, for every rule, as one atomic
	// step and as a Record would. The cost is between 0 and MaxCount, which restores
	// any budget in full. Like Take, a call is applied at most once, returns as soon
	// as ctx ends, and has changed nothing if its error wraps ErrInvalid.
	Refund(ctx context.Context, keys []string, cost int) error

	// With returns the ledger of this one's policy as changed by Policy.With. It does
	// no I/O, and is cheap enough to call for each request.
	With(rules []Rule) (Ledger, error)
}

// Validated returns a copy of p that meets the promises of its fields, or an error
// wrapping [ErrInvalid]. A [Store] calls it in Open.
func (p Policy) Validated() (Policy, error) {
	if err := checkName(p.Name); err != nil {
		return p, err
	}
	if err := checkRuleCount(len(p.Rules)); err != nil {
		return p, err
	}
	rules := make([]Rule, 0, len(p.Rules))
	for _, r := range p.Rules {
		r, err := r.validated()
		if err != nil {
			return p, err
		}
		if err := checkName(r.Name); err != nil {
			return p, err
		}
		if slices.ContainsFunc(rules, func(other Rule) bool { return other.Name == r.Name }) {
			return p, invalidf("two rules are named %q", r.Name)
		}
		rules = append(rules, r)
	}
	p.Rules = rules
	return p, nil
}

// ValidateTake returns an error wrapping [ErrInvalid] if [Ledger.Take] or [Ledger.Peek]
// must refuse these arguments under p, which has been validated.
func (p Policy) ValidateTake(keys []string, cost int, out []Decision) error {
	if len(out) != len(keys) {
		return invalidf("room for %d decisions on %d keys", len(out), len(keys))
	}
	return cmp.Or(p.checkOneKey(keys), boundsOf(p.Rules).check(keys, cost))
}

// ValidateRefund is ValidateTake for [Ledger.Refund].
func (p Policy) ValidateRefund(keys []string, cost int) error {
	return cmp.Or(p.checkOneKey(keys), boundsOf(p.Rules).checkRefund(keys, cost))
}

func (p Policy) checkOneKey(keys []string) error {
	if p.OneKey && slices.ContainsFunc(keys, func(key string) bool { return key != keys[0] }) {
		return invalidf("different keys under a policy of one key")
	}
	return nil
}

// bounds is what a policy allows a request to be.
type bounds struct {
	rules   int // how many keys it has
	maxCost int
}

func boundsOf(rules []Rule) bounds {
	b := bounds{len(rules), MaxCount}
	for _, r := range rules {
		b.maxCost = min(b.maxCost, r.Limit.Burst)
	}
	return b
}

func (b bounds) check(keys []string, cost int) error {
	if len(keys) != b.rules {
		return invalidf("%d keys for %d rules", len(keys), b.rules)
	}
	for _, key := range keys {
		if err := checkKey(key); err != nil {
			return err
		}
	}
	return checkCost(cost, b.maxCost)
}

// checkRefund allows more than the least Burst, since a larger limit may have been charged.
func (b bounds) checkRefund(keys []string, cost int) error {
	return cmp.Or(b.check(keys, 0), checkRefund(cost))
}

func checkRefund(cost int) error {
	if cost < 0 || cost > MaxCount {
		return invalidf("refund %d is outside 0 to %d", cost, MaxCount)
	}
	return nil
}

func checkKey(key string) error {
	if len(key) > MaxKeyBytes {
		return invalidf("key of %d bytes is over %d", len(key), MaxKeyBytes)
	}
	return nil
}

func checkCost(cost, most int) error {
	if cost < 0 || cost > most {
		return invalidf("cost %d is outside 0 to %d, the most that can ever be admitted at once", cost, most)
	}
	return nil
}

func checkRuleCount(n int) error {
	if n < 1 || n > MaxRules {
		return invalidf("%d rules are outside 1 to %d", n, MaxRules)
	}
	return nil
}
