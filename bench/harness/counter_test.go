package harness_test

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gathuni/gathuni/bench/harness"
)

// letOthersRun unlocks mu until every other goroutine of the bubble has had a turn. That
// provokes a lost update in every run, with no data race.
func letOthersRun(mu *sync.Mutex) {
	mu.Unlock()
	time.Sleep(time.Nanosecond)
	mu.Lock()
}

// expectAllInBubbles is expectAll on a fake clock.
func expectAllInBubbles(t *testing.T, with func(bug) harness.Impl, reports map[bug]report) {
	for b, want := range reports {
		t.Run(string(b), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				expect(t, with(b), want)
				time.Sleep(time.Minute) // for the goroutines that the first failure left running
			})
		})
	}
	expectAll(t, with, nil)
}

type tally struct {
	bug
	mu            sync.Mutex
	live, flushed map[string]int64
}

func (c *tally) key(key string) string {
	switch c.bug {
	case "folds case":
		return strings.ToLower(key)
	case "cuts long keys":
		return key[:min(len(key), 32)]
	}
	return key
}

func (c *tally) Add(key string, delta int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.live[c.key(key)] + delta
	switch c.bug {
	case "32 bits":
		n = int64(int32(n))
	case "stops at zero":
		n = max(n, 0)
	case "loses updates":
		letOthersRun(&c.mu)
	}
	c.live[c.key(key)] = n
}

func (c *tally) Count(key string) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.live[c.key(key)] + c.flushed[c.key(key)]
}

func (c *tally) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, n := range c.live {
		if c.bug == "flush overwrites" {
			c.flushed[key] = 0
		}
		c.flushed[key] += n
	}
	if c.bug == "flush is not atomic" {
		letOthersRun(&c.mu)
	}
	if c.bug != "flush keeps the shards" {
		clear(c.live)
	}
}

func TestCounter(t *testing.T) {
	expectAllInBubbles(t, func(b bug) harness.Impl {
		return harness.ForCounter("mine", func() *tally {
			return &tally{bug: b, live: map[string]int64{}, flushed: map[string]int64{}}
		})
	}, map[bug]report{
		"folds case":             {"", `"A"`},
		"cuts long keys":         {"", "tenant:"},
		"32 bits":                {"", "214748364"},
		"stops at zero":          {`New(); Add("a", -1); Count("a")`, "got 0, want -1"},
		"flush keeps the shards": {"", "Flush()"},
		"flush overwrites":       {"", "Flush()"},
		"loses updates":          {"", "when 4 goroutines"},
		"flush is not atomic":    {"", "when 4 goroutines"},
	})
}
