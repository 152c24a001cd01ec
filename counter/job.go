package counter

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gathuni/gathuni/internal/background"
)

const (
	// DefaultInterval is the time between flushes of a [Sharded] or a [Marks].
	DefaultInterval = 5 * time.Second
	// DrainTimeout is how long Run keeps trying its last flush.
	DrainTimeout = 10 * time.Second

	attemptTimeout = 30 * time.Second // a call that hangs must not end all flushing
)

// Stats is a snapshot of a counter's background work since it was made.
type Stats struct {
	// Flushes and Failures count the rounds that succeeded and failed. For
	// [Buckets], a round is one pruning of batch IDs.
	Flushes, Failures int64
	// Refused counts the calls that returned [ErrFull] or [ErrExpired].
	Refused int64
}

// A job runs one piece of work on demand and on a timer, never twice at once.
type job struct {
	name     string
	work     func(context.Context) error
	interval time.Duration
	log      *slog.Logger
	running  *semaphore.Weighted // a mutex that a context can give up on

	flushes, failures, refused atomic.Int64
}

func newJob(name string, work func(context.Context) error, interval time.Duration, log *slog.Logger) (*job, error) {
	if interval < time.Millisecond {
		return nil, fmt.Errorf("%w: Interval is %v, and must be at least 1ms", ErrInvalid, interval)
	}
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	return &job{name: name, work: work, interval: interval, log: log, running: semaphore.NewWeighted(1)}, nil
}

func (j *job) runOnce(ctx context.Context) error {
	if err := j.running.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("counter: %s: %w", j.name, err)
	}
	defer j.running.Release(1)
	if err := j.work(ctx); err != nil {
		j.failures.Add(1)
		return fmt.Errorf("counter: %s: %w", j.name, err)
	}
	j.flushes.Add(1)
	return nil
}

// repeat works at each interval until ctx ends.
func (j *job) repeat(ctx context.Context) {
	background.Loop{
		Work:     j.runOnce,
		Interval: j.interval,
		Timeout:  attemptTimeout,
		Failed:   func(err error) { j.log.WarnContext(ctx, "counter: will try again", "error", err) },
	}.Run(ctx)
}

// stopped logs and returns the error of a Run that could not drain.
func (j *job) stopped(ctx context.Context, left string, cause error) error {
	err := fmt.Errorf("counter: stopped with %s: %w", left, cause)
	j.log.ErrorContext(ctx, "counter: stopped with work left", "error", err)
	return err
}

func (j *job) stats() Stats {
	return Stats{Flushes: j.flushes.Load(), Failures: j.failures.Load(), Refused: j.refused.Load()}
}
