package geosearch

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/geotest"
)

// A staleIndex lists every position that an id has ever had, and verifies against the truth.
type staleIndex struct {
	truth   *geotest.Scan
	entries []geo.Hit[uint64]
	center  geo.Point
}

func (ix *staleIndex) Candidates(_ context.Context, radius float64) (found []Candidate, _ error) {
	for i, e := range ix.entries {
		if meters := geo.Distance(ix.center, e.Point); meters <= 1.1*radius {
			found = append(found, Candidate{Entry: strconv.Itoa(i), Meters: meters})
		}
	}
	return found, nil
}

func (ix *staleIndex) Nearest(ctx context.Context, radii []float64, _ int) ([]Candidate, float64, error) {
	radius := radii[len(ix.entries)%len(radii)]
	found, err := ix.Candidates(ctx, radius)
	return found, radius, err
}

func (ix *staleIndex) IDOf(c Candidate) (uint64, error) {
	i, err := strconv.Atoi(c.Entry)
	return ix.entries[i].ID, err
}

func (ix *staleIndex) Verify(_ context.Context, batch []Candidate) (hits []geo.Hit[uint64], _ error) {
	for _, c := range batch {
		id, err := ix.IDOf(c)
		if err != nil {
			return nil, err
		}
		if pos, ok := ix.truth.Get(id); ok {
			hits = append(hits, geo.Hit[uint64]{ID: id, Point: pos.Point, Meters: geo.Distance(ix.center, pos.Point)})
		}
	}
	return hits, nil
}

func TestAgreesWithScanDespiteStaleEntries(t *testing.T) {
	rng, start := rand.New(rand.NewPCG(1, 1)), time.Now().Add(-time.Hour)
	somewhere := func() geo.Point { return geo.Point{Lat: rng.NormFloat64() / 200, Lng: rng.NormFloat64() / 200} }
	ix := &staleIndex{truth: geotest.NewScan()}
	var searcher Searcher[uint64]
	for step := range 500 {
		id, at := rng.Uint64N(100), start.Add(time.Duration(step)*time.Second)
		require.NoError(t, ix.truth.Set(id, somewhere(), at))
		pos, _ := ix.truth.Get(id)
		ix.entries = append(ix.entries, geo.Hit[uint64]{ID: id, Point: pos.Point})
		if step%4 == 0 {
			ix.truth.Remove(id, at)
		}

		ix.center = somewhere()
		q := geo.Query[uint64]{
			Center: ix.center,
			Meters: []float64{50, 700, math.Inf(1)}[rng.IntN(3)],
			K:      []int{1, 10, 40, math.MaxInt}[rng.IntN(4)],
		}
		if step%2 == 0 {
			q.Filter = func(id uint64) bool { return id%3 == 0 }
		}
		sent := q
		if step%4 == 2 {
			sent.Filter, sent.FilterBatch = nil, geotest.InBatches(t, q.Filter)
		}
		hits, err := searcher.Search(t.Context(), ix, sent)
		require.NoError(t, err)
		require.NoError(t, ix.truth.Check(q, hits))
	}
}

func TestRadiusCache(t *testing.T) {
	var cache radiusCache
	require.InDelta(t, defaultFirstRadius, cache.firstRadius(area{}, 16), 0)
	cache.learn(area{}, 9, 90)
	require.InDelta(t, 156, cache.firstRadius(area{}, 16), 1e-9)
	for row := range int32(2 * maxAreas) {
		cache.learn(area{row: row}, 9, 90)
	}
	require.Len(t, cache.units, maxAreas)
}
