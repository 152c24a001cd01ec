package sqlstore

import (
	"context"
	"encoding/base64"
	"fmt"
	"hash/maphash"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/batch"
	"github.com/gathuni/gathuni/ratelimit"
)

const (
	// limitBatchSize is the most calls that share a transaction.
	limitBatchSize = 128
	// postgresLimitQueues is how many transactions one Limits runs at once on Postgres.
	postgresLimitQueues = 4
)

// Limits is a [ratelimit.Store] on the database's clock, for budgets that many processes
// share and that outlast a restart. Concurrent calls share a transaction, and rows whose
// budgets are back are deleted along the way.
//
// A charge or refund is never made twice. If the reply to its commit is lost, the call
// fails, and for a charge the limiter's [ratelimit.Outage] decides.
type Limits struct {
	s       *Store
	batcher batch.Batcher[*limitCall]
	queues  uint64
	seed    maphash.Seed

	newRows  atomic.Int64 // since the last prune
	prunedAt atomic.Int64 // in microseconds, by the database's clock
}

var _ ratelimit.Store = (*Limits)(nil)

// Limits returns the store to set as [ratelimit.Options.Store]. Give all limiters the
// same one, so that they share transactions.
func (s *Store) Limits(ctx context.Context) (*Limits, error) {
	if err := s.migrate(ctx, "limits"); err != nil {
		return nil, err
	}
	l := &Limits{s: s, queues: 1, seed: maphash.MakeSeed()}
	if s.dialect == Postgres {
		l.queues = postgresLimitQueues
	}
	// A batch ends sooner than this, when the last of its callers stops waiting.
	const timeout = time.Minute
	l.batcher = batch.Batcher[*limitCall]{Send: l.runBatch, MaxSize: limitBatchSize, MaxInFlight: 1, Timeout: timeout}
	return l, nil
}

// Open implements [ratelimit.Store]. It accepts every valid policy.
func (l *Limits) Open(p ratelimit.Policy) (ratelimit.Ledger, error) {
	p, err := p.Validated()
	if err != nil {
		return nil, err
	}
	return &limitLedger{l, p}, nil
}

// A limitLedger judges requests by one policy.
type limitLedger struct {
	limits *Limits
	policy ratelimit.Policy
}

func (l *limitLedger) With(rules []ratelimit.Rule) (ratelimit.Ledger, error) {
	p, err := l.policy.With(rules)
	if err != nil {
		return nil, err
	}
	return &limitLedger{l.limits, p}, nil
}

func (l *limitLedger) Take(ctx context.Context, keys []string, cost int, out []ratelimit.Decision) error {
	if err := l.policy.ValidateTake(keys, cost, out); err != nil {
		return err
	}
	return l.send(ctx, limitTake, keys, cost, out)
}

func (l *limitLedger) Peek(ctx context.Context, keys []string, cost int, out []ratelimit.Decision) error {
	if err := l.policy.ValidateTake(keys, cost, out); err != nil {
		return err
	}
	return l.send(ctx, limitPeek, keys, cost, out)
}

func (l *limitLedger) Refund(ctx context.Context, keys []string, cost int) error {
	if err := l.policy.ValidateRefund(keys, cost); err != nil {
		return err
	}
	return l.send(ctx, limitRefund, keys, cost, nil)
}

func (l *limitLedger) send(ctx context.Context, op limitOp, keys []string, cost int, out []ratelimit.Decision) error {
	c := &limitCall{op: op, rules: l.policy.Rules, cost: cost, out: make([]ratelimit.Decision, len(keys))}
	for i, key := range keys {
		c.ids = append(c.ids, l.rowID(l.policy.Rules[i], key))
	}
	// Calls for one key join one queue, so they share a transaction and do not wait for
	// each other's locks. Any two calls of a Group may have a key in common.
	spread := l.policy.Name
	if l.policy.OneKey {
		spread = keys[0]
	}
	queue := strconv.FormatUint(maphash.String(l.limits.seed, spread)%l.limits.queues, 10)
	if err := l.limits.batcher.Do(ctx, queue, c); err != nil {
		return wrap("apply limit", err)
	}
	copy(out, c.out)
	return wrap("apply limit", c.err)
}

// rowID names a budget, as in "api/one/month/4/amFtYWw". A key is any bytes, so it is
// in base64. This is part of the stored format.
func (l *limitLedger) rowID(rule ratelimit.Rule, key string) string {
	keys := "many"
	if l.policy.OneKey {
		keys = "one"
	}
	encoded := base64.RawURLEncoding.EncodeToString([]byte(key))
	return fmt.Sprintf("%s/%s/%s/%d/%s", l.policy.Name, keys, rule.Name, rule.Algorithm, encoded)
}
