package ratelimit

import (
	"fmt"
	"slices"
)

// With returns a Limiter that judges the same keys by another limit, in place of the
// one given to [New]. It is cheap enough to call for each request, and l is unchanged.
//
// What a key has spent stays spent: after 1,000 of 1,000, a limit of 500 has nothing
// left and a limit of 1,500 has 500. Spent units come back as the limit that last
// charged the key promised, until a request fits the new limit. From that request on,
// they come back at the new rate. A window keeps its times if Per is the same, and
// otherwise counts the units as spent at that request.
//
// A key has one budget for each rule, so two limits that must both hold, such as a rate
// and a quota, need two rules: see [Options.Also].
func (l *Limiter) With(limit Limit) (*Limiter, error) {
	rule := l.group.rules[0]
	rule.Limit = limit
	return l.WithRules(rule)
}

// WithRules is [Limiter.With] for any of the limiter's rules. Each replaces the rule of
// the same Name, whose Algorithm it must have.
func (l *Limiter) WithRules(rules ...Rule) (*Limiter, error) {
	g, err := l.group.WithRules(rules...)
	if err != nil {
		return nil, err
	}
	return newLimiter(g), nil
}

// WithRules is [Limiter.WithRules] for a Group.
func (g *Group) WithRules(rules ...Rule) (*Group, error) {
	all, err := replaceRules(g.rules, rules)
	if err != nil {
		return nil, err
	}
	derived := &Group{shared: g.shared, rules: all, bounds: boundsOf(all)}
	if g.memory != nil {
		derived.memory = g.memory.with(all)
	}
	if g.remote != nil {
		derived.remote, err = g.remote.With(all)
		if err != nil {
			return nil, fmt.Errorf("ratelimit: change limits: %w", err)
		}
	}
	return derived, nil
}

// With returns a copy of p, which has been validated, in which each of rules replaces
// the one of the same Name and Algorithm. A [Ledger] calls it in its own With.
func (p Policy) With(rules []Rule) (Policy, error) {
	var err error
	p.Rules, err = replaceRules(p.Rules, rules)
	return p, err
}

func replaceRules(current, changes []Rule) ([]Rule, error) {
	if len(changes) > len(current) {
		return nil, invalidf("%d rules to replace %d", len(changes), len(current))
	}
	all := slices.Clone(current)
	var replaced [MaxRules]bool
	for _, change := range changes {
		i := slices.IndexFunc(all, func(r Rule) bool { return r.Name == change.Name })
		switch {
		case i < 0:
			return nil, invalidf("no rule is named %.80q", change.Name)
		case replaced[i]:
			return nil, invalidf("two rules are named %q", change.Name)
		case change.Algorithm != all[i].Algorithm:
			return nil, invalidf("rule %q is a %v, not a %v", change.Name, all[i].Algorithm, change.Algorithm)
		}
		if change.Zone == nil {
			change.Zone = all[i].Zone
		}
		valid, err := change.validated()
		if err != nil {
			return nil, err
		}
		all[i] = valid
		replaced[i] = true
	}
	return all, nil
}
