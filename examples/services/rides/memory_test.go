package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/quadtree"
	"github.com/gathuni/gathuni/tripfsm"
)

func TestCachedCellsAnswerAsTheIndexDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []float64{0.0005, 0.005, 0.2} {
		around := func(degrees float64) geo.Point {
			return geo.Point{Lat: 23.79 + rng.NormFloat64()*degrees, Lng: 90.40 + rng.NormFloat64()*degrees}
		}
		tree, err := quadtree.New[int64](nil)
		require.NoError(t, err)
		for id := range int64(2000) {
			require.NoError(t, tree.Set(id, around(spread), time.Now()))
		}
		free := func(id int64) bool { return id%3 != 0 }
		cache := newNearbyCache(tree.Store(), free)
		const searches = 1000
		for range searches {
			q := geo.Query[int64]{Center: around(0.002), Meters: []float64{30, 500, 2000, 9000}[rng.IntN(4)], K: []int{1, 10, 200}[rng.IntN(3)], Filter: free}
			want, err := tree.Search(nil, q)
			require.NoError(t, err)
			got, err := cache.search(t.Context(), q.Center, q.Meters, q.K)
			require.NoError(t, err)
			require.Len(t, got, len(want))
			for i := range want {
				require.InDelta(t, want[i].Meters, got[i].Meters, 1e-4)
			}
		}
		require.Less(t, cache.uncached.Load(), int64(searches), "the cache answered none")
	}
}

func TestOnlyBusyCellsAreCached(t *testing.T) {
	tree, err := quadtree.New[int64](nil)
	require.NoError(t, err)
	cache := newNearbyCache(tree.Store(), nil)
	search := func(lat float64) {
		_, err := cache.search(t.Context(), geo.Point{Lat: lat, Lng: 90}, 2000, 10)
		require.NoError(t, err)
	}
	for lat := range 50 {
		search(float64(lat))
	}
	require.Zero(t, cache.fills.Load())
	for range 50 {
		search(23)
	}
	require.Positive(t, cache.fills.Load())
}

func TestBusyDriversTakeNewsInAnyOrder(t *testing.T) {
	news := []tripfsm.Trip{
		{ID: 1, Version: 3, State: tripfsm.Accepted, DriverID: 7},
		{ID: 1, Version: 4, State: tripfsm.Matching, DriverID: 7},
		{ID: 1, Version: 6, State: tripfsm.Accepted, DriverID: 8},
		{ID: 1, Version: 7, State: tripfsm.Cancelled, DriverID: 8},
		{ID: 2, Version: 3, State: tripfsm.Accepted, DriverID: 7},
		{ID: 2, Version: 4, State: tripfsm.Arrived, DriverID: 7},
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		busy := newBusyDrivers()
		for _, i := range rng.Perm(2 * len(news)) {
			busy.note(news[i/2])
		}
		require.Equal(t, map[int64]int{7: 1}, busy.drivers)
	}
}

// A flakyLog notes the ids that it is given, even while it fails.
type flakyLog struct {
	err error
	ids map[string]bool
}

func (l *flakyLog) Publish(_ context.Context, list ...events.Event) error {
	for _, e := range list {
		l.ids[e.ID] = true
	}
	return l.err
}

func TestPingsOutlastAnOutageInBoundedMemory(t *testing.T) {
	log := &flakyLog{errors.New("down"), map[string]bool{}}
	buffer := newPingBuffer(log)
	buffer.add(ping{Driver: 1})
	require.Error(t, buffer.flush(t.Context()))
	for range maxWaitingPings + 5 {
		buffer.add(ping{Driver: 2})
	}
	require.Error(t, buffer.flush(t.Context()))
	log.err = nil
	require.NoError(t, buffer.flush(t.Context()))
	require.Equal(t, []int64{1 + maxWaitingPings, 5}, []int64{buffer.published.Load(), buffer.dropped.Load()})
	require.Len(t, log.ids, 1+maxWaitingPings/maxBatchPings, "a resent batch keeps its id")

	require.NoError(t, buffer.flush(t.Context()))
	require.Len(t, log.ids, 2+maxWaitingPings/maxBatchPings, "with no pings there is a heartbeat")
}
