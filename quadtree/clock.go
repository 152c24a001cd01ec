package quadtree

import (
	"math"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/ping"
)

// millis returns at in Unix milliseconds, and false if it is too far ahead.
//
// Reading the clock would be a large part of a move. But a time that was not
// too far ahead at the last reading is not too far ahead now, so the clock is
// read only for times past that horizon: about once a minute. If the machine's
// clock is set back, the horizon follows at the next sweep.
func (t *Tree[ID]) millis(at time.Time) (ms int64, ok bool) {
	ms = ping.Millis(at)
	return ms, ms < t.horizon.Load() || ms <= t.setHorizon(time.Now()).UnixMilli()
}

func (t *Tree[ID]) setHorizon(now time.Time) time.Time {
	horizon := now.Add(geo.MaxAhead).Round(0) // wall time, as stamps are
	if ms := horizon.UnixMilli(); ms != t.horizon.Load() {
		t.horizon.Store(ms)
	}
	return horizon
}

// cutoff returns the oldest time that has not expired. It reads the clock only
// if there is a TTL.
func (t *Tree[ID]) cutoff() int64 {
	if t.ttl == 0 {
		return math.MinInt64
	}
	return t.cutoffAt(time.Now())
}

func (t *Tree[ID]) cutoffAt(now time.Time) int64 {
	if t.ttl == 0 {
		return math.MinInt64
	}
	return now.Add(-t.ttl).UnixMilli()
}
