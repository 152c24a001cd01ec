package relay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/background"
)

const (
	drainTimeout = 5 * time.Second
	// cleanupTimeout is the time for each last step, once the drain is over.
	cleanupTimeout = time.Second
	// callTimeout limits one call of the outbox, so that a dead connection is given up.
	callTimeout = 30 * time.Second
)

// A Relay delivers an outbox's events at least once, and in order for each key.
type Relay struct {
	Outbox Outbox
	To     events.Publisher
	// Poll is the longest time between two looks at the outbox.
	Poll time.Duration
	// Lease is how long a backlog waits for a relay that has died.
	Lease  time.Duration
	Logger *slog.Logger

	// Deleted and Errors count what the relay has done.
	Deleted, Errors atomic.Int64

	errorLog background.LogThrottle
}

// Run relays until ctx ends, and then drains. Its error wraps [events.ErrNotDrained].
func (r *Relay) Run(ctx context.Context) error {
	work, cancel := background.WithGrace(ctx, drainTimeout)
	defer cancel()
	err := r.run(work, ctx.Done())
	if err == nil {
		return nil
	}
	r.Logger.WarnContext(ctx, "sqlstore: the relay stopped with events in the outbox", "error", err)
	return fmt.Errorf("%w in the outbox: %w", events.ErrNotDrained, err)
}

// run works under ctx. Once stopping is closed, it returns as soon as it is idle.
func (r *Relay) run(ctx context.Context, stopping <-chan struct{}) error {
	targets, err := r.targets(ctx)
	if err != nil {
		return fmt.Errorf("the log did not start: %w", err)
	}
	leave, err := r.join(ctx, stopping, targets.groups(r.Lease))
	if err != nil {
		return err
	}
	defer leave()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &poller{
		Relay:    r,
		targets:  targets,
		stopping: stopping,
		workers:  map[events.Subscription]*worker{},
		ended:    make(chan *worker),
	}
	err = p.loop(ctx)
	cancel()
	for len(p.workers) > 0 {
		err = errors.Join(err, p.remove(ctx, <-p.ended))
	}
	return err
}

// A poller is the state of one call of Run: a worker for each backlog.
type poller struct {
	*Relay
	targets  targets
	stopping <-chan struct{}
	workers  map[events.Subscription]*worker
	ended    chan *worker
}

func (p *poller) loop(ctx context.Context) error {
	// The commit of a caller's own transaction cannot be seen from here. So polls
	// come quickly after it adds an event, and slow down again from there.
	quiet := background.Backoff{First: time.Millisecond, Max: p.Poll}
	polls, failures := 0, 0
	stopping := p.stopping
	var outside int64
	var rounds pace
	for rounds.wait(ctx); ctx.Err() == nil; rounds.wait(ctx) {
		changed := p.Outbox.Changed()
		if n := p.Outbox.AddedOutside(); n != outside {
			outside, polls = n, 0
		}
		err := p.poll(ctx)
		if stopping == nil && len(p.workers) == 0 {
			return err
		}

		polls++
		delay := quiet.Delay(polls)
		if err == nil {
			failures = 0
		} else {
			p.report(ctx, err)
			failures++
			delay = background.DefaultBackoff.Delay(failures)
			changed = nil
		}

		select {
		case <-time.After(delay):
		case <-changed:
		case w := <-p.ended:
			if err := p.remove(ctx, w); err != nil {
				return err
			}
		case <-stopping:
			stopping = nil
		case <-ctx.Done():
		}
	}
	return nil
}

// poll makes sure that someone is working on each backlog of this process's groups.
func (p *poller) poll(ctx context.Context) error {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	targets, err := p.targets.now(call, p.Outbox)
	if err != nil || len(targets) == 0 {
		return err
	}
	backlogs, err := p.Outbox.Backlogs(call, slices.Collect(maps.Keys(targets)))
	for _, b := range backlogs {
		if w := p.workers[b.Subscription]; w != nil {
			w.wake()
		} else if !b.Leased {
			p.start(ctx, newWorker(p.Relay, b.Subscription, targets[b.Subscription], p.stopping))
		}
	}
	return err
}

func (p *poller) start(ctx context.Context, w *worker) {
	p.workers[w.sub] = w
	go func() {
		w.err = w.run(ctx)
		p.ended <- w
	}()
}

// remove forgets a worker that has ended. If it had to leave its work for good,
// because time ran out or the log closed, the error says how much that is.
func (p *poller) remove(ctx context.Context, w *worker) error {
	delete(p.workers, w.sub)
	if w.err == nil || errors.Is(w.err, errLeaseLost) {
		p.report(ctx, w.err, "topic", w.sub.Topic, "group", w.sub.Group)
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	left, err := p.Outbox.Count(ctx, w.sub)
	switch {
	case err != nil:
		return fmt.Errorf("some of topic %s wait for group %s: %w", w.sub.Topic, w.sub.Group, err)
	case left == 0:
		return nil
	case errors.Is(w.err, events.ErrClosed):
		return fmt.Errorf("%d of topic %s wait for group %s: %w", left, w.sub.Topic, w.sub.Group, w.err)
	default:
		return fmt.Errorf("%d of topic %s wait for group %s", left, w.sub.Topic, w.sub.Group)
	}
}

// retry repeats a call of the outbox until it succeeds or ctx ends.
func (r *Relay) retry(ctx context.Context, call func(context.Context) error) error {
	return background.DefaultBackoff.Retry(ctx, background.AnyError, func() error {
		bounded, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		err := call(bounded)
		r.report(ctx, err)
		return err
	})
}

// report counts and logs a failure that will be retried.
func (r *Relay) report(ctx context.Context, err error, attributes ...any) {
	if err == nil || ctx.Err() != nil {
		return
	}
	r.Errors.Add(1)
	if r.errorLog.Allow(10) {
		r.Logger.WarnContext(ctx, "sqlstore: the relay will retry", append(attributes, "error", err)...)
	}
}
