package geo

import (
	"cmp"
	"time"

	"github.com/gathuni/gathuni/internal/ping"
)

const btreeDegree = 16

// An entry is a position as the index stores it.
type entry struct {
	hash     uint64 // the geohash of MaxChars characters, as a number
	serial   uint64 // breaks ties in the B-trees, since ids have no order
	at       int64  // Unix milliseconds
	lat, lng int32  // in steps of 1e-7 degree
}

func newEntry(p Point, at time.Time) entry {
	e := entry{at: ping.Millis(at), lat: ping.Steps(p.Lat), lng: ping.Steps(p.Lng)}
	e.hash = cellAt(e.point()).bits()
	return e
}

func (e entry) point() Point { return Point{ping.Degrees(e.lat), ping.Degrees(e.lng)} }

// A cellItem is an item of the B-tree that is ordered by geohash.
type cellItem[ID comparable] struct {
	entry
	id ID
}

// less keeps the points at one position together, so that a search can skip them.
func (a cellItem[ID]) less(b cellItem[ID]) bool {
	if a.hash != b.hash {
		return a.hash < b.hash
	}
	return cmp.Or(cmp.Compare(a.lat, b.lat), cmp.Compare(a.lng, b.lng), cmp.Compare(a.serial, b.serial)) < 0
}

// A timeItem is an item of a B-tree that is ordered by time.
type timeItem[ID comparable] struct {
	ms     int64 // Unix milliseconds
	serial uint64
	id     ID
}

func (a timeItem[ID]) less(b timeItem[ID]) bool {
	if a.ms != b.ms {
		return a.ms < b.ms
	}
	return a.serial < b.serial
}
