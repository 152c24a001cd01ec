package background

import (
	"sync"
	"time"
)

// A LogThrottle keeps a failure that repeats thousands of times from flooding a
// log. Its zero value is ready to use, and it is safe for concurrent use.
type LogThrottle struct {
	mu     sync.Mutex
	second int64
	lines  int
}

// Allow reports whether to write one more line. It allows perSecond in each second.
func (t *LogThrottle) Allow(perSecond int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now().Unix()
	if now != t.second {
		t.second = now
		t.lines = 0
	}
	t.lines++
	return t.lines <= perSecond
}
