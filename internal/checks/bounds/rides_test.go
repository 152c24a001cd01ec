package bounds_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/geo/surge"
	"github.com/gathuni/gathuni/internal/testkit/bounds"
	"github.com/gathuni/gathuni/quadtree"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

var here, there = geo.Point{Lat: 23.79, Lng: 90.4}, geo.Point{Lat: 23.79, Lng: 90.41}

func TestPlaces(t *testing.T) {
	bounds.Number(t, "MaxChars", geo.ErrInvalid, geo.MaxChars, huge, func(n int) error { return bounds.Err(geo.Encode(here, n)) })
	bounds.Text(t, "MaxChars of a hash", geo.ErrInvalid, geo.MaxChars, func(s string) error { return bounds.Err(geo.Decode(s)) })
	// At 7 characters, 18 km spans about 61,000 cells here.
	bounds.Try(t, "MaxCoverCells", geo.ErrInvalid, func(m float64) error { return bounds.Err(geo.Cover(here, m, 7)) }, 18e3, 20e3, 2e7)
	index := must(geo.NewIndex[int](nil))
	bounds.Try(t, "MaxAhead", geo.ErrFuture, func(d time.Duration) error { return index.Set(1, here, time.Now().Add(d)) }, geo.MaxAhead, forever)
	t.Run("MaxPoints, lowered", func(t *testing.T) {
		small := must(geo.NewIndex[int](&geo.Options{MaxPoints: 100}))
		fill(t, 100, geo.ErrFull, func(i int) error { return small.Set(i, here, time.Now()) })
	})
	bounds.Number(t, "MaxCapacity", geo.ErrInvalid, quadtree.MaxCapacity, huge, func(n int) error {
		return bounds.Err(quadtree.New[int](&quadtree.Options{Capacity: n}))
	})
}

func TestRoutes(t *testing.T) {
	bad, ctx := route.ErrInvalid, t.Context()
	road := func(from, to geo.Point, speed float64) []route.Way {
		return []route.Way{{Nodes: []int64{1, 2}, Points: []geo.Point{from, to}, Forward: speed, Backward: speed}}
	}
	bounds.Number(t, "MaxSpeed", bad, route.MaxSpeed, math.Inf(1), func(v float64) error { return bounds.Err(route.New(ctx, road(here, there, v), nil)) })
	bounds.Number(t, "MaxSnapMeters", bad, route.MaxSnapMeters, math.Inf(1), func(m float64) error {
		return bounds.Err(route.New(ctx, road(here, there, 10), &route.Options{SnapMeters: m}))
	})
	// 134 degrees of the equator are 14,900 km.
	bounds.Number(t, "MaxSegmentMeters", bad, 134, 179, func(lng float64) error {
		return bounds.Err(route.New(ctx, road(geo.Point{}, geo.Point{Lng: lng}, 10), nil))
	})
	graph := must(route.New(ctx, road(here, there, 10), nil))
	traffic := func(o route.TrafficOptions) error { return bounds.Err(route.NewTraffic(graph, &o)) }
	bounds.Number(t, "MaxMatchMeters", bad, route.MaxMatchMeters, math.Inf(1), func(m float64) error { return traffic(route.TrafficOptions{MatchMeters: m}) })
	bounds.Number(t, "MaxWitnesses", bad, route.MaxWitnesses, huge, func(n int) error { return traffic(route.TrafficOptions{MinVehicles: n}) })

	// The accepted side is small here. TestMaxOriginsReached and route's own tests reach these two.
	points := make([]geo.Point, 2*route.MaxOrigins)
	bounds.Try(t, "MaxOrigins", bad, func(from []geo.Point) error { return bounds.Err(graph.ETAs(ctx, nil, from, there)) },
		[]geo.Point{here}, points[:route.MaxOrigins+1], points)
	long := route.Way{Nodes: make([]int64, len(points)), Points: points, Forward: 10}
	bounds.Try(t, "MaxPoints", bad, func(ways []route.Way) error { return bounds.Err(route.New(ctx, ways, nil)) },
		road(here, there, 10), slices.Repeat([]route.Way{long}, 10*route.MaxPoints/len(points)))
}

func TestSurge(t *testing.T) {
	bad := surge.ErrInvalid
	bounds.List(t, "MaxKnots", bad, surge.MaxKnots, 100_000, func(i int) surge.Knot { return surge.Knot{Ratio: float64(i), Multiplier: surge.None} },
		func(k []surge.Knot) error { return bounds.Err(surge.New(&surge.Options{Curve: k})) })
	bounds.Number(t, "MaxPeriod", bad, surge.MaxPeriod, forever, func(d time.Duration) error {
		return bounds.Err(surge.NewQuoter(make([]byte, 32), &surge.QuoterOptions{Life: d}))
	})
	bounds.Number(t, "MaxMeters", bad, surge.MaxMeters, math.Inf(1), func(m float64) error { return bounds.Err(surge.Tariff{PerKm: 1}.Fare(m, 0, surge.None)) })
	bounds.Number(t, "MaxFare", bad, surge.MaxFare, math.MaxInt64, func(n int64) error { return bounds.Err(surge.Tariff{Base: n}.Fare(0, 0, surge.None)) })
	bounds.Number(t, "MaxMultiplier", bad, surge.MaxMultiplier, math.MaxInt32, func(m surge.Multiplier) error { return bounds.Err(surge.Tariff{Base: 1}.Fare(0, 0, m)) })
}

func TestTrips(t *testing.T) {
	ctx, bad := t.Context(), dispatch.ErrInvalid
	trips, leases := must(tripfsm.New(must(tripfsm.NewMemoryStore(nil)), nil)), must(dispatch.NewMemoryLeases(nil))
	bounds.Number(t, "MaxFare", tripfsm.ErrInvalid, tripfsm.MaxFare, math.MaxInt64, func(n int64) error {
		return bounds.Err(trips.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1, Fare: n}))
	})
	bounds.Text(t, "MaxReasonBytes", tripfsm.ErrInvalid, tripfsm.MaxReasonBytes, func(s string) error {
		return bounds.Err(trips.GiveUp(ctx, tripfsm.Trip{ID: 1, Version: 1}, s))
	})
	bounds.List(t, "MaxBatch", tripfsm.ErrInvalid, tripfsm.MaxBatch, 100_000, func(i int) int64 { return int64(i + 1) },
		func(ids []int64) error { return bounds.Err(trips.Busy(ctx, ids)) })

	drivers := must(geo.NewIndex[int64](nil)).Store()
	open := func(o dispatch.Options) error {
		return bounds.Err(dispatch.New(trips, drivers, leases, dispatch.StraightLine{}, &o))
	}
	bounds.List(t, "MaxRadii", bad, dispatch.MaxRadii, 100_000, func(i int) float64 { return float64(i + 1) }, func(r []float64) error { return open(dispatch.Options{Radii: r}) })
	bounds.Number(t, "MaxCandidates", bad, dispatch.MaxCandidates, huge, func(n int) error { return open(dispatch.Options{Candidates: n}) })
	bounds.Number(t, "MaxWorkers", bad, dispatch.MaxWorkers, huge, func(n int) error { return open(dispatch.Options{Workers: n}) })
	bounds.Number(t, "MaxWait", bad, dispatch.MaxWait, forever, func(d time.Duration) error { return open(dispatch.Options{Timeout: d}) })
	bounds.Number(t, "MaxLease", bad, dispatch.MaxLease, forever, func(d time.Duration) error { return bounds.Err(leases.Acquire(ctx, 1, "a", d)) })
	bounds.Text(t, "MaxTokenBytes", bad, dispatch.MaxTokenBytes, func(s string) error { return bounds.Err(leases.Acquire(ctx, 2, s, time.Second)) })
	bounds.Number(t, "MaxDrivers", bad, dispatch.MaxDrivers, huge, func(n int) error {
		return bounds.Err(dispatch.NewMemoryLeases(&dispatch.MemoryLeasesOptions{MaxDrivers: n}))
	})
	t.Run("MaxDrivers, lowered", func(t *testing.T) {
		few := must(dispatch.NewMemoryLeases(&dispatch.MemoryLeasesOptions{MaxDrivers: 100}))
		fill(t, 100, dispatch.ErrFull, func(i int) error { return bounds.Err(few.Acquire(ctx, int64(i), fmt.Sprint(i), time.Hour)) })
	})
}
