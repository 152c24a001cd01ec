package background

import (
	"context"
	"time"
)

// A Loop repeats a piece of work, and outlasts its errors.
type Loop struct {
	// Work is one round.
	Work func(context.Context) error
	// Interval is the time from the end of one round to the start of the next.
	// With zero, only Wake starts a round.
	Interval time.Duration
	// Wake, if set, starts a round early, though not during a backoff.
	Wake <-chan struct{}
	// Timeout, if set, bounds a round, so that one call that hangs does not end
	// all later ones.
	Timeout time.Duration
	// Failed, if set, hears of each round that fails.
	Failed func(error)
}

// Run works until ctx ends. The first round comes after one Interval or Wake.
// After a failure the next comes after one Interval and a [DefaultBackoff].
func (l Loop) Run(ctx context.Context) {
	failures := 0
	for l.wait(ctx, failures) == nil {
		err := l.round(ctx)
		if err == nil || ctx.Err() != nil {
			failures = 0
			continue
		}
		failures++
		if l.Failed != nil {
			l.Failed(err)
		}
	}
}

func (l Loop) wait(ctx context.Context, failures int) error {
	if failures > 0 {
		return Sleep(ctx, l.Interval+DefaultBackoff.Delay(failures))
	}
	var tick <-chan time.Time
	if l.Interval > 0 {
		tick = time.After(l.Interval)
	}
	select {
	case <-tick:
	case <-l.Wake:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (l Loop) round(ctx context.Context) error {
	if l.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.Timeout)
		defer cancel()
	}
	return l.Work(ctx)
}
