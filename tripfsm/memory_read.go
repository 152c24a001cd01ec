package tripfsm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/btree"
)

// Get implements [Store].
func (s *MemoryStore) Get(ctx context.Context, tripID int64) (Trip, error) {
	return readLocked(ctx, s, func() (Trip, error) { return s.get(tripID) })
}

// History implements [Store].
func (s *MemoryStore) History(ctx context.Context, tripID int64) ([]Change, error) {
	return readLocked(ctx, s, func() ([]Change, error) {
		r, ok := s.trips[tripID]
		if !ok {
			return nil, ErrNotFound
		}
		return slices.Clone(r.history), nil
	})
}

// Matching implements [Store].
func (s *MemoryStore) Matching(ctx context.Context, afterID int64, limit int) ([]Trip, error) {
	return s.page(ctx, s.matching, afterID, limit, func(id int64) int64 { return id })
}

// Underway implements [Store].
func (s *MemoryStore) Underway(ctx context.Context, afterDriverID int64, limit int) ([]Trip, error) {
	return s.page(ctx, s.underway, afterDriverID, limit, func(id int64) int64 { return s.active[user{Driver, id}] })
}

// page returns the trips of the first limit keys of an index that are above after.
func (s *MemoryStore) page(ctx context.Context, index *btree.BTreeG[int64], after int64, limit int, tripID func(key int64) int64) ([]Trip, error) {
	return readLocked(ctx, s, func() (trips []Trip, _ error) {
		index.AscendGreaterOrEqual(after, func(key int64) bool {
			if key != after && len(trips) < limit {
				trips = append(trips, s.trips[tripID(key)].trip.clone())
			}
			return len(trips) < limit
		})
		return trips, nil
	})
}

// Active implements [Store].
func (s *MemoryStore) Active(ctx context.Context, role Role, userID int64) (Trip, error) {
	if role != Rider && role != Driver {
		return Trip{}, fmt.Errorf("%w: a %s has no trips", ErrInvalid, role)
	}
	return readLocked(ctx, s, func() (Trip, error) { return s.get(s.active[user{role, userID}]) })
}

// Offered implements [Store].
func (s *MemoryStore) Offered(ctx context.Context, driverID int64) (Trip, error) {
	return readLocked(ctx, s, func() (Trip, error) {
		var found int64
		now := time.Now()
		s.offers.AscendGreaterOrEqual(offerKey{driverID: driverID}, func(o offerKey) bool {
			if o.driverID != driverID {
				return false
			}
			if s.trips[o.tripID].trip.Offer.Live(now) {
				found = o.tripID
				return false
			}
			return true
		})
		return s.get(found)
	})
}

// Busy implements [Store].
func (s *MemoryStore) Busy(ctx context.Context, driverIDs []int64) ([]bool, error) {
	return readLocked(ctx, s, func() ([]bool, error) {
		busy := make([]bool, len(driverIDs))
		for i, id := range driverIDs {
			_, busy[i] = s.active[user{Driver, id}]
		}
		return busy, nil
	})
}

// Sync implements [Store]. It has nothing to wait for.
func (s *MemoryStore) Sync(ctx context.Context) error { return ctx.Err() }

// Now implements [Store].
func (s *MemoryStore) Now(ctx context.Context) (time.Time, error) {
	return time.Now().UTC(), ctx.Err()
}

func (s *MemoryStore) get(tripID int64) (Trip, error) {
	r, ok := s.trips[tripID]
	if !ok {
		return Trip{}, ErrNotFound
	}
	return r.trip.clone(), nil
}

// readLocked runs read under the read lock, unless ctx has ended.
func readLocked[T any](ctx context.Context, s *MemoryStore, read func() (T, error)) (T, error) {
	if err := ctx.Err(); err != nil {
		var zero T
		return zero, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return read()
}
