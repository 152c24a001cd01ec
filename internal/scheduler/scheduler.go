// Package scheduler runs work in order for each key, and different keys concurrently.
// The event logs and the outbox's relay all deliver through it.
//
// Each key has a queue, and only the item at its front is ever tried. A key is in
// one of four states:
//
//	ready ──▶ running ──▶ in backoff ──▶ due ──▶ ready
//	  ▲          │ success
//	  └──────────┘
//
// Only a running key holds a worker, so keys that keep failing delay no other.
package scheduler

import (
	"context"
	"sync"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

var backoff = background.Backoff{First: 10 * time.Millisecond, Max: 5 * time.Second}

// retryGap is how long a retry that failed keeps its share of the workers. In an
// outage every key fails, and this bounds their retries to some hundreds a second.
const retryGap = 10 * time.Millisecond

// A Scheduler retries each item until it succeeds. It is safe for concurrent use.
// It does not bound its queues: the caller decides how much to add.
type Scheduler[T any] struct {
	ctx        context.Context
	cancel     context.CancelFunc
	try        func(context.Context, T) error
	maxWorkers int
	// Retries may take only half of the workers. Otherwise a few hundred keys that
	// fail slowly, by a timeout say, would keep them all busy.
	maxRetries int
	goroutines sync.WaitGroup

	mu      sync.Mutex
	queues  map[string]*queue[T]
	ready   []*queue[T] // waiting for a worker
	due     []*queue[T] // backoff is over, but maxRetries are under way
	workers int
	running int // workers that are inside try
	retries int
}

// A queue holds the items of one key. The first stays until it succeeds.
type queue[T any] struct {
	key      string
	items    []T
	failures int // of the first item
}

// New returns a scheduler that calls try from up to that many workers, until ctx
// ends or Stop is called. A worker exists only while it has work.
func New[T any](ctx context.Context, workers int, try func(context.Context, T) error) *Scheduler[T] {
	ctx, cancel := context.WithCancel(ctx)
	return &Scheduler[T]{
		ctx:        ctx,
		cancel:     cancel,
		try:        try,
		maxWorkers: workers,
		maxRetries: max(1, workers/2),
		queues:     map[string]*queue[T]{},
	}
}

// Add queues item behind the earlier items of key. It does not wait.
func (s *Scheduler[T]) Add(key string, item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queues[key]
	if q == nil {
		q = &queue[T]{key: key}
		s.queues[key] = q
		s.ready = append(s.ready, q)
	}
	q.items = append(q.items, item)
	s.dispatch()
}

// Stop cancels the calls of try, and waits for them. Queued items are abandoned.
func (s *Scheduler[T]) Stop() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.goroutines.Wait()
}

// dispatch makes due keys ready, and starts workers for the ready keys.
// It needs s.mu held.
func (s *Scheduler[T]) dispatch() {
	if s.ctx.Err() != nil {
		return
	}
	for len(s.due) > 0 && s.retries < s.maxRetries {
		s.retries++
		s.ready = append(s.ready, popFront(&s.due))
	}
	for s.workers < min(s.maxWorkers, s.running+len(s.ready)) {
		s.workers++
		s.goroutines.Go(s.work)
	}
}

// work tries one item of each ready key in turn, so a busy key delays no other.
func (s *Scheduler[T]) work() {
	s.mu.Lock()
	for len(s.ready) > 0 && s.ctx.Err() == nil {
		q := popFront(&s.ready)
		item := q.items[0]
		s.running++
		s.mu.Unlock()

		err := s.try(s.ctx, item)

		s.mu.Lock()
		s.running--
		if err == nil {
			s.succeeded(q)
		} else {
			s.failed(q)
		}
		s.dispatch()
	}
	s.workers--
	s.mu.Unlock()
}

func (s *Scheduler[T]) succeeded(q *queue[T]) {
	if q.failures > 0 {
		s.retries--
		q.failures = 0
	}
	popFront(&q.items)
	if len(q.items) == 0 {
		delete(s.queues, q.key)
	} else {
		s.ready = append(s.ready, q)
	}
}

func (s *Scheduler[T]) failed(q *queue[T]) {
	if q.failures > 0 {
		s.after(retryGap, func() { s.retries-- })
	}
	q.failures++
	s.after(backoff.Delay(q.failures), func() { s.due = append(s.due, q) })
}

// after makes a change under the lock once d has passed, and acts on it.
func (s *Scheduler[T]) after(d time.Duration, change func()) {
	time.AfterFunc(d, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		change()
		s.dispatch()
	})
}

func popFront[T any](list *[]T) T {
	first := (*list)[0]
	clear((*list)[:1]) // or the array would keep it from the garbage collector
	*list = (*list)[1:]
	return first
}
