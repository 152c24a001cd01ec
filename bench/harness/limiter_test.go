package harness_test

import (
	"context"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/ratelimit"
)

type buckets struct {
	bug
	count  float64
	per    time.Duration
	mu     sync.Mutex
	tokens map[string]float64
	at     map[string]time.Time
}

func (l *buckets) Allow(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bug == "one bucket" {
		key = ""
	}
	now, most := time.Now(), l.count
	if l.at[key].IsZero() {
		l.at[key], l.tokens[key] = now, l.count
		if l.bug == "starts empty" {
			l.tokens[key] = 0
		}
	}
	refill := l.count * float64(now.Sub(l.at[key])) / float64(l.per)
	switch l.bug {
	case "rounds refills down":
		refill = math.Floor(refill)
	case "never refills":
		refill = 0
	case "refills too slowly":
		refill /= 2
	case "refills too fast":
		refill *= 2
	case "no cap":
		most = math.Inf(1)
	}
	tokens := min(most, l.tokens[key]+refill)
	if l.bug == "checks, then charges" {
		letOthersRun(&l.mu)
	}
	allowed := tokens >= 1 || tokens >= 0 && l.bug == "one too many"
	if allowed || l.bug == "charges denials" {
		tokens--
	}
	l.at[key], l.tokens[key] = now, tokens
	return allowed
}

func TestLimiter(t *testing.T) {
	const newOne = "New(1, 365*24*time.Hour); "
	expectAllInBubbles(t, func(b bug) harness.Impl {
		return harness.ForLimiter("mine", func(count int, per time.Duration) *buckets {
			return &buckets{bug: b, count: float64(count), per: per, tokens: map[string]float64{}, at: map[string]time.Time{}}
		})
	}, map[bug]report{
		"starts empty":         {newOne + `Allow("a")`, "got false, want true"},
		"one too many":         {newOne + `Allow("a"); Allow("a")`, "got true, want false"},
		"one bucket":           {"", `Allow("b")`},
		"never refills":        {"", "still denied after 25ms"},
		"rounds refills down":  {"", "still denied after 25ms"},
		"charges denials":      {"", "still denied after 25ms"},
		"refills too slowly":   {"", "request 2 after an idle 25ms was denied"},
		"refills too fast":     {"", "want at most"},
		"no cap":               {"", "5 requests were admitted within 20ms; want at most 4"},
		"checks, then charges": {"", "when 4 goroutines"},
	})
}

type windows struct{ *ratelimit.Limiter }

func (w windows) Allow(key string) bool {
	d, _ := w.Limiter.Allow(context.Background(), key)
	return d.Allowed
}

func TestLimiterContractAdmitsWindows(t *testing.T) {
	for _, algorithm := range []ratelimit.Algorithm{ratelimit.FixedWindow, ratelimit.SlidingWindow} {
		assert.NoError(t, harness.Check(harness.ForLimiter(algorithm.String(), func(count int, per time.Duration) windows {
			l, err := ratelimit.New(ratelimit.Limit{Count: count, Per: per}, &ratelimit.Options{Algorithm: algorithm})
			assert.NoError(t, err)
			return windows{l}
		})))
	}
}
