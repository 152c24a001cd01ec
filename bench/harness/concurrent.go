package harness

import (
	"sync/atomic"
	"time"
)

// checkGoroutines is how many goroutines a check calls from at once.
const checkGoroutines = 4

// A contest is a check on several goroutines. Its outcome depends on their timing, so it
// cannot be replayed or shrunk.
type contest struct {
	// before makes the implementation, and after inspects what the goroutines have left.
	before, after func() error
	// Each goroutine g calls step with i from 0 to steps-1.
	steps int
	step  func(g, i int) error
}

// run holds the contest several times, since on a busy machine the goroutines seldom overlap.
func (c contest) run() error {
	const maxRounds, maxTime = 30, 100 * time.Millisecond
	start := time.Now()
	for round := 0; round < maxRounds && time.Since(start) < maxTime; round++ {
		if err := checkWatchdog.call(c.before); err != nil {
			return err
		}
		if err := c.stepTogether(); err != nil {
			return err
		}
		if err := checkWatchdog.call(c.after); err != nil {
			return err
		}
	}
	return nil
}

func (c contest) stepTogether() error {
	var started atomic.Int64
	return checkWatchdog.run(checkGoroutines, func(g int, progress func()) error {
		// One goroutine could finish before another processor has woken, so the first holds
		// its own processor until it has company.
		for n := started.Add(1); n < 2; {
			n = started.Load()
		}
		for i := range c.steps {
			if err := c.step(g, i); err != nil {
				return err
			}
			progress()
		}
		return nil
	})
}
