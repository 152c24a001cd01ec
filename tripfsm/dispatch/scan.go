package dispatch

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/tripfsm"
)

const (
	// scanBatch is how many trips a scan reads at once.
	scanBatch = 500
	// scanGap is the least time between scans, so that many requests for one cost one.
	scanGap = 50 * time.Millisecond
)

// scanUntilDone scans the trips in MATCHING at each poll, when an offer is due to
// expire, and on request.
func (r *runner) scanUntilDone(ctx context.Context) {
	timer := time.AfterFunc(0, r.requestScan)
	defer timer.Stop()
	background.Loop{
		Wake: r.scanRequests,
		Work: func(ctx context.Context) error {
			next, err := r.scan(ctx)
			if err != nil {
				return err
			}
			timer.Reset(time.Until(next))
			return background.Sleep(ctx, min(scanGap, r.opts.Poll))
		},
		Failed: func(err error) {
			r.failures.Add(1)
			r.opts.Logger.WarnContext(ctx, "dispatch: cannot list the waiting trips", "error", err)
		},
	}.Run(ctx)
}

// scan starts an attempt at each trip that has no live offer, and returns when to
// scan again. Between polls it passes over the trips that have not changed since
// their last attempt.
func (r *runner) scan(ctx context.Context) (next time.Time, err error) {
	if woken := r.woken.Swap(false); woken || !time.Now().Before(r.nextPoll) {
		r.work.forgetAttempts()
		r.nextPoll = time.Now().Add(r.opts.Poll)
	}
	next = r.nextPoll

	var afterID int64
	for {
		trips, clock, err := r.readBatch(ctx, afterID)
		if err != nil {
			return next, err
		}
		for _, t := range trips {
			afterID = t.ID
			if !t.Offer.Live(clock.now()) {
				r.start(ctx, t)
			} else if expiry := clock.toLocal(t.Offer.Deadline); expiry.Before(next) {
				next = expiry
			}
		}
		if len(trips) < scanBatch {
			return next, nil
		}
	}
}

func (r *runner) readBatch(ctx context.Context, afterID int64) ([]tripfsm.Trip, storeClock, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptCalls*r.opts.CallTimeout)
	defer cancel()
	trips, err := r.trips.Matching(ctx, afterID, scanBatch)
	if err != nil || len(trips) == 0 {
		return nil, storeClock{}, err
	}
	clock, err := r.readClock(ctx)
	return trips, clock, err
}

// storeClock follows the trip store's clock from one reading of it.
type storeClock struct{ store, local time.Time }

func (d *Dispatcher) readClock(ctx context.Context) (storeClock, error) {
	now, err := d.trips.Now(ctx)
	return storeClock{store: now, local: time.Now()}, err
}

func (c storeClock) now() time.Time { return c.store.Add(time.Since(c.local)) }

// toLocal returns what this process's clock reads when the store's reads t.
func (c storeClock) toLocal(t time.Time) time.Time { return c.local.Add(t.Sub(c.store)) }
