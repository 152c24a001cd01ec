package ratelimit

import (
	"encoding/json"
	"fmt"
	"time"
)

// Record is what one key has spent under one rule. It holds all of a limiter's
// arithmetic, so a [Store] on a database needs only to lock, load and save Records.
// The zero Record has spent nothing. It is not safe for concurrent use.
//
// Times must lie between 1970 and 2150, and one before the Record's last change counts
// as the time of that change. A bad argument is an error wrapping [ErrInvalid].
type Record struct {
	last      *algorithm // of the last charge, or nil
	changedAt int64      // nanoseconds since 1970, like the times in state
	state     state
	history   history
}

// Peek returns the rule's decision as [Ledger.Peek] does.
func (r *Record) Peek(rule Rule, at time.Time, cost int) (Decision, error) {
	// Deciding drops the charges that have returned, and the next time may be earlier.
	scratch := *r
	scratch.history = append(history(nil), r.history...)
	return scratch.take(rule, at, cost, false)
}

// Take returns the rule's decision as [Ledger.Take] does, and charges cost if it fits.
func (r *Record) Take(rule Rule, at time.Time, cost int) (Decision, error) {
	return r.take(rule, at, cost, cost > 0)
}

func (r *Record) take(rule Rule, at time.Time, cost int, charge bool) (Decision, error) {
	rule, err := rule.validated()
	if err != nil {
		return Decision{}, err
	}
	if err := checkCost(cost, rule.Limit.Burst); err != nil {
		return Decision{}, err
	}
	a := newAlgorithm(rule)
	old := r.last
	if old == nil {
		old = a
	}
	if old.kind != a.kind {
		return Decision{}, invalidf("the record is of a %v, not a %v", old.kind, a.kind)
	}
	if err := r.advance(at); err != nil {
		return Decision{}, err
	}
	d := a.takeAfter(old, &r.state, &r.history, r.changedAt, int64(cost), charge)
	if d.Allowed && charge {
		r.last = a
	}
	return d, nil
}

// Refund gives back up to cost units, as [Ledger.Refund] does.
func (r *Record) Refund(at time.Time, cost int) error {
	if err := checkRefund(cost); err != nil {
		return err
	}
	if err := r.advance(at); err != nil {
		return err
	}
	if r.last != nil {
		r.last.refund(&r.state, &r.history, r.changedAt, int64(cost))
	}
	return nil
}

func (r *Record) advance(at time.Time) error {
	now, err := unixNanos(at)
	r.changedAt = max(r.changedAt, now)
	return err
}

// unixNanos refuses a time to which MaxPer could not be added.
func unixNanos(at time.Time) (int64, error) {
	if year := at.UTC().Year(); year < 1970 || year > 2150 {
		return 0, invalidf("time %v is outside the years 1970 to 2150", at)
	}
	return at.UnixNano(), nil
}

// FullAt returns when the whole budget is back. From then on the Record may be deleted.
func (r *Record) FullAt() time.Time { return time.Unix(0, r.state.fullAt) }

// storedRecord is the stored form of a Record. Every later release must read it.
type storedRecord struct {
	Version   int           `json:"v"`
	Algorithm Algorithm     `json:"algorithm"`
	Count     int           `json:"count"`
	Per       time.Duration `json:"per"`
	Burst     int           `json:"burst"`
	ChangedAt int64         `json:"changed"`
	FullAt    int64         `json:"full"`
	N         int64         `json:"n"`
	History   [][2]int64    `json:"history,omitempty"` // when units return, and how many
}

// MarshalText returns the Record as JSON, or as empty text if it was never charged.
func (r *Record) MarshalText() ([]byte, error) {
	if r.last == nil {
		return nil, nil
	}
	stored := storedRecord{
		Version: 1, Algorithm: r.last.kind,
		Count: int(r.last.count), Per: time.Duration(r.last.per), Burst: int(r.last.burst),
		ChangedAt: r.changedAt, FullAt: r.state.fullAt, N: r.state.n,
	}
	for _, e := range r.history {
		stored.History = append(stored.History, [2]int64{e.returnAt, e.units})
	}
	return json.Marshal(stored)
}

// UnmarshalText reads what MarshalText wrote. After an error the Record is unchanged.
func (r *Record) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*r = Record{}
		return nil
	}
	var stored storedRecord
	if err := json.Unmarshal(text, &stored); err != nil {
		return fmt.Errorf("ratelimit: damaged record: %w", err)
	}
	if stored.Version != 1 {
		return fmt.Errorf("ratelimit: record of unknown version %d", stored.Version)
	}
	rule, err := Rule{Limit: Limit{stored.Count, stored.Per, stored.Burst}, Algorithm: stored.Algorithm}.validated()
	if err != nil {
		return fmt.Errorf("ratelimit: damaged record: %s", err.Error()) // not ErrInvalid, which blames the caller
	}
	read := Record{last: newAlgorithm(rule), changedAt: stored.ChangedAt, state: state{stored.FullAt, stored.N}}
	read.last.zone = nil // it is not stored, so the next charge finds the calendar's end again
	for _, e := range stored.History {
		read.history = append(read.history, spent{returnAt: e[0], units: e[1]})
	}
	if !read.consistent() {
		return fmt.Errorf("ratelimit: damaged record %.200q", text)
	}
	*r = read
	return nil
}

// consistent reports whether the state is one that its limit could have written.
func (r *Record) consistent() bool {
	a, s := r.last, r.state
	if min(r.changedAt, s.fullAt, s.n) < 0 || s.n > a.count {
		return false
	}
	switch a.kind {
	case TokenBucket:
		debt := s.fullAt - r.changedAt
		withinBurst := debt < a.burstTime.nanos || debt == a.burstTime.nanos && s.n >= a.burstTime.shortfall
		return s.n < a.count && withinBurst
	case SlidingWindow:
		unlisted := s.n
		for _, e := range r.history {
			if e.units < 1 || e.units > unlisted {
				return false
			}
			unlisted -= e.units
		}
		return unlisted == 0
	default:
		return true
	}
}
