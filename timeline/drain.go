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
func (f *Feed) Drain(ctx context.Context) error {
	if err := f.draining.Acquire(ctx, 1); err != nil {
		return wrap("waiting to drain", err)
	}
	defer f.draining.Release(1)
	for {
		posts, err := f.posts.Pending(ctx, drainWidth)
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
			jobs[p.ID], _, err = f.Step(ctx, jobs[p.ID])
			if err != nil {
				return err
			}
		}
	}
}

// Run drains pending posts as they appear, until ctx ends. It then drains for up
// to five seconds more. If that fails, its error wraps [ErrPending] and says how
// many posts are left; they stay pending for the next Run or Drain.
//
// Run is the worker for a program with no event log. Beside [Feed.Handler], or
// in several processes, it does no harm but repeats work.
func (f *Feed) Run(ctx context.Context) error {
	background.Loop{
		Work:     f.Drain,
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
	posts, err := f.posts.Pending(ctx, drainWidth+1)
	switch {
	case err != nil:
		return "an unknown number of posts"
	case len(posts) > drainWidth:
		return fmt.Sprintf("over %d posts", drainWidth)
	}
	return fmt.Sprintf("%d posts", len(posts))
}
