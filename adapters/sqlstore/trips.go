package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/tripfsm"
)

// These repeat the partial indexes' conditions word for word, which is what
// lets SQLite use them.
const (
	riderActive  = `state IN ('MATCHING', 'ACCEPTED', 'ARRIVED', 'ON_TRIP')`
	driverActive = `state IN ('ACCEPTED', 'ARRIVED', 'ON_TRIP')`
	ended        = `state NOT IN ('MATCHING', 'ACCEPTED', 'ARRIVED', 'ON_TRIP')`
)

// Trips is a [tripfsm.Store]. Each change puts its event in the store's
// [Outbox], so run a [Relay].
type Trips struct {
	s      *Store
	outbox *Outbox
	db     session // for reads: the pool, or the caller's transaction
}

var _ tripfsm.Store = (*Trips)(nil)

// Trips migrates the parts "trips" and "outbox" and returns the trip store.
func (s *Store) Trips(ctx context.Context) (*Trips, error) {
	outbox, err := s.Outbox(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx, "trips"); err != nil {
		return nil, err
	}
	return &Trips{s: s, outbox: outbox, db: s.db}, nil
}

// Commit implements [tripfsm.Store].
func (t *Trips) Commit(ctx context.Context, w tripfsm.Write) (tripfsm.Trip, error) {
	var trip tripfsm.Trip
	err := t.s.write(ctx, func(tx session) (err error) {
		trip, err = t.change(ctx, tx, w)
		return err
	})
	if err != nil {
		return tripfsm.Trip{}, err
	}
	return trip, nil
}

// change takes the steps of Commit in tx. After an error, tx must be rolled back.
func (t *Trips) change(ctx context.Context, tx session, w tripfsm.Write) (tripfsm.Trip, error) {
	if err := t.lock(ctx, tx, w.Old); err != nil {
		return tripfsm.Trip{}, err
	}
	// A statement of its own, or the time could be from before the wait for the lock.
	now, err := t.s.dialect.now(ctx, tx)
	if err != nil {
		return tripfsm.Trip{}, wrap("read the clock", err)
	}
	trip, change, err := w.Apply(now)
	if err != nil {
		return tripfsm.Trip{}, err
	}
	event, err := change.Event()
	if err != nil {
		return tripfsm.Trip{}, err
	}
	if err := t.save(ctx, tx, trip); err != nil {
		return tripfsm.Trip{}, err
	}
	if _, err := tx.exec(ctx, insertChange, changeValues(change)...); err != nil {
		return tripfsm.Trip{}, wrap("save a trip's change", err)
	}
	return trip, t.outbox.addTripEvent(ctx, tx, event)
}

// lock takes the trip's row, and fails unless it is at old's version.
func (t *Trips) lock(ctx context.Context, tx session, old tripfsm.Trip) error {
	var version int64
	err := tx.queryRow(ctx, `SELECT version FROM gathuni_trips WHERE id = $1`+t.s.dialect.forUpdate(), old.ID).
		Scan(&version)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return wrap("lock a trip", err)
	}
	if version != old.Version {
		return tripfsm.ErrStale
	}
	return nil
}

// save leaves the one-active-trip rule to the unique indexes. No check before
// the write could see a competing write that has not yet committed.
func (t *Trips) save(ctx context.Context, tx session, trip tripfsm.Trip) error {
	if trip.Version > 1 {
		_, err := tx.exec(ctx, updateTrip, changingValues(trip)...)
		// Postgres names the index and SQLite the column, whatever the driver.
		driverIndex := t.s.dialect.pick("gathuni_trips_driver_id", "gathuni_trips.driver_id")
		if err != nil && strings.Contains(err.Error(), driverIndex) {
			return tripfsm.ErrDriverBusy
		}
		return wrap("save a trip", err)
	}
	added, err := tx.exec(ctx, insertTrip, tripValues(trip)...)
	if err != nil || added == 1 {
		return wrap("save a trip", err)
	}
	// Either the id was taken just now, or the rider has a trip.
	if err := t.lock(ctx, tx, tripfsm.Trip{ID: trip.ID}); err != nil {
		return err
	}
	return tripfsm.ErrRiderBusy
}

// Get implements [tripfsm.Store].
func (t *Trips) Get(ctx context.Context, tripID int64) (tripfsm.Trip, error) {
	return t.one(ctx, `id = $1`, tripID)
}

// History implements [tripfsm.Store].
func (t *Trips) History(ctx context.Context, tripID int64) ([]tripfsm.Change, error) {
	history, err := queryAll(ctx, t.db, scanChange, selectChanges, tripID)
	if err == nil && len(history) == 0 {
		return nil, tripfsm.ErrNotFound
	}
	return history, wrap("read a trip's history", err)
}

// Matching implements [tripfsm.Store].
func (t *Trips) Matching(ctx context.Context, afterID int64, limit int) ([]tripfsm.Trip, error) {
	return t.where(ctx, `state = 'MATCHING' AND id > $1 ORDER BY id`+t.s.dialect.firstRows("$2"), afterID, max(limit, 0))
}

// Underway returns the first limit trips that occupy a driver whose id is above
// afterDriverID, by ascending driver id. A process that follows who is busy from
// the trips' events starts from these.
func (t *Trips) Underway(ctx context.Context, afterDriverID int64, limit int) ([]tripfsm.Trip, error) {
	return t.where(ctx, driverActive+` AND driver_id > $1 ORDER BY driver_id`+t.s.dialect.firstRows("$2"),
		afterDriverID, max(limit, 0))
}

// Active implements [tripfsm.Store].
func (t *Trips) Active(ctx context.Context, role tripfsm.Role, userID int64) (tripfsm.Trip, error) {
	switch role {
	case tripfsm.Rider:
		return t.one(ctx, `rider_id = $1 AND `+riderActive, userID)
	case tripfsm.Driver:
		return t.one(ctx, `driver_id = $1 AND `+driverActive, userID)
	default:
		return tripfsm.Trip{}, fmt.Errorf("%w: a %s has no trips", tripfsm.ErrInvalid, role)
	}
}

// Offered implements [tripfsm.Store].
func (t *Trips) Offered(ctx context.Context, driverID int64) (tripfsm.Trip, error) {
	const live = `offer_driver_id = $1 AND offer_driver_id <> 0 AND offer_deadline_us > `
	if t.s.dialect == SQLite { // whose own clock is coarser than Commit's
		return t.one(ctx, live+`$2 ORDER BY id LIMIT 1`, driverID, time.Now().UnixMicro())
	}
	return t.one(ctx, live+t.s.dialect.clock()+` ORDER BY id LIMIT 1`, driverID)
}

// Busy implements [tripfsm.Store].
func (t *Trips) Busy(ctx context.Context, driverIDs []int64) ([]bool, error) {
	d := t.s.dialect
	// Postgres may answer an EXISTS by reading every active trip.
	places, err := queryAll(ctx, t.db, sqlrows.ScanOne[int], `SELECT pos FROM `+d.intRows("$1")+` AS d
		WHERE (SELECT 1 FROM gathuni_trips WHERE driver_id = d.value AND `+driverActive+`) IS NOT NULL`, d.ints(driverIDs))
	if err != nil {
		return nil, wrap("find busy drivers", err)
	}
	busy := make([]bool, len(driverIDs))
	for _, pos := range places {
		busy[pos-1] = true
	}
	return busy, nil
}

// Sync implements [tripfsm.Store].
func (t *Trips) Sync(ctx context.Context) error { return t.s.Sync(ctx) }

// Now implements [tripfsm.Store].
func (t *Trips) Now(ctx context.Context) (time.Time, error) {
	now, err := t.s.dialect.now(ctx, t.db)
	return now, wrap("read the clock", err)
}

func (t *Trips) where(ctx context.Context, condition string, args ...any) ([]tripfsm.Trip, error) {
	trips, err := queryAll(ctx, t.db, scanTrip, selectTrips+` WHERE `+condition, args...)
	return trips, wrap("read trips", err)
}

func (t *Trips) one(ctx context.Context, condition string, args ...any) (tripfsm.Trip, error) {
	trips, err := t.where(ctx, condition, args...)
	if err != nil {
		return tripfsm.Trip{}, err
	}
	if len(trips) == 0 {
		return tripfsm.Trip{}, tripfsm.ErrNotFound
	}
	return trips[0], nil
}
