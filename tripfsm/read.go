package tripfsm

import (
	"context"
	"fmt"
	"time"
)

// Get returns a trip, or [ErrNotFound]. It does not check who is asking.
func (m *Machine) Get(ctx context.Context, tripID int64) (Trip, error) {
	if err := checkID("trip", tripID); err != nil {
		return Trip{}, err
	}
	return m.store.Get(ctx, tripID)
}

// History returns a trip's changes, oldest first, or [ErrNotFound].
func (m *Machine) History(ctx context.Context, tripID int64) ([]Change, error) {
	if err := checkID("trip", tripID); err != nil {
		return nil, err
	}
	return m.store.History(ctx, tripID)
}

// Matching returns up to limit trips in MATCHING, by ascending id. Pass 0 as
// afterID for the first batch, and then the last id returned.
func (m *Machine) Matching(ctx context.Context, afterID int64, limit int) ([]Trip, error) {
	if err := checkLimit(limit); err != nil {
		return nil, err
	}
	return m.store.Matching(ctx, afterID, limit)
}

// Underway returns up to limit trips that occupy a driver, by ascending driver id.
// Pass 0 as afterDriverID for the first batch, and then the last one returned.
func (m *Machine) Underway(ctx context.Context, afterDriverID int64, limit int) ([]Trip, error) {
	if err := checkLimit(limit); err != nil {
		return nil, err
	}
	return m.store.Underway(ctx, afterDriverID, limit)
}

func checkLimit(limit int) error {
	if limit < 1 || limit > MaxBatch {
		return fmt.Errorf("%w: limit %d is not in 1 to %d", ErrInvalid, limit, MaxBatch)
	}
	return nil
}

// Active returns the active trip of a [Rider] or [Driver], or [ErrNotFound].
func (m *Machine) Active(ctx context.Context, role Role, userID int64) (Trip, error) {
	if role != Rider && role != Driver {
		return Trip{}, fmt.Errorf("%w: role %s has no trips", ErrInvalid, role)
	}
	if err := checkID(role.String(), userID); err != nil {
		return Trip{}, err
	}
	return m.store.Active(ctx, role, userID)
}

// Offered returns the trip that holds a live offer to the driver, or
// [ErrNotFound]. Among several it takes the lowest id.
func (m *Machine) Offered(ctx context.Context, driverID int64) (Trip, error) {
	if err := checkID("driver", driverID); err != nil {
		return Trip{}, err
	}
	return m.store.Offered(ctx, driverID)
}

// Busy reports, in the order given, whether each of up to [MaxBatch] drivers has
// an active trip. An offer alone does not make a driver busy.
func (m *Machine) Busy(ctx context.Context, driverIDs []int64) ([]bool, error) {
	if len(driverIDs) > MaxBatch {
		return nil, fmt.Errorf("%w: %d drivers, and the limit is %d", ErrInvalid, len(driverIDs), MaxBatch)
	}
	for _, id := range driverIDs {
		if err := checkID("driver", id); err != nil {
			return nil, err
		}
	}
	return m.store.Busy(ctx, driverIDs)
}

// Now reads the store's clock, which every time in a trip is measured on.
func (m *Machine) Now(ctx context.Context) (time.Time, error) { return m.store.Now(ctx) }
