package quadtree

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/ping"
)

const (
	// DefaultCapacity is the default of Options.Capacity.
	DefaultCapacity = 128
	// MaxCapacity is the largest Options.Capacity, as a move may read its whole leaf.
	MaxCapacity = 4096
)

// Options configure a [Tree]. Nil, or a zero field, means the default.
type Options struct {
	// Capacity is the most points that a leaf holds before it splits,
	// [DefaultCapacity] by default. Four leaves merge when together they hold
	// half as many.
	Capacity int
	// TTL hides a point as soon as its time is older than this. By default
	// nothing expires.
	TTL time.Duration
	// RememberRemovals is how long after a Remove an older Set is still
	// refused, [geo.DefaultRememberRemovals] by default.
	RememberRemovals time.Duration
	// MaxPoints is the most ids held at once, [geo.DefaultMaxPoints] by default.
	MaxPoints int
}

// A Tree is an index of moving points. It is safe for concurrent use. Make one
// with [New].
type Tree[ID comparable] struct {
	// Every call reads these, and they seldom or never change.
	root             *node[ID]
	shards           *[shardCount]shard[ID]
	seed             maphash.Seed
	capacity         int
	maxPoints        int64
	ttl              time.Duration
	rememberRemovals time.Duration
	latestAllowed    atomic.Int64 // see tooFarAhead
	oldest           oldestTime
	shortcuts        shortcuts[ID]

	_ [64]byte // keeps the busy fields below off their cache line

	versions versions[ID]
	// The tree holds added - freed points: those inserted, less those removed before they
	// expired, less those freed after.
	added, freed   atomic.Int64
	splits, merges atomic.Uint64
	sweeper        sweeper[ID]
}

// New returns an empty tree that covers the Earth. A bad option is an error
// wrapping [geo.ErrInvalid].
func New[ID comparable](opts *Options) (*Tree[ID], error) {
	o := cmp.Or(opts, &Options{})
	switch {
	case o.Capacity < 0 || o.Capacity > MaxCapacity:
		return nil, fmt.Errorf("%w: Capacity %d is not from 0 to %d", geo.ErrInvalid, o.Capacity, MaxCapacity)
	case o.MaxPoints < 0:
		return nil, fmt.Errorf("%w: MaxPoints %d is negative", geo.ErrInvalid, o.MaxPoints)
	case o.TTL < 0:
		return nil, fmt.Errorf("%w: TTL %v is negative", geo.ErrInvalid, o.TTL)
	case o.RememberRemovals < 0:
		return nil, fmt.Errorf("%w: RememberRemovals %v is negative", geo.ErrInvalid, o.RememberRemovals)
	}
	t := &Tree[ID]{
		root:             &node[ID]{corner: rootCell.corner, level: rootCell.level},
		shards:           new([shardCount]shard[ID]),
		seed:             maphash.MakeSeed(),
		capacity:         cmp.Or(o.Capacity, DefaultCapacity),
		maxPoints:        int64(cmp.Or(o.MaxPoints, geo.DefaultMaxPoints)),
		ttl:              o.TTL,
		rememberRemovals: cmp.Or(o.RememberRemovals, geo.DefaultRememberRemovals),
	}
	t.oldest.thisPass.Store(math.MaxInt64)
	t.oldest.lastPass.Store(math.MaxInt64)
	return t, nil
}

// Set moves id to p, or adds it, in one atomic step. It changes nothing and
// returns [geo.ErrStale] if at is no newer than the id's last Set or Remove,
// [geo.ErrFuture] if at is over [geo.MaxAhead] from now, [geo.ErrFull] for a new
// id past Options.MaxPoints, and [geo.ErrInvalid] for a point not on Earth.
func (t *Tree[ID]) Set(id ID, p geo.Point, at time.Time) error {
	if err := p.Validate(); err != nil {
		return err
	}
	if ping.IsNaN(id) {
		return fmt.Errorf("%w: id %v does not equal itself", geo.ErrInvalid, id)
	}
	millis := ping.Millis(at)
	if t.tooFarAhead(millis) {
		return geo.ErrFuture
	}
	for {
		err := t.set(point[ID]{coord: coordOf(p), at: millis, id: id}, t.hash(id))
		if err != errConflict { //nolint:errorlint // set does not wrap it
			return err
		}
	}
}

// Remove deletes id unless its position is newer than at, and reports whether
// it deleted one that had not expired. Present or not, the id then refuses any
// Set that is no newer, for Options.RememberRemovals. A time over
// [geo.MaxAhead] from now is taken as now, and always deletes.
func (t *Tree[ID]) Remove(id ID, at time.Time) bool {
	if ping.IsNaN(id) {
		return false
	}
	now := time.Now()
	tomb := tombstone{at: ping.Millis(at), expiresAt: now.Add(t.rememberRemovals).UnixMilli()}
	wrongClock := t.tooFarAhead(tomb.at)
	if wrongClock {
		tomb.at = now.UnixMilli()
	}

	hash := t.hash(id)
	leaf, i := t.lockPoint(id, hash)
	for leaf == nil {
		if t.shard(hash).remove(id, false, tomb, now) {
			return false
		}
		leaf, i = t.lockPoint(id, hash) // it has just been added
	}
	defer t.mergeAbove(leaf) // once it is unlocked
	defer leaf.mu.Unlock()
	last := leaf.points[i].at
	if last > tomb.at && !wrongClock {
		return false
	}
	tomb.at = max(tomb.at, last)
	t.shard(hash).remove(id, true, tomb, now)
	expired := last < ping.Cutoff(now, t.ttl)
	t.removeFromLeaf(leaf, i, expired)
	return !expired
}

// Get returns the position of id, or false if it is absent, removed or expired.
func (t *Tree[ID]) Get(id ID) (geo.Position, bool) {
	leaf, i := t.lockPoint(id, t.hash(id))
	if leaf == nil {
		return geo.Position{}, false
	}
	c, at := leaf.points[i].coord, leaf.points[i].at
	leaf.mu.Unlock()
	if at < t.cutoff() {
		return geo.Position{}, false
	}
	return geo.Position{Point: c.point(), At: time.UnixMilli(at)}, true
}
