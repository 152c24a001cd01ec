package main

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sample = `BenchmarkA/impl=gathuni-2 1 10 ns/op 70 B/item
BenchmarkA/impl=gathuni-2 1 20 ns/op 70 B/item
BenchmarkA/impl=gathuni-2 1 900 ns/op 70 B/item
BenchmarkA/impl=slow-2 1 4000 ns/op
BenchmarkA/impl=quick-2 1 30 ns/op
BenchmarkGrowthGeo/work=one-spot/size=1x-2 1 100 ns/op
BenchmarkGrowthGeo/work=one-spot/size=10x-2 1 125 ns/op
BenchmarkPeak/service=feed-2 1 5 ns/op 17500 req/s
BenchmarkCostFeed/stores=sqlite/work=first-page-2 1 9.5 healthz
BenchmarkCostFeed/stores=sqlite/work=other-2 1 3 p50-ms
BenchmarkSQLHotMark/db=sqlite/callers=32-2 1 40000 ns/op 2 p99-ms
`

func TestTablesUseMediansAndTheBestPeer(t *testing.T) {
	all, err := read(strings.NewReader(sample))
	require.NoError(t, err)
	var rows []row
	for _, target := range []target{
		{benchmark: "A", work: "a<", beside: "the best of two", ratio: 2},
		{benchmark: "A", work: "b", beside: "slow", peers: []string{"slow"}, ratio: 2},
		{benchmark: "A", work: "c", bytes: 80},
	} {
		r, err := all.row(target)
		require.NoError(t, err)
		rows = append(rows, r)
	}
	table := ratioTable(rows)
	assert.Contains(t, table, "| a< | the best of two: quick | 20 ns | 30 ns | **1.5×** |\n")
	assert.Contains(t, table, "| b | slow | 20 ns | 4 µs | **200×** |\n")
	assert.Contains(t, table, "| c |  | 70 B |  |  |\n")
	assert.Equal(t, "missed: a< is 1.5×, and the target is 2×\n", missedTargets(rows))
	assert.Contains(t, all.growthTable(), "| Geo: one-spot | 100 ns | 125 ns | 1.25× |")
	assert.Contains(t, all.metricTable("Peak", "Service", "req/s"), "| feed | 17500 |")
	assert.Equal(t, "| Work | healthz | statements |\n|---|--:|--:|\n| Feed, sqlite, first page | 9.5 |  |\n",
		all.metricTable("Cost", "Work", "healthz", "statements"))
	assert.Contains(t, all.listTable("SQL", "Work"), "| SQLHotMark, sqlite, callers 32 | p99-ms 2; 40 µs |")

	var drawn struct {
		Rects []struct{} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal([]byte(chart(rows)), &drawn))
	assert.Len(t, drawn.Rects, 3, "the background and two bars")

	_, err = all.row(target{benchmark: "B", ratio: 1})
	assert.ErrorContains(t, err, "BenchmarkB")
}
