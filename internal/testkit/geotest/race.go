package geotest

import (
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

// Whatever the order in which an id's writes land, the newest decides.
func racingPings(t *testing.T, open opener) {
	const races = 1000
	ix, start := open(t, Options{}), time.Now()
	var wg sync.WaitGroup
	for id := range uint64(races) {
		for n := range 3 {
			wg.Go(func() {
				err := ix.Set(id, pt(float64(n*40), float64(n*80)), start.Add(time.Duration(n)*ms))
				assert.True(t, err == nil || errors.Is(err, geo.ErrStale), "Set: %v", err)
			})
		}
		if id%2 == 1 {
			wg.Go(func() { ix.Remove(id, start.Add(3*ms)) })
		}
		wg.Wait()
	}
	assert.Equal(t, races/2, ix.Len())
	hits := search(t, ix, query{Center: pt(80, 160), Meters: math.Inf(1), K: math.MaxInt})
	require.Len(t, hits, races/2)
	for _, h := range hits {
		require.True(t, h.ID%2 == 0 && h.Meters < 1, "%+v", h)
	}
}

// While others move about, a search finds every still point, and no id twice.
func searchWhileMoving(t *testing.T, open opener) {
	const still, movers, writers = 200, 100, 2
	rng := rand.New(rand.NewPCG(2, 2))
	points := make([]geo.Point, still)
	for i := range points {
		points[i] = scatter(rng, banani, 0.05)
	}
	ix := open(t, Options{TTL: time.Hour, RememberRemovals: ms})
	twin := fill(t, ix, points...)
	defer background(t, ix)()

	var wg sync.WaitGroup
	defer wg.Wait()
	for w := range uint64(writers) {
		wg.Go(func() {
			rng, at := rand.New(rand.NewPCG(3, w)), time.Now()
			for range 5000 {
				id := still + w*movers + rng.Uint64N(movers)
				at = at.Add(ms)
				if rng.IntN(8) == 0 {
					ix.Remove(id, at)
				} else if !assert.NoError(t, ix.Set(id, scatter(rng, banani, spread(rng)), at)) {
					return
				}
			}
		})
	}
	for range 100 {
		q := query{Center: scatter(rng, banani, 0.05), Meters: math.Inf(1), K: 10}
		q.Filter = func(id uint64) bool { return id < still }
		require.NoError(t, twin.Check(q, search(t, ix, q)))

		within, err := ix.Within(nil, banani, 1e6)
		require.NoError(t, err)
		for _, hits := range [][]hit{within, search(t, ix, query{Center: banani, Meters: 1e6, K: 1000})} {
			seen, stills := map[uint64]bool{}, 0
			for _, h := range hits {
				if seen[h.ID] {
					t.Fatalf("id %d was found twice", h.ID)
				}
				seen[h.ID] = true
				if h.ID < still {
					stills++
				}
			}
			require.Equal(t, still, stills)
		}
		require.GreaterOrEqual(t, ix.Len(), still)
	}
}
