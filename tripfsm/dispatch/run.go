package dispatch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gathuni/gathuni/tripfsm"
)

// attemptCalls is the time allowed for an attempt, in call timeouts. It leaves
// room to make an offer after the ETA source and the leases both hang.
const attemptCalls = 5

// Run matches trips until ctx ends, and then lets the attempts in flight finish.
// While it runs, it logs failures and tries again. If an attempt fails after ctx
// has ended, nothing here will retry it, so Run returns an error that counts them.
//
// Trips in MATCHING and their open offers stay in the trip store, for any other
// dispatcher or the next Run.
func (d *Dispatcher) Run(ctx context.Context) error {
	r := &runner{Dispatcher: d, workers: make(chan struct{}, d.opts.Workers), work: newWorklist()}
	r.running.Go(func() { receive(ctx, d.changedTrips, r.tripChanged) })
	r.running.Go(func() { receive(ctx, d.freedDrivers, r.driverFreed) })
	if d.opts.Silence > 0 {
		r.running.Go(func() { d.watchSilence(ctx) })
	}
	r.scanUntilDone(ctx)
	r.running.Wait()

	if len(r.unfinished) > 0 {
		return fmt.Errorf("dispatch: stopped with %d trips left for another dispatcher: %w", len(r.unfinished), r.unfinished[0])
	}
	return nil
}

// runner is the state of one call of Run.
type runner struct {
	*Dispatcher
	running sync.WaitGroup
	workers chan struct{} // a semaphore
	work    *worklist

	nextPoll time.Time // only the scanning goroutine uses it

	mu         sync.Mutex
	unfinished []error // of the attempts that failed after Run's context ended
}

// receive handles each value from queue until ctx ends.
func receive[T any](ctx context.Context, queue <-chan T, handle func(context.Context, T)) {
	for {
		select {
		case v := <-queue:
			handle(ctx, v)
		case <-ctx.Done():
			return
		}
	}
}

// tripChanged follows a change that was made through this dispatcher.
func (r *runner) tripChanged(ctx context.Context, t tripfsm.Trip) {
	if needsOffer(t) {
		r.start(ctx, t)
	} else {
		r.work.stopWaiting(t.ID)
	}
}

// driverFreed starts an attempt at one waiting trip that the driver suits, since a
// driver can take only one. If that trip cannot use the driver after all, or finding
// it takes over a CallTimeout, the next poll finds another.
func (r *runner) driverFreed(ctx context.Context, driverID int64) {
	if !r.work.anyWaiting() {
		return
	}
	call, cancel := context.WithTimeout(ctx, r.opts.CallTimeout)
	defer cancel()
	position, err := r.drivers.Get(call, driverID)
	if err != nil {
		return // the driver is offline, or the index is down and the next poll reports it
	}
	for _, t := range r.work.waitingNear(driverID, position.Point, r.opts.widestRadius()) {
		if call.Err() != nil {
			return
		}
		if r.suits(call, *t, driverID) && r.work.takeWaiting(*t) {
			r.start(ctx, *t)
			return
		}
	}
}

// suits reports whether the driver is known to suit t. An error is left for the trip's
// next attempt to report.
func (r *runner) suits(ctx context.Context, t tripfsm.Trip, driverID int64) bool {
	if r.opts.Suits == nil {
		return true
	}
	suits, err := r.askSuits(ctx, t, []int64{driverID})
	return err == nil && suits[0]
}

// start runs an attempt at t once a worker is free, unless that would repeat one.
func (r *runner) start(ctx context.Context, t tripfsm.Trip) {
	if ctx.Err() != nil || !r.work.begin(t) {
		return
	}
	select {
	case r.workers <- struct{}{}:
	case <-ctx.Done():
		return
	}
	r.running.Go(func() {
		defer func() { <-r.workers }()
		// An attempt outlives ctx, so that stopping leaves no lease without its offer.
		call, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptCalls*r.opts.CallTimeout)
		defer cancel()

		latest, err := r.advance(call, t)
		if err != nil {
			r.attemptFailed(ctx, t, err)
		}
		waits := err == nil && needsOffer(latest)
		if !waits {
			latest = t
		}
		if missedChange := r.work.finish(latest, waits); missedChange {
			r.requestScan()
		}
	})
}

func (r *runner) attemptFailed(ctx context.Context, t tripfsm.Trip, err error) {
	if errors.Is(err, tripfsm.ErrConflict) {
		r.lostRaces.Add(1)
		return
	}
	r.failures.Add(1)
	if ctx.Err() == nil {
		r.opts.Logger.WarnContext(ctx, "dispatch: matching will be tried again", "trip", t.ID, "error", err)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unfinished = append(r.unfinished, fmt.Errorf("trip %d: %w", t.ID, err))
}

func needsOffer(t tripfsm.Trip) bool { return t.State == tripfsm.Matching && t.Offer.DriverID == 0 }
