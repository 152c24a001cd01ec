package geo

import (
	"cmp"
	"fmt"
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

	mu         sync.RWMutex
	points     map[ID]entry
	byCell     *btree.BTreeG[cellItem[ID]]
	byAge      *btree.BTreeG[timeItem[ID]] // empty without a TTL
	lastSerial uint64                      // of the newest entry
	removed    tombstones[ID]
	stats      Stats
}

// NewIndex returns an empty index of the whole Earth.
func NewIndex[ID comparable](opts *Options) (*Index[ID], error) {
	o := *cmp.Or(opts, &Options{})
	if o.TTL < 0 || o.RememberRemovals < 0 || o.MaxPoints < 0 {
		return nil, fmt.Errorf("%w: an option is negative in %+v", ErrInvalid, o)
	}
	o.RememberRemovals = cmp.Or(o.RememberRemovals, DefaultRememberRemovals)
	o.MaxPoints = cmp.Or(o.MaxPoints, DefaultMaxPoints)
	return &Index[ID]{
		opts:    o,
		points:  map[ID]entry{},
		byCell:  btree.NewG(btreeDegree, cellItem[ID].less),
		byAge:   btree.NewG(btreeDegree, timeItem[ID].less),
		removed: newTombstones[ID](MaxRemovals),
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
	if ping.IsNaN(id) {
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
	old, exists := ix.points[id]
	hasNewer := exists && e.at <= old.at && !ix.expired(old, now)
	switch {
	case hasNewer || ix.removed.blocks(id, e.at, now.UnixMilli()):
		ix.stats.Stale++
		return ErrStale
	case exists:
		ix.delete(id, old)
	case len(ix.points) >= ix.opts.MaxPoints:
		return ErrFull // no point is expired, or the sweep would have made room
	default:
		ix.removed.delete(id)
	}
	ix.insert(id, e)
	return nil
}

// Remove deletes id unless its position is newer than at, and reports whether
// it deleted one. The removal is remembered, even for an id that was absent, so
// that a late Set does not bring the id back. A time over [MaxAhead] from now
// comes from a wrong clock: it removes any position, and counts as now.
func (ix *Index[ID]) Remove(id ID, at time.Time) bool {
	if ping.IsNaN(id) {
		return false
	}
	now := time.Now()
	wrongClock := tooFarAhead(at, now)
	if wrongClock {
		at = now
	}
	removedAt := ping.Millis(at)

	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.sweep(now, sweepPerWrite)
	e, found := ix.points[id]
	if found {
		if e.at > removedAt && !wrongClock {
			return false
		}
		removedAt = max(removedAt, e.at)
		ix.delete(id, e)
	}
	ix.removed.add(id, removedAt, now.Add(ix.opts.RememberRemovals).UnixMilli())
	return found && !ix.expired(e, now)
}

// Get returns the position of id, unless it is absent, removed or expired.
func (ix *Index[ID]) Get(id ID) (Position, bool) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	e, ok := ix.points[id]
	if !ok || ix.expired(e, time.Now()) {
		return Position{}, false
	}
	return Position{e.point(), time.UnixMilli(e.at)}, true
}

// Len returns the number of points, not counting expired ones. It costs as much as [Index.Stats].
func (ix *Index[ID]) Len() int { return ix.Stats().Points }

// Stats is a snapshot of an [Index].
type Stats struct {
	Points   int    // points that a search can find
	Removals int    // removals still remembered
	Stale    uint64 // Sets refused with ErrStale so far
	Expired  uint64 // expired points freed so far
}

// Stats returns the index's counts. It frees a little of what has expired, and counts the
// rest without holding up other calls.
func (ix *Index[ID]) Stats() Stats {
	ix.mu.Lock()
	now := time.Now()
	more := ix.sweep(now, sweepBatch)
	s := ix.stats
	s.Points, s.Removals = len(ix.points), len(ix.removed.byID)
	if !more {
		ix.mu.Unlock()
		return s
	}
	points, removals := ix.byAge.Clone(), ix.removed.byExpiry.Clone() // copy-on-write, so instant
	ix.mu.Unlock()
	s.Points -= countBefore(points, ping.Cutoff(now, ix.opts.TTL))
	s.Removals -= countBefore(removals, now.UnixMilli())
	return s
}

func (ix *Index[ID]) insert(id ID, e entry) {
	ix.lastSerial++
	e.serial = ix.lastSerial
	ix.points[id] = e
	ix.byCell.ReplaceOrInsert(cellItem[ID]{entry: e, id: id})
	if ix.opts.TTL > 0 {
		ix.byAge.ReplaceOrInsert(timeItem[ID]{ms: e.at, serial: e.serial, id: id})
	}
}

func (ix *Index[ID]) delete(id ID, e entry) {
	delete(ix.points, id)
	ix.byCell.Delete(cellItem[ID]{entry: e})
	ix.byAge.Delete(timeItem[ID]{ms: e.at, serial: e.serial})
}

func (ix *Index[ID]) expired(e entry, now time.Time) bool {
	return e.at < ping.Cutoff(now, ix.opts.TTL)
}

func tooFarAhead(at, now time.Time) bool {
	return ping.Millis(at) > now.UnixMilli()+MaxAhead.Milliseconds()
}
