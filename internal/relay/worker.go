package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/background"
	"github.com/gathuni/gathuni/internal/scheduler"
)

// idleTimeout is how long an idle worker keeps its lease for the next event.
const idleTimeout = time.Second

// A worker delivers the events of one topic to one group, while it holds the lease.
type worker struct {
	*Relay
	sub      events.Subscription
	target   target
	stopping <-chan struct{}
	woken    chan struct{}
	lease    *lease
	inFlight inFlight

	scheduler *scheduler.Scheduler[*keyRows]
	stop      context.CancelCauseFunc
	nextRead  time.Time

	err error // what run returned
}

func newWorker(r *Relay, sub events.Subscription, to target, stopping <-chan struct{}) *worker {
	return &worker{
		Relay:    r,
		sub:      sub,
		target:   to,
		stopping: stopping,
		woken:    make(chan struct{}, 1),
		lease:    newLease(r, sub),
		inFlight: inFlight{busy: map[string]struct{}{}},
	}
}

// wake tells the worker that it may have something to read or to acknowledge.
func (w *worker) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// run returns nil once the backlog is empty or if another relay has it. It retries
// every failure, so an error means that it was stopped.
func (w *worker) run(ctx context.Context) error {
	held, err := w.lease.acquire(ctx)
	if !held {
		return err
	}
	ctx, w.stop = context.WithCancelCause(ctx)
	w.scheduler = scheduler.New(ctx, w.target.concurrency, w.sendKey)
	var renewing sync.WaitGroup
	renewing.Go(func() { w.stop(w.lease.keep(ctx)) })

	if w.deliver(ctx) != nil {
		err = context.Cause(ctx)
	}

	w.stop(nil)
	w.scheduler.Stop()
	renewing.Wait()
	cleanup, cancel := background.WithGrace(ctx, cleanupTimeout)
	defer cancel()
	_ = w.acknowledge(cleanup) // if this fails, the events are repeated
	w.lease.release(cleanup)
	return err
}

// deliver returns nil when the worker has been idle, and an error when ctx ends.
func (w *worker) deliver(ctx context.Context) error {
	var rounds pace
	for ctx.Err() == nil {
		if err := w.retry(ctx, w.acknowledge); err != nil {
			return err
		}
		rows, readLater, err := w.read(ctx)
		switch {
		case err != nil:
			return err
		case len(rows) > 0:
			w.send(ctx, rows)
		case w.inFlight.empty():
			if !w.awaitEvents(ctx) {
				return nil
			}
		default:
			select {
			case <-w.woken:
			case <-readLater:
			case <-ctx.Done():
			}
		}
		if len(rows) < largeRead {
			rounds.wait(ctx)
		}
	}
	return ctx.Err()
}

// awaitEvents reports whether an idle worker should read again.
func (w *worker) awaitEvents(ctx context.Context) bool {
	select {
	case <-w.woken:
		return true
	case <-time.After(idleTimeout):
	case <-w.stopping:
	case <-ctx.Done():
	}
	return false
}

// read returns the next rows of keys that are not busy. If it is too soon to read,
// it returns a channel that says when to.
func (w *worker) read(ctx context.Context) (rows []Row, later <-chan time.Time, err error) {
	limit := w.inFlight.room()
	if limit == 0 {
		return nil, nil, nil
	}
	busy := w.inFlight.busyKeys()
	if wait := time.Until(w.nextRead); wait > 0 && len(busy) > 0 {
		return nil, time.After(wait), nil
	}
	err = w.retry(ctx, func(ctx context.Context) (err error) {
		start := time.Now()
		rows, err = w.Outbox.Oldest(ctx, w.sub, busy, limit)
		// A read that finds nothing has passed over the busy keys' whole backlog,
		// which may be long. Keep such reads to a tenth of the time.
		if err == nil && len(rows) == 0 && len(busy) > 0 {
			w.nextRead = time.Now().Add(9 * time.Since(start))
		}
		return err
	})
	return rows, nil, err
}

// send hands on the rows of one read. A batch that fails is split by key, since the
// cause may be one event, and then only its key should wait.
func (w *worker) send(ctx context.Context, rows []Row) {
	keys := w.inFlight.add(rows)
	sent := w.target.sendBatch != nil && w.sendBatch(ctx, rows) == nil
	for _, k := range keys {
		if sent {
			w.inFlight.markSent(k, len(k.rows))
		} else if ctx.Err() == nil {
			w.scheduler.Add(k.key, k)
		}
	}
}

func (w *worker) sendBatch(ctx context.Context, rows []Row) error {
	if err := w.lease.await(ctx); err != nil {
		return err
	}
	batch := make([]events.Event, len(rows))
	for i, row := range rows {
		batch[i] = row.Event
	}
	return w.target.sendBatch(ctx, batch...)
}

// sendKey sends a key's rows one at a time. The scheduler calls it again after an error.
func (w *worker) sendKey(ctx context.Context, k *keyRows) error {
	for len(k.rows) > 0 {
		err := w.sendFirst(ctx, k)
		if errors.Is(err, events.ErrClosed) {
			w.stop(err)
		}
		if err != nil {
			if !k.failed {
				w.inFlight.markFailed(k)
				w.wake() // there is room to read more
			}
			return err
		}
		w.inFlight.markSent(k, 1)
		w.wake()
	}
	return nil
}

func (w *worker) sendFirst(ctx context.Context, k *keyRows) error {
	if err := w.lease.await(ctx); err != nil {
		return err
	}
	row := k.rows[0]
	if k.failed {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		data, err := w.Outbox.Data(call, row)
		if err != nil {
			w.report(ctx, err)
			return err
		}
		if data == nil {
			return nil // an operator has deleted it, which frees its key
		}
		row.Data = data
	}
	return w.target.send(ctx, row.Event)
}

func (w *worker) acknowledge(ctx context.Context) error {
	return w.inFlight.acknowledge(func(rows []Row) error {
		deleted, err := w.Outbox.Ack(ctx, w.sub, rows)
		w.Deleted.Add(deleted)
		return err
	})
}
