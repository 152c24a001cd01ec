package timeline

import (
	"context"
	"fmt"
	"strconv"

	"github.com/gathuni/gathuni/events"
)

// The feed's events. Each has the author's id as its key and a [Job] as its data.
const (
	// Topic is the topic that [NewPostCreated] sets.
	Topic = "posts"
	// TypePostCreated announces a post and starts its fan-out.
	TypePostCreated = "post_created"
	// TypeFanOut continues a fan-out.
	TypeFanOut = "post_fan_out"
)

// NewPostCreated returns the event to commit together with p. Its Topic may be
// changed; the rest of the fan-out stays on that topic.
func NewPostCreated(p Post) (events.Event, error) {
	job := NewJob(p)
	if err := job.validate(); err != nil {
		return events.Event{}, err
	}
	return job.event(Topic, TypePostCreated)
}

// event names the event after the job, so that a repeat has the same ID.
func (j Job) event(topic, eventType string) (events.Event, error) {
	e, err := events.New(topic, strconv.FormatInt(j.Author, 10), eventType, j)
	e.ID = fmt.Sprintf("%s-%d-%d", eventType, j.ID, j.After)
	return e, err
}

// Handler returns the fan-out worker, to subscribe to [Topic]. For each event
// it takes one [Feed.Step] and publishes the rest of the job to the back of the
// log. So other posts wait for one batch rather than for a whole fan-out, and a
// worker that dies repeats only its last batch. It ignores other event types.
func (f *Feed) Handler(log events.Publisher) (events.Handler, error) {
	if log == nil {
		return nil, fmt.Errorf("%w: the handler needs a publisher", ErrInvalid)
	}
	return func(ctx context.Context, e events.Event) error {
		if e.Type != TypePostCreated && e.Type != TypeFanOut {
			return nil
		}
		job, err := events.Decode[Job](e)
		if err != nil {
			return err
		}
		if err := job.validate(); err != nil {
			return fmt.Errorf("%w: %w", events.ErrPermanent, err)
		}
		job, done, err := f.Step(ctx, job)
		if err != nil || done {
			return err
		}
		rest, err := job.event(e.Topic, TypeFanOut)
		if err != nil {
			return fmt.Errorf("%w: %w", events.ErrPermanent, err)
		}
		return wrap("publishing the rest of a fan-out", log.Publish(ctx, rest))
	}, nil
}
