package events

import (
	"context"
	"time"
)

// A Publisher accepts events.
type Publisher interface {
	// Publish appends events, keeping their order within each topic and key. It
	// keeps no reference to the slice or to any Data. An invalid event fails the
	// whole call with [ErrInvalid] and publishes nothing. After any other error
	// some events may have been published; publishing them again is safe,
	// because handlers expect repeats.
	Publish(ctx context.Context, events ...Event) error
}

// A Handler acts on one event. It may see an event more than once, and is
// called concurrently for different keys. It must not change Data.
//
// After an error the same event is offered again with backoff, for as long as
// it takes, and later events of its key wait. An error that wraps [ErrPermanent],
// or a panic, moves the event to its [DeadTopic] instead.
type Handler func(ctx context.Context, e Event) error

// A Log is an ordered, at-least-once event log.
type Log interface {
	Publisher
	// Subscribe names the handler of a group for a topic. Every group gets each
	// event, and the processes of one group share them. Call it before Run.
	Subscribe(topic, group string, h Handler) error
	// Watch names a handler that gets a topic's events in every process, for
	// state that each keeps in its own memory. It starts with the events
	// published since the given time, as far as the log still has them, and may
	// get some older ones. No position is stored, so nothing outlives the
	// process. Order, retries and dead letters are as for a group, whose name
	// here is "watch-" and a number. Call it before Run.
	Watch(topic string, since time.Time, h Handler) error
	// Run delivers events until ctx ends, and then waits for the handlers. If that
	// loses events, its error wraps [ErrNotDrained]. Call it once.
	Run(ctx context.Context) error
}

// A Deliverer is a log that keeps nothing through a crash. It lets a caller that
// does, such as an outbox's relay, keep each event until it has been handled.
//
// Both methods wait for Run to start. Their dead letters go to deadLetters, which
// should be as durable as the caller: its own outbox, say.
type Deliverer interface {
	// Deliver publishes e, and returns nil once every group in this process has
	// handled it or made it a dead letter. It waits for as long as a handler is
	// retried. It returns [ErrNoSubscriber] if no group takes e's topic. After any
	// other error e may still be handled.
	Deliver(ctx context.Context, e Event, deadLetters Publisher) error
	// Consumers lists the groups and watches, for a caller that shares its events
	// with other processes and so tracks each group apart. The slice is the caller's.
	Consumers(ctx context.Context) ([]Consumer, error)
}

// A Consumer is one group or watch of a [Deliverer].
type Consumer struct {
	Subscription
	// Watch is true if it came from [Log.Watch], and so belongs to this process alone.
	Watch bool
	// Concurrency is how many keys it handles at once.
	Concurrency int
	// Try offers e to the handler once, after any earlier events of its key. It
	// returns nil if e was handled or made a dead letter. Retrying is up to the
	// caller, and is useless after [ErrClosed].
	Try func(ctx context.Context, e Event, deadLetters Publisher) error
}
