package ratelimit

import (
	"cmp"
	"errors"
	"net/http"
	"runtime"
	"sync"
)

var (
	// ErrKeyBusy reports that a key has as many requests in flight as it may.
	ErrKeyBusy = errors.New("ratelimit: too many requests in flight for the key")
	// ErrBusy reports that as many requests are in flight as may be, in all.
	ErrBusy = errors.New("ratelimit: too many requests in flight")
)

// InFlight caps the requests that this process serves at once, in all and for each
// key. A rate cannot do that: when requests slow down, the same rate piles up more of
// them. It never queues, and is safe for concurrent use.
type InFlight struct {
	total, perKey int

	mu     sync.Mutex
	active int
	byKey  map[string]int // only the keys that have a request in flight
	shed   int64
}

// InFlightStats is a snapshot of an [InFlight].
type InFlightStats struct {
	// Active counts the requests in flight.
	Active int
	// Shed counts the requests refused with ErrBusy or ErrKeyBusy.
	Shed int64
}

// NewInFlight returns an InFlight that admits total requests at once, from 1 to
// [MaxKeys], and perKey of them for one key. A perKey of 0 caps only the total.
func NewInFlight(total, perKey int) (*InFlight, error) {
	if total < 1 || total > MaxKeys {
		return nil, invalidf("total %d is outside 1 to %d", total, MaxKeys)
	}
	if perKey < 0 || perKey > total {
		return nil, invalidf("perKey %d is outside 0 to the total, %d", perKey, total)
	}
	return &InFlight{total: total, perKey: perKey, byKey: map[string]int{}}, nil
}

// Acquire counts a request for key until release is called, or fails at once with
// [ErrKeyBusy], [ErrBusy] or, for a key over [MaxKeyBytes], [ErrInvalid]. Only the
// first call of release has any effect.
func (f *InFlight) Acquire(key string) (release func(), err error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.perKey > 0 && f.byKey[key] == f.perKey {
		f.shed++
		return nil, ErrKeyBusy
	}
	if f.active == f.total {
		f.shed++
		return nil, ErrBusy
	}
	f.active++
	if f.perKey > 0 {
		f.byKey[key]++
	}

	released := false
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if !released {
			released = true
			f.leave(key)
		}
	}, nil
}

func (f *InFlight) leave(key string) {
	f.active--
	if f.byKey[key] > 1 {
		f.byKey[key]--
	} else {
		delete(f.byKey, key)
	}
}

// Stats returns a snapshot.
func (f *InFlight) Stats() InFlightStats {
	f.mu.Lock()
	defer f.mu.Unlock()
	return InFlightStats{Active: f.active, Shed: f.shed}
}

// InFlightMiddlewareOptions configures [NewInFlightMiddleware]. Each field means what
// it does in [MiddlewareOptions].
type InFlightMiddlewareOptions struct {
	// Key is not called if there is no cap for each key.
	Key    KeyFunc
	Refuse func(http.ResponseWriter, *http.Request, Refusal)
}

// NewInFlightMiddleware returns a wrapper that counts each request in f until its
// handler returns or panics. It sheds the excess at once, with a Retry-After of a
// second: 429 when the key is at its cap, and 503 when the process is. Put it outside
// a limiter's middleware, so that a request which is shed costs no budget.
func NewInFlightMiddleware(f *InFlight, opts *InFlightMiddlewareOptions) (func(http.Handler) http.Handler, error) {
	if f == nil {
		return nil, invalidf("nil InFlight")
	}
	opts = cmp.Or(opts, &InFlightMiddlewareOptions{})
	o, err := MiddlewareOptions{Key: opts.Key, Refuse: opts.Refuse}.withDefaults()
	if err != nil {
		return nil, err
	}
	if f.perKey == 0 {
		o.Key = func(*http.Request) (string, error) { return "", nil }
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			key, err := o.Key(r)
			if err != nil {
				o.Refuse(w, r, Refusal{Status: http.StatusBadRequest, Err: err})
				return
			}
			release, err := f.Acquire(key)
			if err != nil {
				o.Refuse(w, r, refusalOf(w.Header(), err))
				return
			}
			defer release()
			// A handler that never blocks would end before the next request was counted, and
			// the backlog would grow unseen in the scheduler. This lets the others be counted.
			runtime.Gosched()
			next.ServeHTTP(w, r)
		})
	}, nil
}
