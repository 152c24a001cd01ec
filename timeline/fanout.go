package timeline

import (
	"context"
	"fmt"
	"time"
)

const jobVersion = 1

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
		if err := f.pushToAuthor(ctx, job.Post); err != nil {
			return job, false, err
		}
	}
	next = job
	done = job.Pulled // readers fetch a pulled post themselves
	if !done {
		next.After, done, err = f.pushBatch(ctx, job)
		if err != nil {
			return job, false, err
		}
	}
	if done {
		if err := f.queue.Delivered(ctx, job.Post); err != nil {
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
