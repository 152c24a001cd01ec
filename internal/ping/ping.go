// Package ping converts the parts of a position report to the form in which they are
// stored. The nine-cell index, the quadtree and the Redis index all use it, so they agree
// on which pings are stale and on where a point is.
package ping

import (
	"math"
	"time"
)

// maxSeconds is about 139,000 years. A float64, which is the only number that a Redis
// script has, holds that many milliseconds exactly.
const maxSeconds = 1 << 42

// Millis returns t in Unix milliseconds. Unlike [time.Time.UnixMilli] it never overflows:
// a time over 139,000 years from 1970 counts as that far.
func Millis(t time.Time) int64 {
	switch seconds := t.Unix(); {
	case seconds >= maxSeconds:
		return maxSeconds * 1000
	case seconds < -maxSeconds:
		return -maxSeconds * 1000
	}
	return t.UnixMilli()
}

// Cutoff returns the oldest time, in Unix milliseconds, that has not expired by now.
// With a TTL of zero nothing expires.
func Cutoff(now time.Time, ttl time.Duration) int64 {
	if ttl == 0 {
		return math.MinInt64
	}
	return now.Add(-ttl).UnixMilli()
}

// StepsPerDegree is the precision of a stored coordinate. One step is about a centimetre.
const StepsPerDegree = 1e7

// Steps rounds a valid latitude or longitude to whole steps.
func Steps(degrees float64) int32 { return int32(math.Round(degrees * StepsPerDegree)) }

// Degrees is the inverse of [Steps].
func Degrees(steps int32) float64 { return float64(steps) / StepsPerDegree }

// IsNaN reports whether id holds a floating-point NaN. Such an id does not equal itself,
// so a map could never find it again.
func IsNaN[ID comparable](id ID) bool {
	return id != id //nolint:staticcheck // true for a NaN
}
