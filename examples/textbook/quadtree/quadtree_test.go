package quadtree

import (
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/geo"
)

var impl = harness.ForIndex("textbook", func(geo.Box, int) *Tree { return New() }, nil)

func TestIndex(t *testing.T) {
	if err := harness.Check(impl); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkIndex(b *testing.B) { harness.Bench(b, impl) }
