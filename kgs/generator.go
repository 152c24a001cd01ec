package kgs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// The number of keys fetched at a time.
const (
	DefaultBundleSize = 1000
	MaxBundleSize     = 1_000_000
)

// Source makes bundles of keys. [Ranges] and [Pool] are sources.
type Source interface {
	// Bundle returns 1 to n keys that no call, in any process, has returned or
	// will return. The caller owns the slice. [ErrExhausted] means none is left.
	Bundle(ctx context.Context, n int) ([]string, error)
}

// Options configures [New].
type Options struct {
	// BundleSize is how many keys are fetched at a time; the default is
	// [DefaultBundleSize]. A restart wastes up to one and a half bundles.
	BundleSize int
	// Reject reports whether a key must be skipped, for example because it spells a
	// rude word. It only removes keys, so it may differ between processes and runs. It
	// must be safe for concurrent use. After [MaxRejected] keys in a row, the call that
	// needs one fails with [ErrExhausted]. Nil rejects nothing.
	Reject func(key string) bool
	// Timeout bounds one fetch. The default is 10 seconds.
	Timeout time.Duration
	// Logger is told of failed fetches. Nil logs nothing.
	Logger *slog.Logger
}

// Stats counts a [Generator]'s work.
type Stats struct {
	Issued   int64 // keys given out
	Ready    int64 // keys in memory
	Rejected int64 // keys skipped because of Options.Reject
	Bundles  int64 // fetches that succeeded
	Failures int64 // fetches that failed
}

// Generator serves keys from a bundle in memory, and fetches the next bundle
// when half is gone. Run one in each process; they share only the store.
type Generator struct {
	source  Source
	size    int
	reject  func(key string) bool
	timeout time.Duration
	logger  *slog.Logger

	current atomic.Pointer[bundle] // replaced under mu

	mu      sync.Mutex
	spare   []string // the next bundle, or nil
	calls   singleflight.Group
	fetched int64 // keys ever received
	stats   Stats
}

type bundle struct {
	keys  []string
	taken atomic.Int64 // runs past len(keys) when callers find it empty
}

func (b *bundle) left() int64 { return max(0, int64(len(b.keys))-b.taken.Load()) }

// New returns a generator over source. The first [Generator.Next] fetches the
// first bundle, so call it at start to learn early of a wrong secret.
func New(source Source, opts *Options) (*Generator, error) {
	opts = cmp.Or(opts, &Options{})
	if source == nil {
		return nil, fmt.Errorf("%w: nil source", ErrInvalid)
	}
	g := &Generator{
		source:  source,
		size:    cmp.Or(opts.BundleSize, DefaultBundleSize),
		reject:  opts.Reject,
		timeout: cmp.Or(opts.Timeout, defaultTimeout),
		logger:  cmp.Or(opts.Logger, discard),
	}
	if err := errors.Join(
		checkRange("bundle size", g.size, 1, MaxBundleSize),
		checkRange("timeout", g.timeout, 1, MaxTimeout),
	); err != nil {
		return nil, err
	}
	g.current.Store(&bundle{})
	return g, nil
}

// Next returns a key that has never been given out. With no key in memory it
// waits for the source, until ctx ends or the fetch fails; the next call tries again.
func (g *Generator) Next(ctx context.Context) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	for {
		b := g.current.Load()
		i := b.taken.Add(1) - 1
		size := int64(len(b.keys))
		if i < size {
			if i == size/2 {
				g.prefetch(ctx)
			}
			return b.keys[i], nil
		}
		fetch := g.replace(ctx, b)
		if fetch == nil {
			continue
		}
		if err := await(ctx, fetch); err != nil {
			return "", err
		}
	}
}

// replace puts the spare bundle in place of an empty one. If there is no spare yet, it
// returns the fetch to wait for.
func (g *Generator) replace(ctx context.Context, empty *bundle) result {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.current.Load() != empty { // another caller has replaced it
		return nil
	}
	if g.spare == nil {
		return startCall(ctx, &g.calls, g.timeout, g.fetchSpare)
	}
	g.current.Store(&bundle{keys: g.spare})
	g.spare = nil
	return nil
}

// prefetch makes sure that a spare bundle is here or on its way.
func (g *Generator) prefetch(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.spare == nil {
		startCall(ctx, &g.calls, g.timeout, g.fetchSpare)
	}
}

func (g *Generator) fetchSpare(ctx context.Context) error {
	keys, rejected, err := g.fetchAccepted(ctx)
	if err != nil {
		g.logger.WarnContext(ctx, "kgs: cannot fetch a bundle", "error", err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.calls.Forget(storeCall) // whoever takes mu next must not join this finished call
	g.stats.Rejected += int64(rejected)
	if err != nil {
		g.stats.Failures++
		return fmt.Errorf("kgs: fetch a bundle: %w", err)
	}
	g.spare = keys
	g.fetched += int64(len(keys))
	g.stats.Bundles++
	return nil
}

// Stats returns the counts so far.
func (g *Generator) Stats() Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	stats := g.stats
	stats.Ready = g.current.Load().left() + int64(len(g.spare))
	stats.Issued = g.fetched - stats.Ready
	return stats
}
