package counter

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// BucketsOptions configures a [Buckets].
type BucketsOptions struct {
	// Remember is how long a batch's ID is kept. A batch that arrives later than that
	// may be refused with [ErrExpired], and is never counted twice. The default is
	// 8 days, a day more than Kafka keeps an event by default. The least is a minute.
	Remember time.Duration
	// Logger receives the errors that Run survives. Nil logs nothing.
	Logger *slog.Logger
}

// Buckets counts by key and minute, as with clicks on links.
type Buckets struct {
	store BucketStore
	job   *job
}

// A Point is one step of a series.
type Point struct {
	Start time.Time `json:"start"`
	Count int64     `json:"count"`
}

// NewBuckets returns the buckets kept in store.
func NewBuckets(store BucketStore, opts *BucketsOptions) (*Buckets, error) {
	if store == nil {
		return nil, fmt.Errorf("%w: the store is nil", ErrInvalid)
	}
	o := cmp.Or(opts, &BucketsOptions{})
	remember := cmp.Or(o.Remember, 8*24*time.Hour)
	if remember < time.Minute {
		return nil, fmt.Errorf("%w: Remember is %v, and must be at least a minute", ErrInvalid, remember)
	}
	prune := func(ctx context.Context) error { return store.Prune(ctx, time.Now().Add(-remember)) }
	j, err := newJob("prune batch IDs", prune, time.Minute, o.Logger)
	if err != nil {
		return nil, err
	}
	return &Buckets{store: store, job: j}, nil
}

// Record adds n to the minute of key that holds at. Each call is a new batch and a
// write to the store. Use a [Recorder] on a busy path, and [Buckets.Apply] for an
// add that may be repeated.
func (b *Buckets) Record(ctx context.Context, key string, at time.Time, n int64) error {
	return b.Apply(ctx, newBatch([]Bucket{{Key: key, Minute: MinuteOf(at), Count: n}}))
}

func newBatch(buckets []Bucket) BucketBatch {
	return BucketBatch{ID: rand.Text(), Made: time.Now().UTC(), Buckets: buckets}
}

// Apply adds the whole batch, unless it has been applied before.
func (b *Buckets) Apply(ctx context.Context, batch BucketBatch) error {
	if err := batch.check(); err != nil {
		return err
	}
	err := b.store.Apply(ctx, batch)
	if errors.Is(err, ErrExpired) {
		b.job.refused.Add(1)
		return err
	}
	if err != nil {
		return fmt.Errorf("counter: apply batch: %w", err)
	}
	return nil
}

// Total returns the count of key over all time.
func (b *Buckets) Total(ctx context.Context, key string) (int64, error) {
	return singleCount(b.Totals(ctx, []string{key}))
}

// Totals returns the total of each key, in order.
func (b *Buckets) Totals(ctx context.Context, keys []string) ([]int64, error) {
	if err := ValidateKeys(keys...); err != nil || len(keys) == 0 {
		return nil, err
	}
	totals, err := b.store.Totals(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("counter: read totals: %w", err)
	}
	return totals, nil
}

// Series returns the counts of key from from up to but not including to, with a
// point for every step, even an empty one. The range is widened to whole minutes,
// step is a whole number of minutes, and the last step may be short.
//
// Steps start at from and are in its location, so a local midnight and a step of
// 24 hours give local days for as long as the zone's offset does not change.
func (b *Buckets) Series(ctx context.Context, key string, from, to time.Time, step time.Duration) ([]Point, error) {
	first, end, err := minutesOf(from, to)
	if err := cmp.Or(checkText("key", key), err); err != nil {
		return nil, err
	}
	switch {
	case step <= 0 || step%time.Minute != 0:
		return nil, fmt.Errorf("%w: step %v is not a positive whole number of minutes", ErrInvalid, step)
	case first == end:
		return []Point{}, nil
	}
	minutes := int64(step / time.Minute)
	if err := ValidateSums(key, first, end, minutes); err != nil {
		return nil, err
	}
	sums, err := b.store.Sums(ctx, key, first, end, minutes)
	if err != nil {
		return nil, fmt.Errorf("counter: read series: %w", err)
	}
	points := make([]Point, len(sums))
	for i, sum := range sums {
		start := first + Minute(int64(i)*minutes)
		points[i] = Point{Start: start.Time().In(from.Location()), Count: sum}
	}
	return points, nil
}

// minutesOf widens a range of time to whole minutes. An empty range stays empty.
func minutesOf(from, to time.Time) (first, end Minute, err error) {
	first = MinuteOf(from)
	if err := cmp.Or(first.check(), MinuteOf(to).check()); err != nil {
		return 0, 0, err
	}
	switch {
	case to.Before(from):
		return 0, 0, fmt.Errorf("%w: the range ends before it starts", ErrInvalid)
	case to.Equal(from):
		return first, first, nil
	}
	return first, MinuteOf(to.Add(-time.Nanosecond)) + 1, nil // to, rounded up
}

// steps returns how many steps cover a range of minutes that is not empty.
func steps(from, to Minute, step int64) int64 { return (int64(to-from)-1)/step + 1 }

// Run forgets old batch IDs each minute until ctx ends, and then returns nil.
func (b *Buckets) Run(ctx context.Context) error {
	b.job.repeat(ctx)
	return nil
}

// Stats returns a snapshot of the pruning and of the batches refused.
func (b *Buckets) Stats() Stats { return b.job.stats() }
