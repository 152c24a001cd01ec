package peers

import (
	"testing"

	"github.com/gathuni/gathuni/bench/harness"
	"github.com/gathuni/gathuni/geo"
)

// The exact R-tree gives the same answers as gathuni, and the planar one does the least
// that a dispatcher could use.
func BenchmarkIndex(b *testing.B) {
	exact := &harness.IndexOptions{CityOnly: true}
	harness.Bench(b,
		harness.ForIndex("rtree", newGeoRTree, exact).Only("city=dhaka", "work=memory"),
		harness.ForIndex("rtree-nearby", func(area geo.Box, drivers int) geoRTreeNearby {
			return geoRTreeNearby{newGeoRTree(area, drivers)}
		}, exact).Only("work=mix/city=dhaka/goroutines=2"),
		harness.ForIndex("rtree-planar", newGeoPlanarTree, &harness.IndexOptions{CityOnly: true, Tolerance: 0.005}).Only("city=berlin"),
	)
}
