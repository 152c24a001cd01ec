package quadtree

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/ping"
)

const (
	// DefaultCapacity is the default of Options.Capacity.
	DefaultCapacity = 64
	// MaxCapacity is the largest Options.Capacity, as a move reads its whole leaf.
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

	_ [64]byte // keeps the busy fields below off their cache line

	versions                versions
	points                  atomic.Int64
	splits, merges, expired atomic.Uint64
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
		root:             new(node[ID]),
		shards:           new([shardCount]shard[ID]),
		seed:             maphash.MakeSeed(),
		capacity:         cmp.Or(o.Capacity, DefaultCapacity),
		maxPoints:        int64(cmp.Or(o.MaxPoints, geo.DefaultMaxPoints)),
		ttl:              o.TTL,
		rememberRemovals: cmp.Or(o.RememberRemovals, geo.DefaultRememberRemovals),
	}
	t.root.init(rootCell, nil)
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
	e := entry[ID]{id: id, at: ping.Millis(at)}
	if t.tooFarAhead(e.at) {
		return geo.ErrFuture
	}
	for {
		err := t.set(coordOf(p), e)
		if err != geo.ErrFull || !t.makeRoom() { //nolint:errorlint // set does not wrap it
			return err
		}
	}
}

func (t *Tree[ID]) set(to coord, e entry[ID]) error {
	sh := t.lockShard(e.id)
	defer sh.mu.Unlock()
	from, exists := sh.coords[e.id]
	if !exists {
		return t.insert(sh, to, e)
	}

	leaf := t.lockLeaf(from)
	i := leaf.find(e.id, from)
	last := leaf.entries[i].at
	if e.at <= last {
		leaf.mu.Unlock()
		if last < t.cutoff() {
			return nil // an expired point makes no ping stale, and this ping is expired too
		}
		return geo.ErrStale
	}
	if leaf.cell().contains(to) { // most moves stay in their leaf
		leaf.coords[i] = to
		leaf.entries[i].at = e.at
		leaf.mu.Unlock()
	} else {
		leaf.mu.Unlock()
		t.moveBetweenLeaves(from, to, e)
	}
	sh.coords[e.id] = to
	return nil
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
	removedAt := ping.Millis(at)
	wrongClock := t.tooFarAhead(removedAt)
	if wrongClock {
		removedAt = now.UnixMilli()
	}

	sh := t.lockShard(id)
	defer sh.mu.Unlock()
	c, exists := sh.coords[id]
	if !exists {
		t.addTombstone(sh, id, removedAt, now)
		return false
	}
	last := t.timeOf(id, c)
	if last > removedAt && !wrongClock {
		return false
	}
	t.delete(sh, id, c)
	t.addTombstone(sh, id, max(removedAt, last), now)
	return last >= ping.Cutoff(now, t.ttl)
}

// Get returns the position of id, or false if it is absent, removed or expired.
func (t *Tree[ID]) Get(id ID) (geo.Position, bool) {
	sh := t.lockShard(id)
	defer sh.mu.Unlock()
	c, exists := sh.coords[id]
	if !exists {
		return geo.Position{}, false
	}
	at := t.timeOf(id, c)
	if at < t.cutoff() {
		return geo.Position{}, false
	}
	return geo.Position{Point: c.point(), At: time.UnixMilli(at)}, true
}

// Len returns the number of points. It first frees any that have expired, so
// with a TTL it may read every point.
func (t *Tree[ID]) Len() int {
	if t.ttl > 0 {
		cutoff := t.cutoff()
		for i := range t.shards {
			t.lockAndExpire(&t.shards[i], cutoff)
		}
	}
	return int(t.points.Load())
}

// Stats describes a tree at about one moment.
type Stats struct {
	// Points is Len. Removals counts the removals that are still in memory.
	Points, Removals int
	// Splits, Merges and Expired count cells split, cells merged and expired
	// points freed since New.
	Splits, Merges, Expired uint64
	// Retries counts the times that a query started again because a point
	// entered or left a leaf under it. Pauses counts the queries that then held
	// up such moves in order to finish.
	Retries, Pauses uint64
}

// Stats frees expired points, as Len does, and returns the tree's counts.
func (t *Tree[ID]) Stats() Stats {
	points := t.Len() // first, as it may expire and merge
	s := Stats{
		Points:  points,
		Splits:  t.splits.Load(),
		Merges:  t.merges.Load(),
		Expired: t.expired.Load(),
		Retries: t.versions.retries.Load(),
		Pauses:  t.versions.pauses.Load(),
	}
	for i := range t.shards {
		sh := &t.shards[i]
		sh.mu.Lock()
		s.Removals += len(sh.tombstones)
		sh.mu.Unlock()
	}
	return s
}
