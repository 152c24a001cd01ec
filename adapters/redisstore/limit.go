package redisstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/ratelimit"
)

const (
	// DefaultLimitsRoundTrips is the default of [LimitsOptions.RoundTrips].
	DefaultLimitsRoundTrips = 2
	// MaxLimitsRoundTrips is the most that it can be.
	MaxLimitsRoundTrips = 1024
)

//go:embed limit.lua
var limitSource string

// LimitsOptions configure [Limits]. Zero fields mean the defaults.
type LimitsOptions struct {
	// RoundTrips is how many round trips one limiter may have under way to one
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
	source     string
}

var _ ratelimit.Store = (*Limits)(nil)

// Limits returns the store to set as [ratelimit.Options.Store].
func (s *Store) Limits(opts *LimitsOptions) (*Limits, error) {
	trips := cmp.Or(cmp.Or(opts, &LimitsOptions{}).RoundTrips, DefaultLimitsRoundTrips)
	if trips < 0 || trips > MaxLimitsRoundTrips {
		return nil, fmt.Errorf("%w: RoundTrips %d is outside 0 to %d", ErrInvalid, trips, MaxLimitsRoundTrips)
	}
	return &Limits{s, trips, limitSource}, nil
}

// Open implements [ratelimit.Store]. It accepts every rule whose Per is in whole
// milliseconds. Of the rest, it may refuse a bucket with a Count in the trillions
// and a sliding window of over three days.
func (l *Limits) Open(p ratelimit.Policy) (ratelimit.Ledger, error) {
	p, err := p.Validated()
	if err != nil {
		return nil, err
	}
	ledger := &limitLedger{
		Limits: l, policy: p, sha: redis.NewScript(l.source).Hash(), lanes: map[string]*limitLane{},
	}
	id := limitFingerprint(p)
	for i, rule := range p.Rules {
		r, constants, err := newLimitRule(rule)
		if err != nil {
			return nil, err
		}
		ledger.rules = append(ledger.rules, r)
		ledger.constants = append(ledger.constants, constants...)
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

type limitLedger struct {
	*Limits
	policy    ratelimit.Policy
	rules     []limitRule
	ids       []string // for each rule, the policy's fingerprint and the rule's number
	constants []byte   // the script's first argument
	sha       string

	mu     sync.Mutex
	lanes  map[string]*limitLane // those with a batch, by node
	mapped atomic.Bool           // the client has answered, so it knows the cluster's slots
}

// A limitTake is one call of Take. It shares no memory with its caller.
type limitTake struct {
	tag  string // equal for takes whose keys share a slot
	keys []string
	cost int

	abandoned bool // guarded by the ledger's lock
	reply     string
	err       error
}

func (l *limitLedger) Take(ctx context.Context, keys []string, cost int, out []ratelimit.Decision) error {
	if err := cmp.Or(l.policy.ValidateTake(keys, cost, out), ctx.Err()); err != nil {
		return err
	}
	t := &limitTake{keys: make([]string, len(keys)), cost: cost}
	for i, key := range keys {
		if l.policy.OneKey {
			t.tag, t.keys[i] = key, l.store.key("limit", key, l.ids[i])
		} else {
			t.keys[i] = l.store.key("limits", l.policy.Name, l.ids[i], key)
		}
	}
	if err := l.shareUntilSlotMoves(ctx, t); err != nil {
		return err
	}
	for i := range out {
		out[i] = l.rules[i].decision(t.reply[i*limitReplySize:], cost)
	}
	return nil
}

// shareUntilSlotMoves retries a take alone, so that a moving slot delays no other.
func (l *limitLedger) shareUntilSlotMoves(ctx context.Context, t *limitTake) error {
	if err := l.share(ctx, t); !isResharding(err) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, l.store.timeout)
	defer cancel()
	return retryResharding(ctx, func() error { return l.share(ctx, t) })
}
