// Package geotest holds the in-memory indexes of packages geo and quadtree to
// one behaviour: a suite of tests, and the linear scan that it compares them with.
package geotest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

// Options are the settings that the suite varies. Zero means the index's default.
type Options struct {
	TTL              time.Duration
	RememberRemovals time.Duration
}

// Index is what the indexes have in common.
type Index interface {
	Set(id uint64, p geo.Point, at time.Time) error
	Remove(id uint64, at time.Time) bool
	Len() int
	Get(id uint64) (geo.Position, bool)
	Nearest(dst []geo.Hit[uint64], p geo.Point, k int, maxMeters float64) ([]geo.Hit[uint64], error)
	Within(dst []geo.Hit[uint64], p geo.Point, meters float64) ([]geo.Hit[uint64], error)
	Search(dst []geo.Hit[uint64], q geo.Query[uint64]) ([]geo.Hit[uint64], error)
	Store() geo.Store[uint64]
	Run(ctx context.Context) error
}

type (
	hit    = geo.Hit[uint64]
	query  = geo.Query[uint64]
	opener = func(t *testing.T, o Options) Index
)

// Run runs the suite. It calls open for each empty index that it needs, at
// times inside a synctest bubble.
func Run(t *testing.T, open func(t *testing.T, o Options) Index) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, opener)
	}{
		{"HardPlaces", hardPlaces},
		{"NoDriverMissed", noDriverMissed},
		{"OneSpot", oneSpot},
		{"FilterBeforeCounting", filterBeforeCounting},
		{"AnyKAndRadius", anyKAndRadius},
		{"BadInput", badInput},
		{"LatePings", latePings},
		{"FuturePings", futurePings},
		{"Removals", removals},
		{"RemovalsAreForgotten", removalsAreForgotten},
		{"Expiry", expiry},
		{"RacingPings", racingPings},
		{"SearchWhileMoving", searchWhileMoving},
		{"AgreesWithScan", agreesWithScan},
		{"Airports", airports},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, open) })
	}
}

var banani = pt(23.7937, 90.4043)

func pt(lat, lng float64) geo.Point { return geo.Point{Lat: lat, Lng: lng} }

// fill gives points[i] the id i, in ix and in the twin that it returns.
func fill(t *testing.T, ix Index, points ...geo.Point) *Scan {
	t.Helper()
	twin, now := NewScan(), time.Now()
	for i, p := range points {
		if err := ix.Set(uint64(i), p, now); err != nil {
			t.Fatalf("Set(%d, %v): %v", i, p, err)
		}
		_ = twin.Set(uint64(i), p, now) // a fresh id at a point that ix accepted
	}
	return twin
}

func search(t *testing.T, ix Index, q query) []hit {
	t.Helper()
	hits, err := ix.Search(nil, q)
	require.NoError(t, err)
	return hits
}

func ids(hits []hit) []uint64 {
	var out []uint64
	for _, h := range hits {
		out = append(out, h.ID)
	}
	return out
}

// background runs ix.Run until the function that it returns is called.
func background(t *testing.T, ix Index) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- ix.Run(ctx) }()
	return func() {
		cancel()
		require.NoError(t, <-done)
	}
}
