package harness_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
)

type server struct {
	bug
	reserve           func(n int64) (int64, error)
	mu                sync.Mutex
	bundle, next, end int64
	err               error
}

func (s *server) Next() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil && s.bug == "never retries" {
		return "", s.err
	}
	if s.next >= s.end && s.bug != "counts alone" {
		var first int64
		if first, s.err = s.reserve(s.bundle); s.err != nil && s.bug != "ignores errors" {
			return "", s.err
		}
		s.next, s.end = first, first+s.bundle
		switch s.bug {
		case "takes one too many":
			s.end++
		case "asks for each key":
			s.end = first + 1
		}
	}
	n := s.next
	if s.bug == "reads, then counts" {
		letOthersRun(&s.mu)
	}
	s.next = n + 1
	if s.bug == "empty keys" {
		return "", nil
	}
	return strconv.FormatInt(n, 10), nil
}

func TestKeys(t *testing.T) {
	expectAllInBubbles(t, func(b bug) harness.Impl {
		return harness.ForKeys("mine", func(reserve func(int64) (int64, error), bundle int64) *server {
			return &server{bug: b, reserve: reserve, bundle: bundle}
		})
	}, map[bug]report{
		"empty keys":         {"a, b := New(reserve, 1), New(reserve, 1); a.Next()", "an empty key"},
		"counts alone":       {"", `the key "0" was given out twice`},
		"takes one too many": {"", "given out twice"},
		"ignores errors":     {"", "the next call to reserve will fail"},
		"never retries":      {"", "but the store is up"},
		"asks for each key":  {"", "has called reserve"},
		"reads, then counts": {"", "when 4 goroutines"},
	})
}
