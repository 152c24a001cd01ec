package redisstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"strconv"
	"sync/atomic"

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
	limitSource string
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
// share their budgets. It decides exactly as a [ratelimit.Meter] does.
//
// A charge is never sent twice. If its reply is lost, the call fails and the
// limiter's [ratelimit.Outage] decides. A Redis that loses its data, to a crash,
// a failover or eviction, gives those keys their budgets back.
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
	ledger := &limitLedger{store: l.store, policy: p}
	ledger.batcher = batch.Batcher[*limitTake]{
		Send: ledger.sendBatch, MaxSize: limitBatchSize, MaxInFlight: l.roundTrips, Timeout: l.store.timeout,
	}
	id := limitFingerprint(p)
	for i, rule := range p.Rules {
		r, err := newLimitRule(rule)
		if err != nil {
			return nil, err
		}
		constants := r.constants()
		ledger.rules = append(ledger.rules, r)
		ledger.constants = appendDoubles(ledger.constants, uint64(rule.Algorithm))
		ledger.constants = appendDoubles(ledger.constants, constants[:]...)
		ledger.ids = append(ledger.ids, id+strconv.Itoa(i))
	}
	return ledger, nil
}

// limitFingerprint names a policy in its keys. What it hashes is part of the layout.
func limitFingerprint(p ratelimit.Policy) string {
	text := fmt.Appendf(nil, "%s %t", p.Name, p.OneKey)
	for _, r := range p.Rules {
		text = fmt.Appendf(text, " %s %d %d %d %d", r.Name, r.Algorithm, r.Limit.Count, r.Limit.Per, r.Limit.Burst)
	}
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// A limitLedger holds the budgets of one policy.
type limitLedger struct {
	store     *Store
	policy    ratelimit.Policy
	rules     []limitRule
	ids       []string // for each rule, the policy's fingerprint and the rule's number
	constants []byte   // the script's first argument

	batcher    batch.Batcher[*limitTake]
	slotsKnown atomic.Bool // the client has had a reply, so it knows the cluster's slots
}

func (l *limitLedger) Take(ctx context.Context, keys []string, cost int, out []ratelimit.Decision) error {
	if err := cmp.Or(l.policy.ValidateTake(keys, cost, out), ctx.Err()); err != nil {
		return err
	}
	t := &limitTake{keys: make([]string, len(keys)), cost: cost}
	for i, key := range keys {
		if l.policy.OneKey {
			t.slotTag = key
			t.keys[i] = l.store.key("limit", key, l.ids[i])
		} else {
			t.keys[i] = l.store.key("limits", l.policy.Name, l.ids[i], key)
		}
	}
	if err := l.send(ctx, t); err != nil {
		return err
	}
	for i := range out {
		out[i] = l.rules[i].decision(parseLimitReply(t.reply[i*limitReplySize:]), cost)
	}
	return nil
}
