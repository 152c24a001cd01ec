package tripfsm

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/google/btree"

	"github.com/gathuni/gathuni/events"
)

// MemoryStoreOptions configures a [MemoryStore].
type MemoryStoreOptions struct {
	// Publisher gets each change's event from [MemoryStore.Run] or
	// [MemoryStore.Flush]. With none, changes are kept only as history.
	Publisher events.Publisher
	// MaxPending limits the events waiting for Publisher. At the limit, changes
	// fail with [ErrFull], so no event is lost. The default is 100,000.
	MaxPending int
	// MaxTrips limits the trips held, ended ones included. At the limit,
	// requests fail with [ErrFull]; see [MemoryStore.Prune]. The default is
	// 1,000,000.
	MaxTrips int
	// Logger gets Publisher's failures. Nil logs nothing.
	Logger *slog.Logger
}

// MemoryStoreStats describes what a [MemoryStore] holds.
type MemoryStoreStats struct {
	Trips    int
	Matching int
	Pending  int // events not yet published
}

// A MemoryStore is a [Store] that lasts as long as the process.
type MemoryStore struct {
	opts     MemoryStoreOptions
	wake     chan struct{} // tells Run that events are pending
	flushing chan struct{} // a mutex that can be awaited under a context

	mu       sync.RWMutex
	trips    map[int64]*storedTrip
	active   map[user]int64          // the id of each user's active trip
	offers   *btree.BTreeG[offerKey] // unanswered, live or not
	matching *btree.BTreeG[int64]    // the ids of the trips in MATCHING
	underway *btree.BTreeG[int64]    // the ids of the drivers who have a trip
	pending  []Change                // not yet published
}

type storedTrip struct {
	trip    Trip
	history []Change
}

type user struct {
	role Role
	id   int64
}

type offerKey struct{ driverID, tripID int64 }

var _ Store = (*MemoryStore)(nil)

// NewMemoryStore returns an empty store.
func NewMemoryStore(opts *MemoryStoreOptions) (*MemoryStore, error) {
	o := *cmp.Or(opts, &MemoryStoreOptions{})
	if o.MaxPending < 0 || o.MaxTrips < 0 {
		return nil, fmt.Errorf("%w: MaxPending and MaxTrips must not be negative", ErrInvalid)
	}
	o.MaxPending = cmp.Or(o.MaxPending, 100_000)
	o.MaxTrips = cmp.Or(o.MaxTrips, 1_000_000)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	const degree = 16
	return &MemoryStore{
		opts:     o,
		wake:     make(chan struct{}, 1),
		flushing: make(chan struct{}, 1),
		trips:    map[int64]*storedTrip{},
		active:   map[user]int64{},
		matching: btree.NewOrderedG[int64](degree),
		underway: btree.NewOrderedG[int64](degree),
		offers: btree.NewG(degree, func(a, b offerKey) bool {
			return cmp.Or(cmp.Compare(a.driverID, b.driverID), cmp.Compare(a.tripID, b.tripID)) < 0
		}),
	}, nil
}

// Commit implements [Store].
func (s *MemoryStore) Commit(ctx context.Context, w Write) (Trip, error) {
	if err := ctx.Err(); err != nil {
		return Trip{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	r, exists := s.trips[w.Old.ID]
	if !exists {
		r = &storedTrip{}
	}
	if r.trip.Version != w.Old.Version {
		return Trip{}, ErrStale
	}
	t, change, err := w.Apply(time.Now())
	switch {
	case err != nil:
		return Trip{}, err
	case t.State.Active() && s.hasOtherTrip(user{Rider, t.RiderID}, t.ID):
		return Trip{}, ErrRiderBusy
	case t.State.Active() && s.hasOtherTrip(user{Driver, t.DriverID}, t.ID):
		return Trip{}, ErrDriverBusy
	case !exists && len(s.trips) >= s.opts.MaxTrips:
		return Trip{}, fmt.Errorf("%w: %d trips", ErrFull, len(s.trips))
	case len(s.pending) >= s.opts.MaxPending:
		return Trip{}, fmt.Errorf("%w: %d events wait to be published", ErrFull, len(s.pending))
	}

	s.unindex(r.trip)
	s.index(t)
	r.trip = t
	r.history = append(r.history, change)
	s.trips[t.ID] = r
	s.enqueue(change)
	return t.clone(), nil
}

// hasOtherTrip reports whether u is active on a trip other than tripID.
func (s *MemoryStore) hasOtherTrip(u user, tripID int64) bool {
	id, ok := s.active[u]
	return ok && id != tripID
}

func (s *MemoryStore) index(t Trip) {
	if !t.State.Active() {
		return
	}
	s.active[user{Rider, t.RiderID}] = t.ID
	if t.State == Matching {
		s.matching.ReplaceOrInsert(t.ID)
	} else {
		s.active[user{Driver, t.DriverID}] = t.ID
		s.underway.ReplaceOrInsert(t.DriverID)
	}
	if t.Offer.DriverID != 0 {
		s.offers.ReplaceOrInsert(offerKey{t.Offer.DriverID, t.ID})
	}
}

// unindex needs no check of the state: a trip that changes is new or active.
func (s *MemoryStore) unindex(t Trip) {
	delete(s.active, user{Rider, t.RiderID})
	delete(s.active, user{Driver, t.DriverID})
	s.matching.Delete(t.ID)
	s.underway.Delete(t.DriverID)
	s.offers.Delete(offerKey{t.Offer.DriverID, t.ID})
}

// Prune forgets the trips that ended before the given time, and returns how
// many. Their pending events are still published. A forgotten trip's id is free
// again, so keep trips for longer than any caller may resend a request.
func (s *MemoryStore) Prune(before time.Time) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.trips)
	maps.DeleteFunc(s.trips, func(_ int64, r *storedTrip) bool {
		return r.trip.State.Final() && r.trip.UpdatedAt.Before(before)
	})
	return n - len(s.trips)
}

// Stats returns the store's sizes.
func (s *MemoryStore) Stats() MemoryStoreStats {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return MemoryStoreStats{Trips: len(s.trips), Matching: s.matching.Len(), Pending: len(s.pending)}
}
