package ratelimit

import (
	"container/list"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// waitQueues holds a first-come, first-served queue for each key that has waiters.
type waitQueues struct {
	mu      sync.Mutex
	byID    map[queueID]*waitQueue
	waiting atomic.Int64 // in all queues
}

// A queueID names the keys that callers wait for, and the limits that they wait under.
type queueID struct {
	name   string
	limits [MaxRules]Limit
}

type waitQueue struct {
	id      queueID
	waiters list.List // of *waiter
	wanted  int64     // the sum of the waiters' wanted
	retryAt time.Time // when the first waiter asks again
}

type waiter struct {
	queue   *waitQueue
	element *list.Element
	wanted  int           // the units that it has yet to spend
	atFront chan struct{} // closed when the waiter is first in its queue
}

func (qs *waitQueues) exists(id queueID) bool {
	if qs.waiting.Load() == 0 {
		return false
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return qs.byID[id] != nil
}

// join adds a waiter to the back of a queue. It returns the units wanted ahead of
// it, and how long it will be before the first waiter asks again.
func (qs *waitQueues) join(id queueID, cost int) (w *waiter, ahead int64, untilRetry time.Duration) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	w = &waiter{queue: qs.byID[id], wanted: cost, atFront: make(chan struct{})}
	if w.queue == nil {
		if qs.byID == nil {
			qs.byID = map[queueID]*waitQueue{}
		}
		id.name = strings.Clone(id.name)
		w.queue = &waitQueue{id: id}
		qs.byID[id] = w.queue
		close(w.atFront)
	}
	w.element = w.queue.waiters.PushBack(w)
	ahead = w.queue.wanted
	w.queue.wanted += int64(cost)
	qs.waiting.Add(1)
	return w, ahead, time.Until(w.queue.retryAt)
}

// announce tells later arrivals how many units the first waiter still wants, and
// how soon it will ask for them.
func (qs *waitQueues) announce(w *waiter, wanted int, after time.Duration) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	w.queue.wanted += int64(wanted - w.wanted)
	w.wanted = wanted
	w.queue.retryAt = time.Now().Add(after)
}

func (qs *waitQueues) leave(w *waiter) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := w.queue
	wasFirst := q.waiters.Front() == w.element
	q.waiters.Remove(w.element)
	q.wanted -= int64(w.wanted)
	qs.waiting.Add(-1)

	next := q.waiters.Front()
	switch {
	case next == nil:
		delete(qs.byID, q.id)
	case wasFirst:
		q.retryAt = time.Time{}
		close(next.Value.(*waiter).atFront)
	}
}
