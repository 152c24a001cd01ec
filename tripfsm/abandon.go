package tripfsm

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// Abandon frees a trip from a driver who is gone, by taking the step that they can
// no longer take:
//
//   - An offer is declined.
//   - Before the pickup the driver withdraws, and matching starts again.
//   - ON_TRIP, the trip is completed at fare, the price of the part that was driven.
//     If fare is 0, it is aborted.
//
// The change carries the reason, which must not be blank, and so does a trip that
// ends here. Any step that the driver takes first wins: see [Machine.Offer] for seen,
// of which this also reads the state and the driver.
func (m *Machine) Abandon(ctx context.Context, seen Trip, fare int64, reason string) (Trip, error) {
	if strings.TrimSpace(reason) == "" {
		return Trip{}, fmt.Errorf("%w: the reason is blank", ErrInvalid)
	}
	w := Write{Old: seen, UserID: cmp.Or(seen.DriverID, seen.Offer.DriverID), Reason: reason}
	switch {
	case w.UserID == 0:
		return m.refuse(conflict(ActionDecline, seen, ErrNoOffer))
	case seen.State == Matching:
		w.Action = ActionDecline
	case seen.State != OnTrip:
		w.Action = ActionWithdraw
	case fare == 0:
		w.Action = ActionAbort
	default:
		w.Action, w.FinalFare = ActionComplete, &fare
	}
	return m.actOnVersion(ctx, w)
}
