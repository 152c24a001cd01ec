package harness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/gathuni/gathuni/counter"
)

// A Counter holds a number for each key. It is safe for concurrent use. A key is 1 to 64
// bytes of UTF-8, and keys that differ in any byte are apart.
//
// If it also has a method Flush(), the check calls that between the other calls and at the
// same time as them. A flush changes no count.
type Counter interface {
	// Add adds delta, which is up to 2^32 either side of zero. A count may be negative.
	Add(key string, delta int64)
	// Count returns the sum of the adds to key that have returned, and perhaps of some that
	// are in flight, each once. A key that has had none counts 0.
	Count(key string) int64
}

type flusher interface{ Flush() }

// ForCounter describes the empty counters that newCounter makes. Its one workload, zipf, adds
// 1 to one of 5,000 known keys, of which a few get most of the adds. Nothing flushes meanwhile.
func ForCounter[C Counter](name string, newCounter func() C) Impl {
	open := func() Counter { return newCounter() }
	return Impl{
		name: name, contract: "Counter", workloads: timed("work=zipf", counting(open), 1, 2),
		checks: []func() error{
			func() error {
				return checkScripts(randomScripts(counterScript), func() player[counterCall] { return counterPlayer(open) })
			},
			func() error { return checkCounterConcurrently(open) },
		},
		gathuni: gathuniCounterImpl,
	}
}

func gathuniCounterImpl() Impl {
	return ForCounter(gathuniName, func() gathuniCounter {
		return gathuniCounter{must(counter.New(counter.NewMemorySink(), nil))}
	})
}

type gathuniCounter struct{ counts *counter.Sharded }

func (c gathuniCounter) Add(key string, delta int64) {
	if err := c.counts.Add(requestContext, key, delta); err != nil {
		panic(err)
	}
}

func (c gathuniCounter) Count(key string) int64 { return must(c.counts.Count(requestContext, key)) }

func (c gathuniCounter) Flush() {
	if err := c.counts.Flush(requestContext); err != nil {
		panic(err)
	}
}

// A counterCall is New(), Add(key, delta), Count(key) or Flush().
type counterCall struct {
	method string
	key    int
	delta  int64
}

func (c counterCall) String() string {
	switch c.method {
	case "Add":
		return fmt.Sprintf("Add(%q, %d)", keyText(c.key), c.delta)
	case "Count":
		return fmt.Sprintf("Count(%q)", keyText(c.key))
	}
	return c.method + "()"
}

func (c counterCall) Simpler() []counterCall {
	return slices.Concat(
		vary(c, func(c *counterCall) *int { return &c.key }, towards(0, c.key)),
		vary(c, func(c *counterCall) *int64 { return &c.delta }, towards(0, c.delta)),
	)
}

func counterScript(r *rand.Rand, calls int) []counterCall {
	keys := pick(r, 1, 2, calls)
	script := []counterCall{{method: "New"}}
	for range calls {
		c := counterCall{method: pick(r, "Add", "Add", "Add", "Count", "Count", "Flush"), key: r.IntN(keys)}
		if c.method == "Add" {
			c.delta = pick[int64](r, 1, 1, 1, 0, 2, -1, -3, 1<<32, -1<<32)
		}
		script = append(script, c)
	}
	return script
}

func counterPlayer(open func() Counter) player[counterCall] {
	var counts Counter
	want := map[int]int64{}
	return func(c counterCall) error {
		switch c.method {
		case "New":
			counts = open()
		case "Add":
			counts.Add(keyText(c.key), c.delta)
			want[c.key] += c.delta
		case "Flush":
			flush(counts)
		default:
			if got := counts.Count(keyText(c.key)); got != want[c.key] {
				return wrongf("got %d, want %d", got, want[c.key])
			}
		}
		return nil
	}
}

func flush(c Counter) {
	if f, ok := c.(flusher); ok {
		f.Flush()
	}
}

// checkCounterConcurrently has the goroutines move together from one new key to the next.
func checkCounterConcurrently(open func() Counter) error {
	const keys, adds = 200, 50 // for each key, by each goroutine
	var counts Counter
	err := contest{
		before: func() error {
			counts = open()
			return nil
		},
		steps: keys,
		step: func(g, i int) error {
			key := strconv.Itoa(i)
			for range adds {
				counts.Add(key, 1)
			}
			if (i+g)%checkGoroutines == 0 {
				flush(counts)
			}
			if got := counts.Count(key); got < adds || got > adds*checkGoroutines {
				return wrongf("Count(%q) is %d, want %d to %d", key, got, adds, adds*checkGoroutines)
			}
			return nil
		},
		after: func() error {
			for i := range keys {
				if got := counts.Count(strconv.Itoa(i)); got != adds*checkGoroutines {
					return wrongf(`Count("%d") is %d at the end, want %d`, i, got, adds*checkGoroutines)
				}
			}
			return nil
		},
	}.run()
	return during(err, "when %d goroutines each add 1 to a key %d times, and flush and count", checkGoroutines, adds)
}
