package relay

import (
	"context"
	"sync"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// joinDelay is how long a relay waits after recording a new group. Processes that
// start together for the first time then all get the events that were waiting.
const joinDelay = time.Second

// tidyEvery is the time between two calls of Tidy, in leases: a minute by default.
const tidyEvery = 12

// join records this process's groups, and renews them and tidies the outbox until leave
// is called.
func (r *Relay) join(ctx context.Context, stopping <-chan struct{}, groups []Group) (leave func(), err error) {
	var added bool
	err = r.retry(ctx, func(ctx context.Context) (err error) {
		added, err = r.Outbox.Record(ctx, groups)
		return err
	})
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		background.Loop{
			Interval: r.Lease,
			Timeout:  callTimeout,
			Failed:   func(err error) { r.report(ctx, err) },
			Work: func(ctx context.Context) error {
				added, err := r.Outbox.Record(ctx, groups)
				if added {
					r.Logger.WarnContext(ctx, "sqlstore: a running group was retired or expired, and may have missed events")
				}
				return err
			},
		}.Run(ctx)
	})
	renewing.Go(func() {
		background.Loop{
			Interval: tidyEvery * r.Lease,
			Timeout:  callTimeout,
			Failed:   func(err error) { r.report(ctx, err) },
			Work:     r.Outbox.Tidy,
		}.Run(ctx)
	})
	if added {
		select {
		case <-time.After(joinDelay):
		case <-stopping:
		}
	}
	return func() {
		cancel()
		renewing.Wait()
		r.retireWatches(ctx, groups)
	}, nil
}

func (r *Relay) retireWatches(ended context.Context, groups []Group) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), cleanupTimeout)
	defer cancel()
	for _, group := range groups {
		if group.TTL > 0 {
			_ = r.Outbox.Retire(ctx, group.Subscription) // if this fails, it expires
		}
	}
}
