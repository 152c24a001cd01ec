package quadtree

import (
	"math"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/ping"
)

// tooFarAhead reports whether a time, in Unix milliseconds, is over geo.MaxAhead from now.
//
// Reading the clock would be a large part of a move, so the tree caches the latest time
// that the last reading allowed. A reading at 12:00:00 allows times up to 12:01:00. No
// ping needs the clock again until one is later than that, about a minute on. If the
// machine's clock is set back, the cached time follows at the next insert or sweep.
func (t *Tree[ID]) tooFarAhead(at int64) bool {
	return at > t.latestAllowed.Load() && at > t.refreshLatestAllowed(time.Now())
}

func (t *Tree[ID]) refreshLatestAllowed(now time.Time) int64 {
	latest := now.Add(geo.MaxAhead).UnixMilli()
	if latest != t.latestAllowed.Load() { // a write makes every other core reload the cache line
		t.latestAllowed.Store(latest)
	}
	return latest
}

// cutoff returns the oldest time that has not expired. It reads the clock only
// if there is a TTL.
func (t *Tree[ID]) cutoff() int64 {
	if t.ttl == 0 {
		return math.MinInt64
	}
	return ping.Cutoff(time.Now(), t.ttl)
}
