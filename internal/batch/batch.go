// Package batch lets concurrent calls share round trips to a server.
//
// A [Batcher] uses no timer. It allows only a few round trips in flight to each
// destination. A call that finds one free leaves at once. Those that do not gather in
// a batch, which leaves when a round trip ends. So a lone call waits for nothing, and
// the busier the server, the larger the batches.
package batch

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// A Batcher gathers items and sends them together. Set its fields before its first
// use; it is then safe for concurrent use.
type Batcher[T any] struct {
	// Send sends one batch, and returns by the time that ctx ends. Its error goes to
	// every caller in the batch.
	Send func(ctx context.Context, items []T) error
	// MaxSize bounds the items in a batch, and MaxInFlight the batches being sent to
	// one destination.
	MaxSize, MaxInFlight int
	// Timeout bounds a batch's wait and its Send together.
	Timeout time.Duration

	mu     sync.Mutex
	queues map[string]*queue[T] // by destination, while it has a batch
}

// A queue holds the batches for one destination.
type queue[T any] struct {
	inFlight chan struct{} // a semaphore
	open     *batch[T]     // the batch that new items join, if any
	batches  int
}

type batch[T any] struct {
	items     []T
	abandoned []bool // for each item, whether its caller has stopped waiting
	waiting   int
	cancel    context.CancelFunc
	done      chan struct{}
	err       error // set before done is closed
}

// Do sends item with whatever else is waiting for the same destination, and returns
// when Send has, or when ctx ends. In that case Send may still get the item, but only
// if its batch had already left. A destination that hangs delays no other.
func (b *Batcher[T]) Do(ctx context.Context, destination string, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	q, joined, index := b.join(ctx, destination, item)
	select {
	case <-joined.done:
		return joined.err
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	joined.abandoned[index] = true
	joined.waiting--
	if joined.waiting == 0 {
		q.close(joined)
		joined.cancel()
	}
	return ctx.Err()
}

// join adds item to the destination's open batch, which it starts if need be.
func (b *Batcher[T]) join(ctx context.Context, destination string, item T) (q *queue[T], joined *batch[T], index int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queues == nil {
		b.queues = map[string]*queue[T]{}
	}
	q = b.queues[destination]
	if q == nil {
		q = &queue[T]{inFlight: make(chan struct{}, b.MaxInFlight)}
		b.queues[destination] = q
	}
	if q.open == nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), b.Timeout)
		q.open = &batch[T]{cancel: cancel, done: make(chan struct{})}
		q.batches++
		go b.run(ctx, destination, q, q.open)
	}
	joined = q.open
	joined.items = append(joined.items, item)
	joined.abandoned = append(joined.abandoned, false)
	joined.waiting++
	if len(joined.items) == b.MaxSize {
		q.close(joined)
	}
	return q, joined, len(joined.items) - 1
}

// close keeps further items out of a batch.
func (q *queue[T]) close(full *batch[T]) {
	if q.open == full {
		q.open = nil
	}
}

// run is a batch's goroutine. It waits for a free round trip, and sends the items
// whose callers still wait.
func (b *Batcher[T]) run(ctx context.Context, destination string, q *queue[T], next *batch[T]) {
	defer next.cancel()
	select {
	case q.inFlight <- struct{}{}:
		runtime.Gosched() // the callers whom the last reply woke may be about to join
		next.err = b.Send(ctx, b.take(q, next))
		<-q.inFlight
	case <-ctx.Done():
		next.err = ctx.Err()
	}

	b.mu.Lock()
	q.close(next)
	q.batches--
	if q.batches == 0 {
		delete(b.queues, destination)
	}
	b.mu.Unlock()
	close(next.done)
}

// take closes a batch, and returns the items that are still wanted.
func (b *Batcher[T]) take(q *queue[T], next *batch[T]) []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	q.close(next)
	wanted := next.items[:0]
	for i, item := range next.items {
		if !next.abandoned[i] {
			wanted = append(wanted, item)
		}
	}
	return wanted
}
