package tripfsm

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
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
	wake     chan struct{} // holds a token when Run has work
	flushing chan struct{} // a lock that can be awaited under a context

	mu       sync.RWMutex
	trips    map[int64]*record
	active   map[user]int64       // to the user's active trip
	offers   *btree.BTreeG[offer] // unanswered, live or not
	matching *btree.BTreeG[int64]
	pending  []Change
}

type record struct {
	trip    Trip
	history []Change
}

type user struct {
	role Role
	id   int64
}

type offer struct{ driverID, tripID int64 }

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
		trips:    map[int64]*record{},
		active:   map[user]int64{},
		matching: btree.NewOrderedG[int64](degree),
		offers: btree.NewG(degree, func(a, b offer) bool {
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
		r = &record{}
	}
	if r.trip.Version != w.Old.Version {
		return Trip{}, ErrStale
	}
	t, change, err := w.Apply(time.Now())
	switch {
	case err != nil:
		return Trip{}, err
	case t.State.Active() && s.elsewhere(user{Rider, t.RiderID}, t.ID):
		return Trip{}, ErrRiderBusy
	case t.State.Active() && s.elsewhere(user{Driver, t.DriverID}, t.ID):
		return Trip{}, ErrDriverBusy
	case !exists && len(s.trips) >= s.opts.MaxTrips:
		return Trip{}, fmt.Errorf("%w: %d trips", ErrFull, len(s.trips))
	case len(s.pending) >= s.opts.MaxPending:
		return Trip{}, fmt.Errorf("%w: %d events wait to be published", ErrFull, len(s.pending))
	}

	s.unindex(r.trip)
	s.index(t)
	r.trip, r.history = t, append(r.history, change)
	s.trips[t.ID] = r
	s.enqueue(change)
	return t.clone(), nil
}

// elsewhere reports whether u is active on a trip other than tripID.
func (s *MemoryStore) elsewhere(u user, tripID int64) bool {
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
	}
	if t.Offer.DriverID != 0 {
		s.offers.ReplaceOrInsert(offer{t.Offer.DriverID, t.ID})
	}
}

// unindex needs no check of the state: a trip that changes is new or active.
func (s *MemoryStore) unindex(t Trip) {
	delete(s.active, user{Rider, t.RiderID})
	delete(s.active, user{Driver, t.DriverID})
	s.matching.Delete(t.ID)
	s.offers.Delete(offer{t.Offer.DriverID, t.ID})
}

// Get implements [Store].
func (s *MemoryStore) Get(ctx context.Context, tripID int64) (Trip, error) {
	return view(ctx, s, func() (Trip, error) { return s.get(tripID) })
}

// History implements [Store].
func (s *MemoryStore) History(ctx context.Context, tripID int64) ([]Change, error) {
	return view(ctx, s, func() ([]Change, error) {
		r, ok := s.trips[tripID]
		if !ok {
			return nil, ErrNotFound
		}
		return slices.Clone(r.history), nil
	})
}

// Matching implements [Store].
func (s *MemoryStore) Matching(ctx context.Context, afterID int64, limit int) ([]Trip, error) {
	return view(ctx, s, func() (trips []Trip, _ error) {
		s.matching.AscendGreaterOrEqual(afterID, func(id int64) bool {
			if id != afterID && len(trips) < limit {
				trips = append(trips, s.trips[id].trip.clone())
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
	return view(ctx, s, func() (Trip, error) { return s.get(s.active[user{role, userID}]) })
}

// Offered implements [Store].
func (s *MemoryStore) Offered(ctx context.Context, driverID int64) (Trip, error) {
	return view(ctx, s, func() (Trip, error) {
		var found int64
		now := time.Now()
		s.offers.AscendGreaterOrEqual(offer{driverID: driverID}, func(o offer) bool {
			if o.driverID == driverID && s.trips[o.tripID].trip.Offer.Live(now) {
				found = o.tripID
			}
			return o.driverID == driverID && found == 0
		})
		return s.get(found)
	})
}

// Busy implements [Store].
func (s *MemoryStore) Busy(ctx context.Context, driverIDs []int64) ([]bool, error) {
	return view(ctx, s, func() ([]bool, error) {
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

// Prune forgets the trips that ended before the given time, and returns how
// many. Their pending events are still published. A forgotten trip's id is free
// again, so keep trips for longer than any caller may resend a request.
func (s *MemoryStore) Prune(before time.Time) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.trips)
	maps.DeleteFunc(s.trips, func(_ int64, r *record) bool {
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

func (s *MemoryStore) get(tripID int64) (Trip, error) {
	r, ok := s.trips[tripID]
	if !ok {
		return Trip{}, ErrNotFound
	}
	return r.trip.clone(), nil
}

// view runs read under the read lock, unless ctx has ended.
func view[T any](ctx context.Context, s *MemoryStore, read func() (T, error)) (T, error) {
	if err := ctx.Err(); err != nil {
		var zero T
		return zero, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return read()
}
