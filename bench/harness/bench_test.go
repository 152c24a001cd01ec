package harness_test

import (
	"os"
	"os/exec"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/examples/textbook/bundles"
	"github.com/gathuni/gathuni/examples/textbook/counter"
	"github.com/gathuni/gathuni/examples/textbook/tokenbucket"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
)

const scenarioVariable = "HARNESS_SCENARIO"

// These pass their checks, and go wrong only at the size of a workload.
type (
	frozenIndex  struct{ harness.Index }
	leakyCounter struct{ harness.Counter }
	tiredLimiter struct {
		harness.Limiter
		calls atomic.Int64
	}
)

func (x frozenIndex) Set(id uint64, p geo.Point, at time.Time) error {
	if id > 1000 && id < 1<<32 {
		return nil
	}
	return x.Index.Set(id, p, at)
}

func (c leakyCounter) Add(key string, delta int64) {
	if key != "post:0" {
		c.Counter.Add(key, delta)
	}
}

func (l *tiredLimiter) Allow(key string) bool {
	if key == "user:10000000" && l.calls.Add(1) > 10 {
		panic("tired")
	}
	return l.Limiter.Allow(key)
}

func newTree(geo.Box, int) harness.Index {
	tree, _ := quadtree.New[uint64](nil) // the defaults are valid
	return tree
}

// BenchmarkScenario is for runScenario, since only go test can make a testing.B that prints.
func BenchmarkScenario(b *testing.B) {
	mine := harness.ForBase62("mine", codec{}, nil)
	switch os.Getenv(scenarioVariable) {
	case "":
		b.Skip()
	case "right":
		harness.Bench(b, mine, harness.ForBase62("other", codec{}, nil).Only("decode"))
		harness.Bench(b, listWith("").Only("goroutines=2", "page", "memory"))
		harness.Bench(b, harness.ForKeys("mine", bundles.New))
		harness.Bench(b, harness.ForCounter("mine", counter.New))
		harness.Bench(b, harness.ForLimiter("mine", tokenbucket.New).Only("goroutines=2"))
	case "fails its check":
		harness.Bench(b, mine, harness.ForBase62("other", codec{"not reversed"}, nil))
	case "loses drivers":
		harness.Bench(b, harness.ForIndex("mine", func(area geo.Box, n int) frozenIndex { return frozenIndex{newTree(area, n)} }, nil))
	case "loses adds":
		harness.Bench(b, harness.ForCounter("mine", func() leakyCounter { return leakyCounter{counter.New()} }))
	case "panics":
		harness.Bench(b, harness.ForLimiter("mine", func(count int, per time.Duration) *tiredLimiter {
			return &tiredLimiter{Limiter: tokenbucket.New(count, per)}
		}).Only("hot"))
	case "no impl":
		harness.Bench(b)
	case "same name":
		harness.Bench(b, mine, mine)
	case "two contracts":
		harness.Bench(b, mine, harness.ForCounter("other", counter.New))
	case "no workload":
		harness.Bench(b, mine.Only("encode"))
	}
}

// runScenario returns the output, and the names of the benchmarks that have a result in it.
func runScenario(t *testing.T, scenario string) (output string, names []string, err error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$", "-test.bench=Scenario", "-test.short", "-test.benchtime=3000x")
	cmd.Env = append(os.Environ(), scenarioVariable+"="+scenario)
	text, err := cmd.CombinedOutput()
	result := regexp.MustCompile(`(?m)^BenchmarkScenario/(\S+?)(?:-\d+)?\s+\d+\s+[\d.]+ (?:ns/op|B/item)`)
	for _, found := range result.FindAllStringSubmatch(string(text), -1) {
		names = append(names, found[1])
	}
	return string(text), names, err
}

func TestBenchTimesEachSideUnderOneName(t *testing.T) {
	t.Parallel()
	output, names, err := runScenario(t, "right")
	require.NoError(t, err, output)
	want := []string{"work=decode/goroutines=1/impl=other"}
	for _, work := range []string{
		"append-7/goroutines=1", "append-7/goroutines=2", "append-64bit/goroutines=1", "decode/goroutines=1",
		"add/goroutines=2", "page/goroutines=1", "memory", "next/goroutines=1", "next/goroutines=2",
		"zipf/goroutines=1", "zipf/goroutines=2", "million-keys/goroutines=2", "hot-admitted/goroutines=2",
		"hot-denied/goroutines=2",
	} {
		want = append(want, "work="+work+"/impl=gathuni", "work="+work+"/impl=mine")
	}
	assert.ElementsMatch(t, want, names)
}

func TestBenchGivesAWrongImplNoTime(t *testing.T) {
	t.Parallel()
	for scenario, want := range map[string]string{
		"fails its check": "Append(nil, 62)",
		"loses drivers":   "is missing",
		"loses adds":      "the counts sum to",
		"panics":          "panic: tired",
		"no impl":         "no Impl",
		"same name":       "the name mine is taken",
		"two contracts":   "different contracts",
		"no workload":     "no workload",
	} {
		output, names, err := runScenario(t, scenario)
		assert.Error(t, err, scenario)
		assert.Contains(t, output, want, scenario)
		for _, name := range names {
			assert.Contains(t, name, "impl=gathuni", scenario)
		}
	}
}
