package bundles

import (
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
)

var impl = harness.ForKeys("textbook", New)

func TestKeys(t *testing.T) {
	if err := harness.Check(impl); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkKeys(b *testing.B) { harness.Bench(b, impl) }
