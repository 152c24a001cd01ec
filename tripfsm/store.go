package tripfsm

import (
	"context"
	"time"
)

// A Store keeps trips. It is safe for concurrent use, every read sees every
// finished Commit, and every method is safe to run twice. It keeps no slice that
// it is given or returns. An id that is not positive finds nothing, and so
// does a limit below 1.
type Store interface {
	// Commit is the only write. In one atomic step it:
	//
	//  1. Fails with [ErrStale] unless the trip is at w.Old.Version, where 0
	//     means that it does not exist. So a second run changes nothing.
	//  2. Reads its own clock, after any wait for the trip's lock, and calls
	//     [Write.Apply], failing with its error.
	//  3. Fails with [ErrRiderBusy] or [ErrDriverBusy] if the new trip is
	//     [State.Active] and so is another with its RiderID or nonzero DriverID.
	//  4. Saves the new trip, appends the change to its history, and queues
	//     [Change.Event] for publishing.
	//
	// It returns the new trip. After any other error the outcome is unknown.
	Commit(ctx context.Context, w Write) (Trip, error)

	// Get returns a trip, or [ErrNotFound].
	Get(ctx context.Context, tripID int64) (Trip, error)

	// History returns all of a trip's changes by ascending version, or
	// [ErrNotFound].
	History(ctx context.Context, tripID int64) ([]Change, error)

	// Matching returns the first limit trips in MATCHING whose ids are above
	// afterID, by ascending id.
	Matching(ctx context.Context, afterID int64, limit int) ([]Trip, error)

	// Underway returns the first limit trips that occupy a driver whose id is above
	// afterDriverID, by ascending driver id.
	Underway(ctx context.Context, afterDriverID int64, limit int) ([]Trip, error)

	// Active returns the active trip of a [Rider] or [Driver], or [ErrNotFound].
	// An offer does not make a trip the driver's. Any other role is [ErrInvalid].
	Active(ctx context.Context, role Role, userID int64) (Trip, error)

	// Offered returns the trip whose offer to the driver is live on the store's
	// clock, or [ErrNotFound]. Among several it takes the lowest id.
	Offered(ctx context.Context, driverID int64) (Trip, error)

	// Busy reports, in the order given, whether each driver has an active trip.
	Busy(ctx context.Context, driverIDs []int64) ([]bool, error)

	// Sync returns once every change that an earlier read could see is as durable as
	// a Commit that succeeded. One that failed may be visible before it is replicated.
	Sync(ctx context.Context) error

	// Now reads the clock that Commit uses.
	Now(ctx context.Context) (time.Time, error)
}
