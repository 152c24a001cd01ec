package geotest

import (
	"cmp"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
)

const ms = time.Millisecond

// visible returns the ids that a search finds, nearest to Banani first, having
// checked that Get finds the same ones among ids 0 to 9.
func visible(t *testing.T, ix Index) []uint64 {
	t.Helper()
	found := ids(search(t, ix, query{Center: banani, Meters: math.Inf(1), K: 10}))
	within, err := ix.Within(nil, banani, math.Inf(1))
	require.NoError(t, err)
	assert.ElementsMatch(t, found, ids(within))
	var got []uint64
	for id := range uint64(10) {
		if _, ok := ix.Get(id); ok {
			got = append(got, id)
		}
	}
	assert.ElementsMatch(t, found, got)
	return found
}

func latePings(t *testing.T, open opener) {
	synctest.Test(t, func(t *testing.T) {
		ix, now := open(t, Options{}), time.Now()
		require.NoError(t, ix.Set(1, pt(1.23456786, -1.23456784), now.Add(ms/2)))
		for _, late := range []time.Duration{-time.Hour, -ms, 0, ms - 1} {
			assert.ErrorIs(t, ix.Set(1, banani, now.Add(late)), geo.ErrStale, "at %v", late)
		}
		pos, _ := ix.Get(1)
		assert.InDelta(t, 1.2345679, pos.Point.Lat, 1e-12)
		assert.InDelta(t, -1.2345678, pos.Point.Lng, 1e-12)
		assert.True(t, pos.At.Equal(now), "at %v", pos.At)
		require.NoError(t, ix.Set(1, banani, now.Add(ms)))

		// Any time in the past is valid, so that recorded pings can be replayed.
		for _, at := range []time.Time{{}, time.Unix(-1, 0), time.Unix(0, 0), now} {
			require.NoError(t, ix.Set(2, pt(0, 0), at), "at %v", at)
			pos, _ = ix.Get(2)
			assert.True(t, pos.At.Equal(at), "at %v, want %v", pos.At, at)
		}
		time.Sleep(1000 * time.Hour)
		assert.Equal(t, []uint64{1, 2}, visible(t, ix), "nothing expires by default")
	})
}

func futurePings(t *testing.T, open opener) {
	synctest.Test(t, func(t *testing.T) {
		ix, now := open(t, Options{}), time.Now()
		for _, at := range []time.Time{now.Add(geo.MaxAhead + ms), now.Add(time.Hour), now.AddDate(8000, 0, 0), time.Unix(1<<60, 0)} {
			assert.ErrorIs(t, ix.Set(1, banani, at), geo.ErrFuture, "at %v", at)
		}
		assert.Empty(t, visible(t, ix))
		require.NoError(t, ix.Set(1, banani, now))
		require.NoError(t, ix.Set(2, banani, now.Add(geo.MaxAhead)))

		// A removal from a wrong clock removes, and blocks no later ping.
		assert.True(t, ix.Remove(1, now.Add(time.Hour)))
		assert.True(t, ix.Remove(2, now.Add(time.Hour)))
		assert.Empty(t, visible(t, ix))
		assert.ErrorIs(t, ix.Set(1, banani, now), geo.ErrStale)
		assert.ErrorIs(t, ix.Set(2, banani, now.Add(geo.MaxAhead)), geo.ErrStale)
		assert.NoError(t, ix.Set(1, banani, now.Add(ms)))
	})
}

func removals(t *testing.T, open opener) {
	synctest.Test(t, func(t *testing.T) {
		ix, now := open(t, Options{}), time.Now()
		require.NoError(t, ix.Set(1, banani, now))
		assert.False(t, ix.Remove(1, now.Add(-ms)), "a late removal")
		assert.Equal(t, []uint64{1}, visible(t, ix))
		assert.True(t, ix.Remove(1, now), "a removal at the last ping's time")
		assert.False(t, ix.Remove(1, now.Add(5*ms)), "a second removal")
		assert.False(t, ix.Remove(1, now.Add(-time.Hour)))
		assert.ErrorIs(t, ix.Set(1, banani, now.Add(5*ms)), geo.ErrStale)

		assert.False(t, ix.Remove(2, now), "a removal that overtakes the first ping")
		assert.ErrorIs(t, ix.Set(2, banani, now.Add(-ms)), geo.ErrStale)
		assert.Empty(t, visible(t, ix))
		assert.Zero(t, ix.Len())

		// An id that came back outlives the memory of its removal.
		require.NoError(t, ix.Set(1, banani, now.Add(6*ms)))
		defer background(t, ix)()
		time.Sleep(time.Hour)
		assert.Equal(t, []uint64{1}, visible(t, ix))
		assert.Equal(t, 1, ix.Len())
	})
}

func removalsAreForgotten(t *testing.T, open opener) {
	for _, remember := range []time.Duration{0, time.Minute, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			ix := open(t, Options{RememberRemovals: remember})
			defer background(t, ix)()
			remember := cmp.Or(remember, 10*time.Minute)
			at := time.Now().Add(-24 * time.Hour) // the while runs from the call, not from its stamp
			ix.Remove(1, at)
			time.Sleep(remember - ms)
			assert.ErrorIs(t, ix.Set(1, banani, at), geo.ErrStale)
			time.Sleep(2 * remember)
			assert.NoError(t, ix.Set(1, banani, at))
		})
	}
}

func expiry(t *testing.T, open opener) {
	synctest.Test(t, func(t *testing.T) {
		const ttl = 30 * time.Second
		ix, start := open(t, Options{TTL: ttl}), time.Now()
		fill(t, ix, banani, pt(24, 90), pt(25, 90))
		require.NoError(t, ix.Set(3, banani, start.Add(-ttl-ms)))
		assert.Equal(t, []uint64{0, 1, 2}, visible(t, ix), "a ping that arrives expired")

		time.Sleep(ttl)
		assert.Equal(t, []uint64{0, 1, 2}, visible(t, ix), "exactly as old as the TTL")
		require.NoError(t, ix.Set(2, pt(25, 90), time.Now()))
		time.Sleep(ms)
		assert.Equal(t, []uint64{2}, visible(t, ix), "expiry does not wait for Run")
		assert.Equal(t, []uint64{2}, ids(search(t, ix, query{Center: banani, Meters: 1e6, K: 1})))
		assert.False(t, ix.Remove(1, time.Now()), "an expired id is not there to remove")
		assert.ErrorIs(t, ix.Set(1, banani, time.Now()), geo.ErrStale)

		_ = ix.Set(0, banani, start) // stale, or accepted and expired
		assert.Equal(t, []uint64{2}, visible(t, ix), "a resent ping revives nothing")
		require.NoError(t, ix.Set(0, banani, time.Now()))
		assert.Equal(t, []uint64{0, 2}, visible(t, ix))

		defer background(t, ix)()
		for range 60 {
			time.Sleep(ttl / 3)
			require.NoError(t, ix.Set(0, banani, time.Now()))
		}
		assert.Equal(t, []uint64{0}, visible(t, ix))
		assert.Equal(t, 1, ix.Len())
	})
}
