package storetest

import (
	"context"
	"math"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

var geoBadPoints = []geo.Point{
	{Lat: 90.000001}, {Lat: -91}, {Lng: 180.000001}, {Lng: -181}, {Lat: 91, Lng: 181},
	{Lat: math.NaN()}, {Lng: math.NaN()}, {Lat: math.Inf(-1)}, {Lng: math.Inf(1)},
}

// geoBadQueries returns a query for every combination of good and bad fields, but the wholly good one.
func geoBadQueries() []geoQuery {
	var queries []geoQuery
	for _, center := range append([]geo.Point{geoBanani}, geoBadPoints...) {
		for _, meters := range []float64{100, 0, -1, math.Inf(-1), math.NaN()} {
			for _, k := range []int{1, 0, -1, math.MinInt} {
				queries = append(queries, geoQuery{Center: center, Meters: meters, K: k})
			}
		}
	}
	return queries[1:]
}

// failsOnlyWith checks that err matches want, and none of a store's other errors.
func (c geoCase) failsOnlyWith(want, err error, call string, argument any) {
	c.t.Helper()
	for _, known := range []error{geo.ErrInvalid, geo.ErrStale, geo.ErrFuture, geo.ErrNotFound, geo.ErrFull, context.Canceled} {
		if known == want { //nolint:errorlint // both are sentinels
			assert.ErrorIs(c.t, err, known, "%s with %v", call, argument)
		} else {
			assert.NotErrorIs(c.t, err, known, "%s with %v", call, argument)
		}
	}
}

// Every store gives the same error for a bad argument. Of several faults in one call, an
// ended context is reported first, then a bad point or query, and then a bad time.
func (c geoCase) badInput() {
	ctx := c.t.Context()
	ended, cancel := context.WithCancel(ctx)
	cancel()
	require.NoError(c.t, c.set(1, geoBanani, c.start))

	for _, p := range geoBadPoints {
		for _, at := range []time.Time{c.at(1), c.at(-1), c.start.Add(time.Hour)} {
			err := c.store.Set(ctx, 1, p, at)
			c.failsOnlyWith(geo.ErrInvalid, err, "Set", p)
			assert.EqualError(c.t, err, p.Validate().Error())
		}
		c.failsOnlyWith(context.Canceled, c.store.Set(ended, 1, p, c.at(1)), "Set", p)
	}
	dst := []geo.Hit[uint64]{{ID: 99}}
	for _, q := range geoBadQueries() {
		hits, err := c.store.Search(ctx, dst, q)
		c.failsOnlyWith(geo.ErrInvalid, err, "Search", q)
		assert.EqualError(c.t, err, q.Validate().Error())
		assert.Equal(c.t, dst, hits)

		hits, err = c.store.Search(ended, dst, q)
		c.failsOnlyWith(context.Canceled, err, "Search", q)
		assert.Equal(c.t, dst, hits)
	}

	c.failsOnlyWith(geo.ErrStale, c.store.Set(ctx, 1, geoBanani, c.start), "Set", "a repeated time")
	c.failsOnlyWith(geo.ErrFuture, c.store.Set(ctx, 1, geoBanani, c.start.Add(time.Hour)), "Set", "a future time")
	_, err := c.store.Get(ctx, 2)
	c.failsOnlyWith(geo.ErrNotFound, err, "Get", "an absent id")

	c.failsOnlyWith(context.Canceled, c.store.Set(ended, 2, geoBanani, c.start), "Set", "an ended context")
	_, err = c.store.Remove(ended, 1, c.start)
	c.failsOnlyWith(context.Canceled, err, "Remove", "an ended context")
	_, err = c.store.Get(ended, 1)
	c.failsOnlyWith(context.Canceled, err, "Get", "an ended context")
	_, err = c.store.Search(ended, nil, geoEveryone)
	c.failsOnlyWith(context.Canceled, err, "Search", "an ended context")

	c.get(1)
	assert.Len(c.t, c.search(geoEveryone), 1, "no refused call changed anything")
}

// Times near the ends of int64, which is what a wrong unit produces, must not overflow.
func (c geoCase) extremeTimes() {
	ctx := c.t.Context()
	for _, seconds := range []int64{1 << 42, math.MaxInt64 / 1000, math.MaxInt64 - 1<<30, math.MaxInt64} {
		c.failsOnlyWith(geo.ErrFuture, c.store.Set(ctx, 1, geoBanani, time.Unix(seconds, 0)), "Set", seconds)
	}
	// Times over 139,000 years ago all count as the same time.
	require.NoError(c.t, c.store.Set(ctx, 2, geoBanani, time.Unix(math.MinInt64, 0)))
	for _, seconds := range []int64{math.MinInt64 / 1000, -1 << 50, -1 << 43} {
		c.failsOnlyWith(geo.ErrStale, c.store.Set(ctx, 2, geoBanani, time.Unix(seconds, 5e8)), "Set", seconds)
	}
	require.NoError(c.t, c.store.Set(ctx, 2, geoBanani, c.start))
	removed, err := c.store.Remove(ctx, 2, time.Unix(math.MaxInt64, 0))
	require.NoError(c.t, err)
	assert.True(c.t, removed, "a removal from a wrong clock")
}
