package counter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// An Applier takes the batches of a [Recorder]. [Buckets] is one, and [BatchPublisher]
// is one that goes through an event log.
type Applier interface {
	// Apply takes a batch, which it must not change. After an error it is offered
	// the same batch again, unless the error wraps [ErrExpired].
	Apply(ctx context.Context, batch BucketBatch) error
}

// RecorderOptions configures a [Recorder].
type RecorderOptions struct {
	// Interval is the time between flushes. The default is one second.
	Interval time.Duration
	// MaxBuckets bounds the pairs of key and minute being gathered. As many again may
	// be waiting to be sent. The default is 1,000,000.
	MaxBuckets int
	// Logger receives the errors that Run survives. Nil logs nothing.
	Logger *slog.Logger
}

// A Recorder gathers counts by key and minute in process and sends them in batches,
// so that the request being counted never waits for a server.
type Recorder struct {
	to         Applier
	maxBuckets int
	job        *job
	unsent     []BucketBatch // only the job uses it
	expired    atomic.Int64  // counts in batches that were refused as too old

	mu      sync.Mutex
	buckets []Bucket
	index   map[keyMinute]int // into buckets
	waiting int64             // counts in buckets and unsent
}

type keyMinute struct {
	key    string
	minute Minute
}

// NewRecorder returns a recorder that sends its batches while [Recorder.Run] runs.
func NewRecorder(to Applier, opts *RecorderOptions) (*Recorder, error) {
	o := cmp.Or(opts, &RecorderOptions{})
	if to == nil {
		return nil, fmt.Errorf("%w: the applier is nil", ErrInvalid)
	}
	if o.MaxBuckets < 0 {
		return nil, fmt.Errorf("%w: MaxBuckets is negative", ErrInvalid)
	}
	r := &Recorder{to: to, maxBuckets: cmp.Or(o.MaxBuckets, 1_000_000), index: map[keyMinute]int{}}
	var err error
	r.job, err = newJob("send buckets", r.flush, cmp.Or(o.Interval, time.Second), o.Logger)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Record counts one for key in the minute that holds at. It does no I/O, and returns
// [ErrFull] for a new key or minute when MaxBuckets are waiting.
func (r *Recorder) Record(key string, at time.Time) error {
	minute := MinuteOf(at)
	r.mu.Lock()
	defer r.mu.Unlock()
	if i, ok := r.index[keyMinute{key, minute}]; ok {
		r.buckets[i].Count++
		r.waiting++
		return nil
	}
	if err := cmp.Or(checkText("key", key), minute.check()); err != nil {
		return err
	}
	if len(r.buckets) >= r.maxBuckets {
		r.job.refused.Add(1)
		return fmt.Errorf("%w: %d buckets", ErrFull, r.maxBuckets)
	}
	key = strings.Clone(key) // it may be a slice of a whole request
	r.index[keyMinute{key, minute}] = len(r.buckets)
	r.buckets = append(r.buckets, Bucket{Key: key, Minute: minute, Count: 1})
	r.waiting++
	return nil
}

// Flush sends everything recorded before the call. A batch that fails is kept, and
// is sent again with the same ID.
func (r *Recorder) Flush(ctx context.Context) error { return r.job.runOnce(ctx) }

// Run flushes at each interval until ctx ends, and then drains. If the drain still
// fails after [DrainTimeout], its error says how many counts are unsent, and Flush can
// still send them. It also reports counts that the drain lost to [ErrExpired].
func (r *Recorder) Run(ctx context.Context) error {
	r.job.repeat(ctx)
	expiredBefore := r.expired.Load()
	err := background.Drain(ctx, DrainTimeout, r.Flush)
	expired := r.expired.Load() - expiredBefore
	if expired > 0 {
		err = errors.Join(err, fmt.Errorf("%w: %d counts are lost", ErrExpired, expired))
	}
	if err == nil {
		return nil
	}
	r.mu.Lock()
	unsent := r.waiting
	r.mu.Unlock()
	return r.job.stopped(ctx, fmt.Sprintf("%d counts unsent", unsent), err)
}

// Stats returns a snapshot of the recorder's work.
func (r *Recorder) Stats() Stats { return r.job.stats() }

// flush makes no new batches while old ones wait, which bounds the memory.
func (r *Recorder) flush(ctx context.Context) error {
	if err := r.send(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	buckets := r.buckets
	r.buckets = nil
	r.index = map[keyMinute]int{}
	r.mu.Unlock()
	// In order of key, each batch keeps to one stretch of the store's index, and so
	// writes few of its pages.
	slices.SortFunc(buckets, func(a, b Bucket) int { return cmp.Or(strings.Compare(a.Key, b.Key), cmp.Compare(a.Minute, b.Minute)) })
	for part := range slices.Chunk(buckets, MaxBatchBuckets) {
		r.unsent = append(r.unsent, newBatch(part))
	}
	return r.send(ctx)
}

func (r *Recorder) send(ctx context.Context) error {
	for len(r.unsent) > 0 {
		batch := r.unsent[0]
		err := r.to.Apply(ctx, batch)
		if err != nil && !errors.Is(err, ErrExpired) {
			return err
		}
		var counts int64
		for _, bucket := range batch.Buckets {
			counts += bucket.Count
		}
		r.unsent = r.unsent[1:]
		r.mu.Lock()
		r.waiting -= counts
		r.mu.Unlock()
		if err != nil {
			r.expired.Add(counts)
			return err
		}
	}
	r.unsent = nil
	return nil
}
