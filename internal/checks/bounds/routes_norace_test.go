//go:build !race

package bounds_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

func TestMaxOriginsReached(t *testing.T) {
	graph := must(route.New(t.Context(), []route.Way{{Nodes: []int64{1, 2}, Points: []geo.Point{here, there}, Forward: 10}}, nil))
	etas := must(graph.ETAs(t.Context(), nil, slices.Repeat([]geo.Point{here}, route.MaxOrigins), there))
	require.Equal(t, route.MaxOrigins, len(etas))
	require.Equal(t, must(graph.Fastest(here, there)).Duration, etas[len(etas)-1])
}
