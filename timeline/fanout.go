package timeline

import (
	"context"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

const (
	jobVersion = 1
	// drainWidth is how many pending posts take turns in Drain.
	drainWidth = 1024
	// pollInterval is how often Run looks for pending posts.
	pollInterval = 100 * time.Millisecond
	// drainTimeout is how long Run goes on after its context ends.
	drainTimeout = 5 * time.Second
)

// A Job is what remains of one post's fan-out. It can be stored or sent as
// JSON and resumed by any feed on the same stores.
type Job struct {
	// Version is that of the format, which [NewJob] sets.
	Version int `json:"version"`
	Post
	// After is the last follower served, or 0 at the start.
	After int64 `json:"after,string"`
	// Created is when the fan-out was asked for; lag is measured from it.
	Created time.Time `json:"created"`
}

// NewJob returns the whole fan-out of a post.
func NewJob(p Post) Job { return Job{Version: jobVersion, Post: p, Created: time.Now()} }

func (j Job) validate() error {
	if j.Version != jobVersion {
		return fmt.Errorf("%w: job version %d, and only %d is known", ErrInvalid, j.Version, jobVersion)
	}
	if j.After < 0 {
		return fmt.Errorf("%w: a job resumes after follower %d", ErrInvalid, j.After)
	}
	return checkIDs(j.Author, j.ID)
}

// Step pushes a committed post to one batch of followers, and returns the rest
// of the job or reports that it is done. With an error it returns job as it
// was. Steps are safe to repeat, at any later time.
func (f *Feed) Step(ctx context.Context, job Job) (next Job, done bool, err error) {
	if err := job.validate(); err != nil {
		return job, false, err
	}
	// A step that fails counts too, so that the lag grows while fan-out is stalled.
	defer func() { f.counters.lag.Store(int64(max(time.Since(job.Created), 0))) }()
	if job.After == 0 {
		if err := f.announce(ctx, job.Post); err != nil {
			return job, false, err
		}
	}
	next, done = job, true
	if !job.Pulled {
		if next.After, done, err = f.pushBatch(ctx, job); err != nil {
			return job, false, err
		}
	}
	if done {
		if err := f.posts.Delivered(ctx, job.Post); err != nil {
			return job, false, wrap("marking a post delivered", err)
		}
		f.counters.delivered.Add(1)
	}
	return next, done, nil
}

// pushBatch returns the last follower that it served. Someone who starts to
// follow behind that point is not missed: the follow rebuilds their timeline
// from the post store, which has the post already.
func (f *Feed) pushBatch(ctx context.Context, job Job) (last int64, done bool, err error) {
	followers, err := f.followers(ctx, job.Author, job.After)
	if err != nil || len(followers) == 0 {
		return job.After, true, wrap("reading followers", err)
	}
	keys := make([]Key, min(len(followers), f.opts.Batch))
	for i := range keys {
		keys[i] = Key{HomeList, followers[i]}
	}
	if err := f.push(ctx, keys, job.ID); err != nil {
		return job.After, false, wrap("pushing to followers", err)
	}
	f.counters.pushes.Add(int64(len(keys)))
	return keys[len(keys)-1].User, len(keys) == len(followers), nil
}

// Drain delivers pending posts until there are none, including those that a
// crash left behind. Posts take turns, a batch each, so a long fan-out does
// not hold up short ones. After an error the next call resumes.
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
			if jobs[p.ID], _, err = f.Step(ctx, jobs[p.ID]); err != nil {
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
