package ratelimit

import (
	"cmp"
	"context"
	"time"
)

// A memoryLedger judges requests by one policy. Other ledgers may share its tables.
type memoryLedger struct {
	epoch      time.Time
	policy     Policy
	tables     []*table     // one for each rule
	algorithms []*algorithm // one for each rule
	// lockOrder lists the rules by the numbers of their tables. Every ledger locks in
	// that order, so none can deadlock.
	lockOrder []int
}

// now reads only the monotonic clock, where time.Now would read the wall clock too.
func (l *memoryLedger) now() int64 { return int64(time.Since(l.epoch)) }

func (l *memoryLedger) With(rules []Rule) (Ledger, error) {
	p, err := l.policy.With(rules)
	if err != nil {
		return nil, err
	}
	return l.with(p.Rules), nil
}

// with takes a valid rule for each table.
func (l *memoryLedger) with(rules []Rule) *memoryLedger {
	derived := *l
	derived.policy.Rules = rules
	derived.algorithms = make([]*algorithm, len(rules))
	for i, t := range l.tables {
		derived.algorithms[i] = t.algorithm
		if rules[i] != t.rule {
			derived.algorithms[i] = newAlgorithm(rules[i])
		}
	}
	return &derived
}

func (l *memoryLedger) Take(ctx context.Context, keys []string, cost int, out []Decision) error {
	if err := cmp.Or(l.policy.ValidateTake(keys, cost, out), ctx.Err()); err != nil {
		return err
	}
	return l.take(keys, cost, out, true)
}

func (l *memoryLedger) Peek(ctx context.Context, keys []string, cost int, out []Decision) error {
	if err := cmp.Or(l.policy.ValidateTake(keys, cost, out), ctx.Err()); err != nil {
		return err
	}
	return l.take(keys, cost, out, false)
}

func (l *memoryLedger) Refund(ctx context.Context, keys []string, cost int) error {
	if err := cmp.Or(l.policy.ValidateRefund(keys, cost), ctx.Err()); err != nil {
		return err
	}
	l.refund(keys, cost)
	return nil
}

// A place is where one rule keeps a request's key.
type place struct {
	shard *shard
	hash  uint32
	slot  int   // -1 while the key is not in the shard
	now   int64 // by the clock of the rule's table
}

// readClocks sets the time of each place, and lets its table sweep.
func (l *memoryLedger) readClocks(places []place) {
	now := l.now()
	for i, t := range l.tables {
		places[i].now = now
		if t.rule.Algorithm.followsCalendar() {
			places[i].now = time.Now().UnixNano()
		}
		if places[i].now >= t.nextSweep.Load() {
			t.sweepIfDue(places[i].now)
		}
	}
}

// lock locks each rule's shard, and looks for the rule's key in it.
func (l *memoryLedger) lock(keys []string, places []place) {
	for _, i := range l.lockOrder {
		p := &places[i]
		n, hash := l.tables[i].locate(keys[i])
		p.shard, p.hash = l.tables[i].lock(n), hash
		p.now = p.shard.advance(p.now)
		p.slot = p.shard.find(p.hash, keys[i])
	}
}

func unlock(places []place) {
	for i := range places {
		places[i].shard.mu.Unlock()
	}
}

func (l *memoryLedger) take(keys []string, cost int, out []Decision, charge bool) error {
	var buf [MaxRules]place
	places := buf[:len(l.tables)]
	l.readClocks(places)
	for {
		full := l.takeIfRoom(keys, places, int64(cost), out, charge)
		if full < 0 {
			return nil
		}
		if !l.tables[full].makeRoom(places[full].now) {
			return ErrFull
		}
	}
}

// takeIfRoom asks every rule, and only then charges them. If a table has no room for a
// new key, it charges nothing and returns that table's index, and otherwise -1.
func (l *memoryLedger) takeIfRoom(keys []string, places []place, cost int64, out []Decision, charge bool) (full int) {
	l.lock(keys, places)
	defer unlock(places)

	fits, allKnown := true, true
	for i, t := range l.tables {
		p := &places[i]
		if p.slot < 0 {
			allKnown = false
			out[i] = Decision{Allowed: true, Remaining: int(l.algorithms[i].burst)}
			continue
		}
		out[i] = t.take(l.algorithms[i], p.shard, p.slot, cost, false)
		fits = fits && out[i].Allowed
	}
	if !fits || cost == 0 {
		return -1
	}

	if !allKnown {
		if full := l.addKeys(keys, places, charge); full >= 0 {
			return full
		}
	}
	if !charge {
		return -1
	}
	for i, t := range l.tables {
		out[i] = t.take(l.algorithms[i], places[i].shard, places[i].slot, cost, true)
	}
	return -1
}

// addKeys inserts the missing keys, or if insert is not set only looks for room for them.
// It returns what takeIfRoom does.
func (l *memoryLedger) addKeys(keys []string, places []place, insert bool) (full int) {
	// Look for room in every table before inserting into any, so that a flood at one
	// rule does not fill the others.
	for i, t := range l.tables {
		if places[i].slot < 0 && t.keys.Load() >= t.maxKeys {
			return i
		}
	}
	for i, t := range l.tables {
		p := &places[i]
		if p.slot >= 0 || !insert {
			continue
		}
		p.slot = t.insert(p.shard, p.hash, keys[i])
		if p.slot < 0 {
			return i
		}
	}
	return -1
}

func (l *memoryLedger) refund(keys []string, cost int) {
	var buf [MaxRules]place
	places := buf[:len(l.tables)]
	l.readClocks(places)
	l.lock(keys, places)
	defer unlock(places)
	for i, t := range l.tables {
		if p := places[i]; p.slot >= 0 {
			t.refund(p.shard, p.slot, int64(cost))
		}
	}
}
