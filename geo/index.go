package geo

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/google/btree"

	"github.com/gathuni/gathuni/internal/ping"
)

// The defaults of [Options].
const (
	DefaultRememberRemovals = 10 * time.Minute
	DefaultMaxPoints        = 10_000_000
)

// MaxRemovals is the most removals that an [Index] remembers. Past it, the
// oldest is forgotten early.
const MaxRemovals = 10_000_000

// mostRemovals is the limit in force, which tests lower.
var mostRemovals = MaxRemovals

// Options configure an [Index]. A zero field means its default.
type Options struct {
	// TTL hides a point as soon as its time is more than this long ago. By
	// default nothing expires.
	TTL time.Duration
	// RememberRemovals is how long after a Remove a late Set is still refused.
	// The default is [DefaultRememberRemovals].
	RememberRemovals time.Duration
	// MaxPoints is the most points held at once; a new id past it gets
	// [ErrFull]. The default is [DefaultMaxPoints].
	MaxPoints int
}

// An Index holds the latest position of each id, ordered by geohash in a
// B-tree. A geohash starts with the hash of every cell that holds it, so a
// cell's points are one range of the tree. It is safe for concurrent use.
type Index[ID comparable] struct {
	opts Options

	mu      sync.RWMutex
	serial  uint64 // the last one given to an entry or removal
	points  map[ID]entry
	byCell  *btree.BTreeG[placed[ID]]
	byAge   *btree.BTreeG[timed[ID]] // empty without a TTL
	removed map[ID]removal
	byEnd   *btree.BTreeG[timed[ID]] // removals, by when to forget them
	stats   Stats
}

// An entry is a position as it is kept.
type entry struct {
	hash     uint64 // the geohash of MaxChars characters, as a number
	serial   uint64 // orders entries that are otherwise equal, as ids cannot
	at       int64  // Unix milliseconds
	lat, lng int32  // in units of 1e-7 degree
}

func newEntry(p Point, at time.Time) entry {
	e := entry{at: ping.Millis(at), lat: int32(math.Round(p.Lat * 1e7)), lng: int32(math.Round(p.Lng * 1e7))}
	e.hash = cellAt(e.point()).bits()
	return e
}

func (e entry) point() Point { return Point{float64(e.lat) / 1e7, float64(e.lng) / 1e7} }

// A placed is an item of the tree of cells.
type placed[ID comparable] struct {
	entry
	id ID
}

// less keeps the points of one spot together, so that a search can skip them.
func (a placed[ID]) less(b placed[ID]) bool {
	if a.hash != b.hash {
		return a.hash < b.hash
	}
	return cmp.Or(cmp.Compare(a.lat, b.lat), cmp.Compare(a.lng, b.lng), cmp.Compare(a.serial, b.serial)) < 0
}

// NewIndex returns an empty index of the whole Earth.
func NewIndex[ID comparable](opts *Options) (*Index[ID], error) {
	o := *cmp.Or(opts, &Options{})
	if o.TTL < 0 || o.RememberRemovals < 0 || o.MaxPoints < 0 {
		return nil, fmt.Errorf("%w: an option is negative in %+v", ErrInvalid, o)
	}
	o.RememberRemovals = cmp.Or(o.RememberRemovals, DefaultRememberRemovals)
	o.MaxPoints = cmp.Or(o.MaxPoints, DefaultMaxPoints)
	const degree = 16
	return &Index[ID]{
		opts:    o,
		points:  map[ID]entry{},
		byCell:  btree.NewG(degree, placed[ID].less),
		byAge:   btree.NewG(degree, timed[ID].less),
		removed: map[ID]removal{},
		byEnd:   btree.NewG(degree, timed[ID].less),
	}, nil
}

// Set moves id to p, or adds it. It changes nothing and returns [ErrStale] if
// at is no newer than the id's last Set or Remove, [ErrFuture] if at is over
// [MaxAhead] from now, [ErrFull] for one id too many, and [ErrInvalid] for a
// point that is not on Earth. It rounds p to 1e-7 degree and truncates at to
// the millisecond.
func (ix *Index[ID]) Set(id ID, p Point, at time.Time) error {
	if err := p.Validate(); err != nil {
		return err
	}
	if isNaN(id) {
		return fmt.Errorf("%w: id %v does not equal itself", ErrInvalid, id)
	}
	now := time.Now()
	if tooFarAhead(at, now) {
		return ErrFuture
	}
	e := newEntry(p, at)

	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.sweep(now, sweepPerWrite)
	old, moves := ix.points[id]
	r, returns := ix.removed[id]
	switch {
	case moves && e.at <= old.at && old.at >= ix.oldest(now), returns && e.at <= r.at && r.end >= now.UnixMilli():
		ix.stats.Stale++
		return ErrStale
	case moves:
		ix.drop(id, old)
	case len(ix.points) >= ix.opts.MaxPoints: // and none is expired, or the sweep had made room
		return ErrFull
	case returns:
		ix.forget(id, r)
	}
	ix.add(id, e)
	return nil
}

// Remove deletes id unless its position is newer than at, and reports whether
// it deleted one. The removal is remembered, even for an id that was absent, so
// that a late Set does not bring the id back. A time over [MaxAhead] from now
// comes from a wrong clock: it removes any position, and counts as now.
func (ix *Index[ID]) Remove(id ID, at time.Time) bool {
	if isNaN(id) {
		return false
	}
	now := time.Now()
	wrongClock := tooFarAhead(at, now)
	if wrongClock {
		at = now
	}
	last := ping.Millis(at)

	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.sweep(now, sweepPerWrite)
	e, found := ix.points[id]
	if found {
		if e.at > last && !wrongClock {
			return false
		}
		last = max(last, e.at)
		ix.drop(id, e)
	}
	ix.remember(id, last, now)
	return found && e.at >= ix.oldest(now)
}

// Get returns the position of id, unless it is absent, removed or expired.
func (ix *Index[ID]) Get(id ID) (Position, bool) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	e, ok := ix.points[id]
	if !ok || e.at < ix.oldest(time.Now()) {
		return Position{}, false
	}
	return Position{e.point(), time.UnixMilli(e.at)}, true
}

// Len returns the number of points, not counting expired ones.
func (ix *Index[ID]) Len() int { return ix.Stats().Points }

// Stats is a snapshot of an [Index].
type Stats struct {
	Points   int    // points that a search can find
	Removals int    // removals still remembered
	Stale    uint64 // Sets refused with ErrStale so far
	Expired  uint64 // points dropped for their age so far
}

// Stats drops what has expired, and returns the index's counts.
func (ix *Index[ID]) Stats() Stats {
	ix.sweepAll()
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	s := ix.stats
	s.Points, s.Removals = len(ix.points), len(ix.removed)
	return s
}

func (ix *Index[ID]) add(id ID, e entry) {
	ix.serial++
	e.serial = ix.serial
	ix.points[id] = e
	ix.byCell.ReplaceOrInsert(placed[ID]{e, id})
	if ix.opts.TTL > 0 {
		ix.byAge.ReplaceOrInsert(timed[ID]{e.at, e.serial, id})
	}
}

func (ix *Index[ID]) drop(id ID, e entry) {
	delete(ix.points, id)
	ix.byCell.Delete(placed[ID]{entry: e})
	ix.byAge.Delete(timed[ID]{ms: e.at, serial: e.serial})
}

// isNaN reports whether id holds a NaN, which a map could never find again.
func isNaN[ID comparable](id ID) bool {
	same := id
	return id != same
}
