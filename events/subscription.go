package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"

	"github.com/gathuni/gathuni/internal/background"
)

// Stats counts what the handlers of a log have done.
type Stats struct {
	Handled      int64 // events that a handler accepted
	Retries      int64 // failures of a handler, or of publishing a dead letter
	DeadLettered int64 // events moved to a dead-letter topic
	// Gaps counts the times that a log's server had deleted events before a group
	// read them. The logger is told which.
	Gaps int64
}

// Subscriptions holds the handlers of a log, and the rules for retries and dead
// letters that all logs share. Only the author of a [Log] needs it. The zero value
// is ready to use, and Add must not run at the same time as another method.
type Subscriptions struct {
	// Logger is told of each dead letter, and of up to ten retries a second. Nil logs nothing.
	Logger *slog.Logger

	handlers                       map[Subscription]Handler
	handled, retries, deadLettered atomic.Int64
	retryLog                       background.LogThrottle
}

// A Subscription is one group's interest in one topic.
type Subscription struct{ Topic, Group string }

// Validate returns an error wrapping [ErrInvalid] unless every log takes both names.
func (sub Subscription) Validate() error {
	if !validName(sub.Topic) || !validName(sub.Group) {
		return fmt.Errorf("%w: topic %.40q and group %.40q must each be 1 to %d letters, digits, '.', '_' or '-'",
			ErrInvalid, sub.Topic, sub.Group, MaxNameBytes)
	}
	return nil
}

// Add records a handler. It refuses bad names and a repeat with [ErrInvalid].
func (s *Subscriptions) Add(sub Subscription, h Handler) error {
	if err := sub.Validate(); err != nil {
		return err
	}
	switch {
	case h == nil:
		return fmt.Errorf("%w: nil handler", ErrInvalid)
	case s.handlers[sub] != nil:
		return fmt.Errorf("%w: group %s already has a handler for %s", ErrInvalid, sub.Group, sub.Topic)
	case s.handlers == nil:
		s.handlers = map[Subscription]Handler{}
	}
	s.handlers[sub] = h
	return nil
}

// Try offers e to the handler of sub once. It returns nil if e was handled, or
// can never be and was published to deadLetters. After an error, try again later.
func (s *Subscriptions) Try(ctx context.Context, sub Subscription, e Event, deadLetters Publisher) error {
	err := callRecovering(ctx, s.handlers[sub], e)
	switch {
	case err == nil:
		s.handled.Add(1)
		return nil
	case errors.Is(err, ErrPermanent):
		return s.publishDeadLetter(ctx, sub, e, err, deadLetters)
	default:
		s.noteRetry(ctx, sub, e, err)
		return err
	}
}

// Handle repeats [Subscriptions.Try] with backoff until it succeeds, for a log that
// has a goroutine for each key. Its only error is that of ctx.
func (s *Subscriptions) Handle(ctx context.Context, sub Subscription, e Event, deadLetters Publisher) error {
	return untilSuccess(ctx, func() error { return s.Try(ctx, sub, e, deadLetters) })
}

// Bury publishes e as a dead letter without calling the handler, as for a record
// that cannot be decoded. It retries with backoff, and its only error is that of ctx.
func (s *Subscriptions) Bury(ctx context.Context, sub Subscription, e Event, cause error, deadLetters Publisher) error {
	return untilSuccess(ctx, func() error { return s.publishDeadLetter(ctx, sub, e, cause, deadLetters) })
}

// Stats returns the counts so far.
func (s *Subscriptions) Stats() Stats {
	return Stats{Handled: s.handled.Load(), Retries: s.retries.Load(), DeadLettered: s.deadLettered.Load()}
}

func untilSuccess(ctx context.Context, try func() error) error {
	if ctx.Err() != nil || background.DefaultBackoff.Retry(ctx, background.AnyError, try) != nil {
		return ctx.Err()
	}
	return nil
}

func (s *Subscriptions) publishDeadLetter(ctx context.Context, sub Subscription, e Event, cause error, to Publisher) error {
	if err := to.Publish(ctx, newDeadLetter(sub.Group, e, cause)); err != nil {
		s.noteRetry(ctx, sub, e, err)
		return err
	}
	s.deadLettered.Add(1)
	s.log(ctx, slog.LevelError, "events: moved to the dead-letter topic", sub, e, cause)
	return nil
}

func (s *Subscriptions) noteRetry(ctx context.Context, sub Subscription, e Event, err error) {
	if ctx.Err() != nil {
		return // the log is stopping, which is no fault of the handler
	}
	s.retries.Add(1)
	if s.retryLog.Allow(10) {
		s.log(ctx, slog.LevelWarn, "events: will retry", sub, e, err)
	}
}

func (s *Subscriptions) log(ctx context.Context, level slog.Level, message string, sub Subscription, e Event, err error) {
	if s.Logger == nil {
		return
	}
	logger := s.Logger.With("topic", sub.Topic, "group", sub.Group, "id", e.ID, "error", err)
	if stack := stackOf(err); stack != "" {
		logger = logger.With("stack", stack)
	}
	logger.Log(ctx, level, message)
}

// A panicError is a handler's panic. It wraps [ErrPermanent].
type panicError struct {
	error
	stack string
}

func (p panicError) Unwrap() error { return p.error }

func callRecovering(ctx context.Context, h Handler, e Event) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = panicError{fmt.Errorf("%w: the handler panicked: %v", ErrPermanent, v), string(debug.Stack())}
		}
	}()
	return h(ctx, e)
}

// stackOf returns the stack trace of a panic, and "" for any other error.
func stackOf(err error) string {
	p, _ := errors.AsType[panicError](err)
	return p.stack
}
