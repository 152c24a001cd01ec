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
// that processes share. storetest.GeoStore checks all that is stated here.
//
//   - Positions are rounded to the nearest 1e-7 degree, halves away from zero. Get and
//     Search return the rounded point, and distances are measured to it.
//   - Times are rounded down to the millisecond before they are compared or kept, so two
//     pings in one millisecond are equally new. Any time in the past is valid, the zero
//     time too. A time more than 2⁴² seconds from 1970 counts as that far.
//   - If the store has a TTL, a position older than that is expired at once: it is not
//     found, not there to remove, and makes no ping stale. A Set that arrives expired
//     succeeds, unless a live position or a removal makes it stale.
//   - A call that is refused changes nothing, and its error matches only one of this
//     package's. Of several faults, an ended context is reported first, as its own error,
//     then a bad point or query, and then a bad time.
//   - It is safe for concurrent use. In whatever order an id's writes arrive, the newest
//     decides.
type Store[ID comparable] interface {
	// Set moves id to p, or adds it, in one atomic step. It returns [ErrStale]
	// if at is no newer than the id's last Set or Remove, [ErrFuture] if at is over
	// [MaxAhead] from now, and the error of [Point.Validate] for a point that is
	// not on Earth. A store with a limit may return [ErrFull] for a new id.
	Set(ctx context.Context, id ID, p Point, at time.Time) error
	// Remove deletes id unless its position is newer than at, and reports whether it
	// deleted one. Unless the position was newer, the store remembers the removal, even
	// of an absent id, so that a late Set does not bring the id back. It forgets it a
	// stated while after the call. A time over [MaxAhead] from now comes from a wrong
	// clock: it deletes any position, and counts as now, or as that position's time
	// if that is later.
	Remove(ctx context.Context, id ID, at time.Time) (bool, error)
	// Get returns the position of id, or [ErrNotFound] if it is absent, removed
	// or expired.
	Get(ctx context.Context, id ID) (Position, error)
	// Search appends the answer to q to dst, nearest first, each id at most once. The
	// answer is that of a scan of every position with [Distance] from q.Center, which is
	// not rounded, at the poles and across the antimeridian too. Ties fall either way.
	// While other ids move, it never misses one that stays still.
	//
	// For a bad q it returns dst and the error of [Query.Validate]. If q.FilterBatch
	// fails it returns dst and that error, or [ErrInvalid] for a wrong number of answers.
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
	// each id once, in a few batches that are never empty. It gets the search's context,
	// is not called once that has ended, and may call the store. It may see ids that have
	// just moved away or expired. Only a [Store] takes it, since an index's own Search has
	// no context.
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
