package harness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

// A Limiter gives each key a budget of count requests in a period, by the real clock. It is
// safe for concurrent use. A key is 1 to 64 bytes, and keys that differ in any byte are apart.
// A token bucket, a sliding log and a fixed window all keep these rules:
//
//   - A key's first count requests are admitted. With a period of a year, no more are
//     admitted while a check or a workload runs.
//   - When a period and a quarter have passed since a key was last admitted, its next count
//     requests are admitted. Denials in that time cost nothing.
//   - However long a key was idle, it is admitted at most 2×count times in a span shorter than
//     a period, and count more for each whole period in the span.
type Limiter interface {
	// Allow reports whether a request is admitted, and if so charges it to key.
	Allow(key string) bool
}

const (
	// year is a period so long that no budget comes back during a run.
	year = 365 * 24 * time.Hour
	// shortPeriod is one that a check can wait for.
	shortPeriod = 20 * time.Millisecond
)

type openLimiter func(count int, per time.Duration) Limiter

// ForLimiter describes the limiters that newLimiter makes, with a count of 1 to 2,000,000,000
// and a period of 20 ms to a year. The workloads have a period of a year and keys of 13 bytes:
//
//   - million-keys admits a request for one of 1,000,000 known keys, in random order.
//   - hot-admitted admits every request, all for one key.
//   - hot-denied denies every request, all for one key that has spent its budget.
//   - memory is the bytes for one of 1,000,000 keys, less its text.
func ForLimiter[L Limiter](name string, newLimiter func(count int, per time.Duration) L) Impl {
	open := func(count int, per time.Duration) Limiter { return newLimiter(count, per) }
	return Impl{
		name: name, contract: "Limiter", workloads: limiterWorkloads(open),
		checks: []func() error{
			func() error {
				return checkScripts(randomScripts(limiterScript), func() player[limiterCall] { return limiterPlayer(open) })
			},
			func() error { return checkRefill(open) },
			func() error { return checkLimiterConcurrently(open) },
		},
		gathuni: gathuniLimiterImpl,
	}
}

func gathuniLimiterImpl() Impl {
	return ForLimiter(gathuniName, func(count int, per time.Duration) gathuniLimiter {
		return gathuniLimiter{must(ratelimit.New(ratelimit.Limit{Count: count, Per: per}, nil))}
	})
}

type gathuniLimiter struct{ limiter *ratelimit.Limiter }

func (l gathuniLimiter) Allow(key string) bool {
	d, err := l.limiter.Allow(requestContext, key)
	return d.Allowed && err == nil
}

// A limiterCall is New(count, year) if it has a count, and otherwise Allow(key).
type limiterCall struct{ count, key int }

func (c limiterCall) String() string {
	if c.count > 0 {
		return fmt.Sprintf("New(%d, 365*24*time.Hour)", c.count)
	}
	return fmt.Sprintf("Allow(%q)", keyText(c.key))
}

func (c limiterCall) Simpler() []limiterCall {
	return slices.Concat(
		vary(c, func(c *limiterCall) *int { return &c.count }, towards(min(1, c.count), c.count)),
		vary(c, func(c *limiterCall) *int { return &c.key }, towards(0, c.key)),
	)
}

func limiterScript(r *rand.Rand, calls int) []limiterCall {
	keys := pick(r, 1, 2, calls/2)
	script := []limiterCall{{count: pick(r, 1, 2, 1+r.IntN(calls), 1+r.IntN(calls), hotBudget)}}
	for range calls {
		script = append(script, limiterCall{key: r.IntN(keys)})
	}
	return script
}

func limiterPlayer(open openLimiter) player[limiterCall] {
	var limiter Limiter
	var count int
	asked := map[int]int{}
	return func(c limiterCall) error {
		if c.count > 0 {
			limiter, count = open(c.count, year), c.count
			return nil
		}
		asked[c.key]++
		if got, want := limiter.Allow(keyText(c.key)), asked[c.key] <= count; got != want {
			return wrongf("got %v, want %v, as this is the key's request number %d", got, want, asked[c.key])
		}
		return nil
	}
}

// checkRefill waits on the real clock. It reads the clock on whichever side of a call favours
// the limiter, so a busy machine can hide a fault but cannot invent one.
func checkRefill(open openLimiter) error {
	const count, per, refilled, pause = 2, shortPeriod, shortPeriod * 5 / 4, shortPeriod / 40
	return during(checkWatchdog.call(func() error {
		limiter := open(count, per)
		spend := func(when string) error {
			for i := range count {
				if !limiter.Allow("a") {
					return wrongf("request %d %s was denied", i+1, when)
				}
			}
			return nil
		}
		if err := spend("of a new key"); err != nil {
			return err
		}
		for spent := time.Now(); ; time.Sleep(pause) {
			waited := time.Since(spent)
			if limiter.Allow("a") {
				break
			}
			if waited >= refilled {
				return wrongf("a key that spent its budget and then asked every %v was still denied after %v", pause, refilled)
			}
		}
		time.Sleep(refilled)
		if err := spend(fmt.Sprintf("after an idle %v", refilled)); err != nil {
			return err
		}
		time.Sleep(3 * per)
		start := time.Now()
		for admitted := 0; time.Since(start) < 2*per; time.Sleep(pause) {
			for limiter.Allow("a") {
				admitted++
				periods := int(time.Since(start) / per)
				if most := count * (2 + periods); admitted > most {
					return wrongf("after an idle %v, %d requests were admitted within %v; want at most %d",
						3*per, admitted, time.Duration(periods+1)*per, most)
				}
			}
		}
		return nil
	}), `with New(%d, %d*time.Millisecond) and Allow("a")`, count, per.Milliseconds())
}

// checkLimiterConcurrently has the goroutines move together from one new key to the next.
func checkLimiterConcurrently(open openLimiter) error {
	const keys, count = 1000, 10
	var limiter Limiter
	var admitted [checkGoroutines][keys]int
	err := contest{
		before: func() error {
			limiter = open(count, year)
			clear(admitted[:])
			return nil
		},
		steps: keys,
		step: func(g, i int) error {
			key := strconv.Itoa(i)
			for range count {
				if limiter.Allow(key) {
					admitted[g][i]++
				}
			}
			return nil
		},
		after: func() error {
			for i := range keys {
				total := 0
				for g := range admitted {
					total += admitted[g][i]
				}
				if total != count {
					return wrongf(`"%d" was admitted %d times, want %d`, i, total, count)
				}
			}
			return nil
		},
	}.run()
	return during(err, "when %d goroutines each ask %d times for a key with a count of %[2]d", checkGoroutines, count)
}
