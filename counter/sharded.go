package counter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// Options configures a [Sharded].
type Options struct {
	// Store holds the live shards. The default is a new [MemoryStore]; pass your own
	// to set its shards or its bound. Counters that share a Store see each other's
	// adds at once, and must share the Sink too. Those that share only the Sink see
	// them after a flush.
	Store Store
	// Interval is the time between flushes. The default is [DefaultInterval].
	Interval time.Duration
	// Logger receives the errors that Run survives. Nil logs nothing.
	Logger *slog.Logger
}

// Sharded is a counter for each key. Adds are spread over live shards and flushed
// to a [Sink], which therefore takes few writes for a key however busy it is.
type Sharded struct {
	store  Store
	memory *MemoryStore // the store, if it is one
	sink   Sink
	job    *job

	// The last key merged of each unfinished epoch, so that a large one gets through
	// a sink that fails often. Only the job uses it.
	merged map[Epoch]string
}

// New returns a counter that flushes to sink while [Sharded.Run] runs.
func New(sink Sink, opts *Options) (*Sharded, error) {
	if sink == nil {
		return nil, fmt.Errorf("%w: the sink is nil", ErrInvalid)
	}
	o := cmp.Or(opts, &Options{})
	store := o.Store
	if store == nil {
		store, _ = NewMemoryStore(nil) // the defaults are valid
	}
	c := &Sharded{store: store, sink: sink, merged: map[Epoch]string{}}
	c.memory, _ = store.(*MemoryStore)
	var err error
	c.job, err = newJob("flush", c.flush, cmp.Or(o.Interval, DefaultInterval), o.Logger)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Add adds delta to key. It may be up to [MaxDelta] either side of zero, and so a count
// can be negative. After [ErrInvalid] or [ErrFull] nothing was added. After another
// error from a shared store the add may have been counted, so repeating it may count
// it twice.
func (c *Sharded) Add(ctx context.Context, key string, delta int64) error {
	// The fast path, for a key that is already in memory and so has been checked.
	// A subtraction goes the longer way, which takes no lock for such a key either.
	if c.memory != nil && delta > 0 && delta <= MaxDelta && ctx.Err() == nil {
		if live := c.memory.find(hashKey(key), key); live != nil && addToSum(&live.added, delta, c.memory.shards) {
			return nil
		}
	}
	if err := cmp.Or(checkText("key", key), checkDelta(delta)); err != nil || delta == 0 {
		return err
	}
	err := c.store.Add(ctx, key, delta)
	if errors.Is(err, ErrFull) {
		c.job.refused.Add(1)
		return err
	}
	if err != nil {
		return fmt.Errorf("counter: add: %w", err)
	}
	return nil
}

// Count returns the count of key, flushed or not. An unknown key counts zero.
func (c *Sharded) Count(ctx context.Context, key string) (int64, error) {
	return singleCount(c.Counts(ctx, []string{key}))
}

// Counts returns the count of each key, in order.
func (c *Sharded) Counts(ctx context.Context, keys []string) ([]int64, error) {
	if err := ValidateKeys(keys...); err != nil || len(keys) == 0 {
		return nil, err
	}
	// Counts move from the store to the sink, so reading in that order misses none.
	// The epochs then show which ones were seen in both.
	live, err := c.store.Read(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("counter: read shards: %w", err)
	}
	sources := make([]string, len(live))
	for i, t := range live {
		sources[i] = t.Epoch.Source
	}
	slices.Sort(sources)
	totals, tallies, err := c.sink.Read(ctx, keys, slices.Compact(sources))
	if err != nil {
		return nil, fmt.Errorf("counter: read sink: %w", err)
	}
	latest := make(map[string]Tally, len(tallies))
	for _, t := range tallies {
		latest[t.Epoch.Source] = t
	}
	for _, t := range live {
		inSink := latest[t.Epoch.Source]
		if t.Epoch.Seq < inSink.Epoch.Seq {
			continue // the totals include the whole epoch
		}
		var merged Tally // the part of the epoch that they include
		if t.Epoch.Seq == inSink.Epoch.Seq {
			merged = inSink
		}
		for i, key := range keys {
			totals[i] = saturatingAdd(totals[i], t.gain(key, merged))
		}
	}
	return totals, nil
}

// Flush moves to the sink every add that returned before the call. After an error
// the rest stays in the store for the next flush.
func (c *Sharded) Flush(ctx context.Context) error { return c.job.runOnce(ctx) }

// Run flushes at each interval until ctx ends, and then drains. Any number of
// processes may run it on one Store. If the drain still fails after [DrainTimeout],
// its error says what is left. The counts are then in the store, where Flush finds them.
func (c *Sharded) Run(ctx context.Context) error {
	c.job.repeat(ctx)
	err := background.Drain(ctx, DrainTimeout, func(ctx context.Context) error {
		if err := c.Flush(ctx); err != nil {
			return err
		}
		return c.Flush(ctx) // an empty epoch lets the sink forget the last one
	})
	switch {
	case err == nil:
		return nil
	case c.memory == nil:
		return c.job.stopped(ctx, "unflushed counts in the shared store", err)
	}
	return c.job.stopped(ctx, fmt.Sprintf("unflushed counts in memory that sum to %d", c.memory.unflushed()), err)
}

// Stats returns a snapshot of the counter's work.
func (c *Sharded) Stats() Stats { return c.job.stats() }
