package counter

import (
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
)

var impl = harness.ForCounter("textbook", New)

func TestCounter(t *testing.T) {
	if err := harness.Check(impl); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkCounter(b *testing.B) { harness.Bench(b, impl) }
