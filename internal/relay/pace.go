package relay

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/internal/background"
)

// A round of statements costs about as much for one event as for a hundred. So under a
// steady stream of events, rounds are paceInterval apart and each takes what has gathered.
// After a quiet spell, paceBurst rounds wait for nothing.
const (
	paceInterval = 10 * time.Millisecond
	paceBurst    = 16
	// A worker that read this many events is behind, and does not wait.
	largeRead = 100
)

// A pace is a token bucket of rounds.
type pace struct{ due time.Time }

// wait returns when the next round may start, or when ctx ends.
func (p *pace) wait(ctx context.Context) {
	if full := time.Now().Add(-paceBurst * paceInterval); p.due.Before(full) {
		p.due = full
	}
	p.due = p.due.Add(paceInterval)
	if delay := time.Until(p.due); delay > 0 {
		_ = background.Sleep(ctx, delay)
	}
}
