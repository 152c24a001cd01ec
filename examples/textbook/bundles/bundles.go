// Package bundles lets many servers hand out keys that never collide, without asking a
// database for each. A server reserves a bundle of numbers from one shared counter, and
// serves them from memory. A crash wastes the rest of a bundle, and repeats nothing.
//
// Its keys count up, so whoever sees one can guess the next. Every caller waits while a
// bundle is fetched, for however long the store takes.
//
// The real package, gathuni/kgs, scrambles the numbers with a secret, fetches the next bundle
// before this one runs out, and keeps the counter in SQL or a synced file. It gains by not
// waiting: with a store that answers at once, and no scrambling, it takes about 1.3 times as long.
package bundles

import (
	"sync"

	"github.com/gathuni/gathuni/base62"
)

// firstKey is 62^6. Counting from there gives every key seven characters.
const firstKey = 56_800_235_584

// A Server hands out keys. It owns the numbers from next up to, but not including, end.
type Server struct {
	reserve func(n int64) (first int64, err error)
	bundle  int64

	mu        sync.Mutex
	next, end int64
}

// New returns a server that takes bundle numbers at a time. reserve adds n to the shared
// counter and returns its value before, in one atomic step, as this does in SQL:
//
//	UPDATE counter SET value = value + $1 RETURNING value - $1
func New(reserve func(n int64) (first int64, err error), bundle int64) *Server {
	return &Server{reserve: reserve, bundle: bundle}
}

// Next returns a key that no server has returned before.
func (s *Server) Next() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == s.end {
		first, err := s.reserve(s.bundle)
		if err != nil {
			return "", err // we own nothing, and the next call asks again
		}
		s.next, s.end = first, first+s.bundle
	}
	n := s.next
	s.next++
	return base62.Encode(uint64(firstKey + n)), nil
}
