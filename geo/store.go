package geo

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/gathuni/gathuni/internal/batchfilter"
)

// MaxFilterBatch is the most ids in one call of [Query.FilterBatch].
const MaxFilterBatch = batchfilter.MaxBatch

// A Store holds the latest position of each id. [Index.Store] and the
// quadtree's Tree.Store give one in memory, and package redisstore gives one
// that processes share. All are safe for concurrent use, and give the same errors.
// An ended context is reported before a bad argument.
type Store[ID comparable] interface {
	// Set moves id to p, or adds it, in one atomic step. It returns [ErrStale]
	// and changes nothing if at is no newer than the id's last Set or Remove,
	// [ErrFuture] if at is over [MaxAhead] from now, and [ErrInvalid] for a
	// point that is not on Earth.
	Set(ctx context.Context, id ID, p Point, at time.Time) error
	// Remove deletes id unless its position is newer than at, and reports
	// whether it deleted one. Either way the store remembers the removal for a
	// while, so that a late Set does not bring the id back.
	Remove(ctx context.Context, id ID, at time.Time) (bool, error)
	// Get returns the position of id, or [ErrNotFound] if it is absent, removed
	// or expired.
	Get(ctx context.Context, id ID) (Position, error)
	// Search appends the answer to q to dst, nearest first, each id at most
	// once. For a bad q it returns dst and the error of [Query.Validate], and
	// if q.FilterBatch fails, dst and that error.
	Search(ctx context.Context, dst []Hit[ID], q Query[ID]) ([]Hit[ID], error)
}

// A Position is where an id was last seen, and when.
type Position struct {
	Point Point
	At    time.Time
}

// A Query asks for the K ids nearest to Center within Meters of it. Both must
// be set: leaving one out is an error, so that the mistake does not look like an empty area.
type Query[ID comparable] struct {
	Center Point
	// Meters is the radius, above zero, edge included. Use math.Inf(1) for no bound.
	Meters float64
	// K is the most hits wanted, at least 1. Use math.MaxInt for all.
	K int
	// Filter, if not nil, hides the ids for which it returns false, before the K
	// places are counted. It may run under the store's locks, so it must be quick
	// and must not call the store.
	Filter func(ID) bool
	// FilterBatch, if not nil, is a filter that may do I/O. It reports, in the order
	// given, whether to keep each of up to [MaxFilterBatch] ids, and must not change
	// them. It runs on the calling goroutine with no lock held, after Filter, and sees
	// each id once. It may see ids that have just moved away or expired. Only a [Store]
	// takes it, since an index's own Search has no context.
	FilterBatch func(ctx context.Context, ids []ID) ([]bool, error)
}

// Validate returns an error wrapping [ErrInvalid] unless Center is on Earth and
// both Meters and K are above zero.
func (q Query[ID]) Validate() error {
	switch {
	case q.Meters <= 0 || math.IsNaN(q.Meters):
		return fmt.Errorf("%w: Query.Meters is %v; give a radius above zero, or math.Inf(1) for no bound",
			ErrInvalid, q.Meters)
	case q.K < 1:
		return fmt.Errorf("%w: Query.K is %d; give 1 or more, or math.MaxInt for all", ErrInvalid, q.K)
	}
	return q.Center.Validate()
}
