package tokenbucket

import (
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
)

var impl = harness.ForLimiter("textbook", New)

func TestLimiter(t *testing.T) {
	if err := harness.Check(impl); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkLimiter(b *testing.B) { harness.Bench(b, impl) }
