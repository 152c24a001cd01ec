package kgs

import (
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

const (
	// MaxPoolTarget is the most free keys that a pool may be asked to keep.
	MaxPoolTarget = 1_000_000_000
	// MaxPoolInterval is the longest time between top-ups.
	MaxPoolInterval = 24 * time.Hour

	addBatch = 5000 // keys in one call of PoolStore.Add
)

// PoolOptions configures [NewPool].
type PoolOptions struct {
	// Width is the length of a key. The default is [DefaultWidth].
	Width int
	// Alphabet holds the characters of a key. The default is [Base62]. It cannot change
	// once a store is in use: with any other, calls fail with [ErrConflict].
	Alphabet Alphabet
	// Target is the number of free keys that a top-up reaches. The default is 100,000.
	Target int
	// Interval is the time between the top-ups of [Pool.Run]. The default is 10 seconds.
	Interval time.Duration
	// Logger is told of top-ups that fail in [Pool.Run]. Nil logs nothing.
	Logger *slog.Logger
}

// PoolStats counts a [Pool]'s work in this process.
type PoolStats struct {
	Added    int64 // new keys stored
	Claimed  int64 // keys taken in bundles
	Failures int64 // top-ups that failed in Run
}

// Pool is the [Source] of random keys that are made in advance and kept in a store.
type Pool struct {
	store    PoolStore
	format   *format
	target   int
	interval time.Duration
	logger   *slog.Logger

	alphabetRecorded         atomic.Bool
	added, claimed, failures atomic.Int64
}

// NewPool returns a pool over store. [Pool.Run] keeps it full; without that,
// a bundle that finds it empty makes its own keys.
func NewPool(store PoolStore, opts *PoolOptions) (*Pool, error) {
	opts = cmp.Or(opts, &PoolOptions{})
	if store == nil {
		return nil, fmt.Errorf("%w: nil pool store", ErrInvalid)
	}
	format, err := newFormat(opts.Alphabet, opts.Width)
	if err != nil {
		return nil, err
	}
	p := &Pool{
		store:    store,
		format:   format,
		target:   cmp.Or(opts.Target, 100_000),
		interval: cmp.Or(opts.Interval, 10*time.Second),
		logger:   cmp.Or(opts.Logger, discard),
	}
	if err := errors.Join(
		checkRange("target", p.target, 1, MaxPoolTarget),
		checkRange("interval", p.interval, time.Millisecond, MaxPoolInterval),
	); err != nil {
		return nil, err
	}
	return p, nil
}

// Bundle implements [Source].
func (p *Pool) Bundle(ctx context.Context, n int) ([]string, error) {
	if err := checkRange("bundle size", n, 1, MaxBundleSize); err != nil {
		return nil, err
	}
	if err := p.recordAlphabet(ctx); err != nil {
		return nil, err
	}
	for range MaxAttempts {
		keys, err := p.store.Claim(ctx, n)
		if err != nil {
			return nil, err
		}
		if len(keys) > 0 {
			p.claimed.Add(int64(len(keys)))
			return keys, nil
		}
		if err := p.add(ctx, min(n, addBatch)); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%w: others claimed the new keys %d times", ErrExhausted, MaxAttempts)
}

// TopUp adds keys until the target is free. Processes that top up at the same
// moment overshoot it, which does no harm.
func (p *Pool) TopUp(ctx context.Context) error {
	if err := p.topUp(ctx); err != nil {
		return fmt.Errorf("kgs: top up the pool: %w", err)
	}
	return nil
}

func (p *Pool) topUp(ctx context.Context) error {
	if err := p.recordAlphabet(ctx); err != nil {
		return err
	}
	free, err := p.store.Free(ctx)
	if err != nil {
		return err
	}
	return p.add(ctx, p.target-free)
}

// Run tops the pool up now and after each interval. It outlasts store errors,
// and returns nil when ctx ends.
func (p *Pool) Run(ctx context.Context) error {
	failed := func(err error) {
		p.failures.Add(1)
		p.logger.WarnContext(ctx, "kgs: cannot top up the pool", "error", err)
	}
	if err := p.TopUp(ctx); err != nil && ctx.Err() == nil {
		failed(err)
	}
	background.Loop{Work: p.TopUp, Interval: p.interval, Failed: failed}.Run(ctx)
	return nil
}

// Stats returns the counts so far.
func (p *Pool) Stats() PoolStats {
	return PoolStats{Added: p.added.Load(), Claimed: p.claimed.Load(), Failures: p.failures.Load()}
}

// recordAlphabet makes sure, before the pool first uses the store, that the keys there
// are in its alphabet.
func (p *Pool) recordAlphabet(ctx context.Context) error {
	if p.alphabetRecorded.Load() {
		return nil
	}
	if err := p.store.RecordAlphabet(ctx, p.format.alphabet); err != nil {
		return err
	}
	p.alphabetRecorded.Store(true)
	return nil
}

// add stores n new keys, drawing again for those that the store already knows.
func (p *Pool) add(ctx context.Context, n int) error {
	misses := 0 // batches in a row that had no new key
	for n > 0 {
		added, err := p.store.Add(ctx, randomKeys(min(n, addBatch), p.format))
		if err != nil {
			return err
		}
		p.added.Add(int64(added))
		n -= added
		if added > 0 {
			misses = 0
			continue
		}
		misses++
		if misses == MaxAttempts {
			return fmt.Errorf("%w: random keys of %d characters are all known", ErrExhausted, p.format.width)
		}
	}
	return nil
}

// randomKeys draws from a cryptographic generator. A random byte modulo 62 would
// favour eight symbols; Uint64N rejects and redraws, so all keys are as likely.
func randomKeys(n int, format *format) []string {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // never fails
	random := rand.New(rand.NewChaCha8(seed))
	numbers := make([]uint64, n)
	for i := range numbers {
		numbers[i] = random.Uint64N(format.count)
	}
	return format.encodeAll(numbers)
}
