// Package tokenbucket limits how often each key may ask. A key has a bucket of tokens, which
// refills at a steady rate, and a request takes one. Nothing runs in the background: a
// request works out how many tokens have come since the last one.
//
// It serves one process, and never forgets a key, so callers who make keys up can fill its memory.
//
// The real package, gathuni/ratelimit, bounds its memory, says when to retry, counts in exact
// integers and can share budgets through Redis or SQL. It has many locks, and keeps each
// bucket beside its key: with a million keys it is about twice as fast.
package tokenbucket

import (
	"sync"
	"time"
)

// A Limiter holds a bucket for each key.
type Limiter struct {
	capacity  float64
	perSecond float64

	mu      sync.Mutex
	buckets map[string]*bucket
}

type bucket struct {
	tokens float64   // a float, or frequent requests would round every refill down to nothing
	at     time.Time // when tokens was last brought up to date
}

// New returns a limiter whose buckets hold count tokens, and take per to refill from empty.
func New(count int, per time.Duration) *Limiter {
	return &Limiter{capacity: float64(count), perSecond: float64(count) / per.Seconds(), buckets: map[string]*bucket{}}
}

// Allow takes a token from key's bucket, if it has one.
func (l *Limiter) Allow(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now() // under the lock, so that a bucket's time never goes back
	b, known := l.buckets[key]
	if !known {
		b = &bucket{tokens: l.capacity, at: now}
		l.buckets[key] = b
	}
	b.tokens = min(l.capacity, b.tokens+now.Sub(b.at).Seconds()*l.perSecond)
	b.at = now
	if b.tokens < 1 {
		return false
	}
	b.tokens--
	return true
}
