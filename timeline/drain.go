package timeline

import (
	"context"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

const (
	// drainWidth is how many pending posts Drain works on together.
	drainWidth = 1024
	// pollInterval is how often Run looks for pending posts.
	pollInterval = 100 * time.Millisecond
	// drainTimeout is how long Run goes on after its context ends.
	drainTimeout = 5 * time.Second
)

// Drain delivers pending posts until there are none, including those that a
// crash left behind. It serves the posts round-robin, a batch each, so a long
// fan-out does not hold up short ones. After an error the next call resumes.
//
// Over a [Source] it first looks for new posts.
func (f *Feed) Drain(ctx context.Context) error { return f.drain(ctx, true) }

// drain is Drain, but without scanNow it scans a Source only when a scan is due.
func (f *Feed) drain(ctx context.Context, scanNow bool) error {
	if err := f.draining.Acquire(ctx, 1); err != nil {
		return wrap("waiting to drain", err)
	}
	defer f.draining.Release(1)
	if scanNow && f.tail != nil {
		f.tail.nextScan = time.Time{}
	}
	for {
		posts, err := f.queue.Pending(ctx, drainWidth)
		if err != nil || len(posts) == 0 {
			return wrap("reading pending posts", err)
		}
		jobs := make(map[int64]Job, len(posts))
		for _, p := range posts {
			job, begun := f.progress[p.ID]
			if !begun {
				job = NewJob(p)
			}
			jobs[p.ID] = job
		}
		f.progress = jobs
		for _, p := range posts {
			job, done, err := f.Step(ctx, jobs[p.ID])
			if err != nil {
				return err
			}
			jobs[p.ID] = job
			if done {
				delete(jobs, p.ID) // a restored post may be pending again
			}
		}
	}
}

// Run drains pending posts as they appear, until ctx ends. It then drains for up
// to five seconds more. If that fails, its error wraps [ErrPending] and says how
// many posts are left; they stay pending for the next Run or Drain.
//
// Run is the worker for a program with no event log. Beside [Feed.Handler], or
// in several processes, it does no harm but repeats work. Over a [Source], every
// process runs it, and they skip the posts that another has delivered to their cache.
func (f *Feed) Run(ctx context.Context) error {
	background.Loop{
		Work:     func(ctx context.Context) error { return f.drain(ctx, false) },
		Interval: pollInterval,
		Failed:   func(err error) { f.opts.Logger.WarnContext(ctx, "timeline: fan-out failed", "error", err) },
	}.Run(ctx)
	err := background.Drain(ctx, drainTimeout, f.Drain)
	if err != nil {
		err = fmt.Errorf("%w: stopped with %s pending: %w", ErrPending, f.describePending(ctx), err)
		f.opts.Logger.ErrorContext(ctx, "timeline: stopped before fan-out ended", "error", err)
	}
	return err
}

// describePending says how many posts are pending, although ctx has ended.
func (f *Feed) describePending(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	var posts []Post
	err := f.draining.Acquire(ctx, 1)
	if err == nil {
		posts, err = f.queue.Pending(ctx, drainWidth+1)
		f.draining.Release(1)
	}
	switch {
	case err != nil:
		return "an unknown number of posts"
	case len(posts) > drainWidth:
		return fmt.Sprintf("over %d posts", drainWidth)
	}
	return fmt.Sprintf("%d posts", len(posts))
}
