package workload_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/bench/workload"
	"github.com/gathuni/gathuni/geo"
)

func TestFleetIsSeededClusteredAndStaysInTown(t *testing.T) {
	a, err := workload.NewFleet(1, 2000)
	require.NoError(t, err)
	b, err := workload.NewFleet(1, 2000)
	require.NoError(t, err)

	banani, near := geo.Point{Lat: 23.7937, Lng: 90.4043}, 0
	for i := range a.Len() {
		from := a.Point(i)
		require.InDelta(t, 33, geo.Distance(from, a.Move(i)), 0.1)
		require.Equal(t, a.Point(i), b.Move(i))
		if geo.Distance(from, banani) < 2000 {
			near++
		}
	}
	assert.Greater(t, near, 400, "3% of the town holds over 20% of its drivers")

	for range 50_000 {
		a.Move(0)
	}
	assert.Less(t, geo.Distance(a.Point(0), banani), 16_000.0)
}

func TestFleetAroundAnotherCentre(t *testing.T) {
	berlin := geo.Point{Lat: 52.52, Lng: 13.405}
	f, err := workload.NewFleetAround(1, 2000, berlin)
	require.NoError(t, err)
	for i := range f.Len() {
		require.InDelta(t, 33, geo.Distance(f.Point(i), f.Move(i)), 0.1)
		require.Less(t, geo.Distance(f.Point(i), berlin), 18_000.0)
	}
	for _, center := range []geo.Point{{Lat: 89}, {Lng: -180}, {Lat: math.NaN()}} {
		_, err := workload.NewFleetAround(1, 1, center)
		assert.ErrorIs(t, err, workload.ErrInvalid)
	}
}

func TestFollowsHaveACelebrity(t *testing.T) {
	g, err := workload.PowerLawFollows(1, 2000, 10)
	require.NoError(t, err)
	followers := make([]int, g.Users+1)
	for _, f := range g.Follows {
		require.NotEqual(t, f.Follower, f.Followee)
		followers[f.Followee]++
	}
	assert.Greater(t, followers[1], 1000)
	assert.Less(t, followers[1000], 20)
}

func TestGeneratorsRefuseBadSizes(t *testing.T) {
	for _, n := range []int{-1, 0, workload.MaxRecords + 1} {
		_, err := workload.NewFleet(1, n)
		assert.ErrorIs(t, err, workload.ErrInvalid)
		_, err = workload.NewClicks(1, n)
		assert.ErrorIs(t, err, workload.ErrInvalid)
		_, err = workload.PowerLawFollows(1, n, 1)
		assert.ErrorIs(t, err, workload.ErrInvalid)
	}
}

func ExampleClicks() {
	clicks, _ := workload.NewClicks(1, 100_000)
	top := 0
	for range 10_000 {
		if clicks.Next() < 100 {
			top++
		}
	}
	fmt.Println("the top 100 links get over half of the clicks:", top > 5000)
	// Output: the top 100 links get over half of the clicks: true
}
