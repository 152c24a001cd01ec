package ninecells

import (
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/geo"
)

var impl = harness.ForIndex("textbook", func(geo.Box, int) *Index { return New() }, &harness.IndexOptions{CityOnly: true})

// The harness times every index beside the quadtree. This is gathuni's own nine-cell search.
var geoIndex = harness.ForIndex("geo.Index", func(geo.Box, int) *geo.Index[uint64] {
	index, _ := geo.NewIndex[uint64](nil) // the defaults are valid
	return index
}, nil)

func TestIndex(t *testing.T) {
	if err := harness.Check(impl); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkIndex(b *testing.B) { harness.Bench(b, geoIndex, impl) }
