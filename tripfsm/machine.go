package tripfsm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
)

// Options configures a [Machine].
type Options struct {
	// Logger gets each change at debug level. Nil logs nothing.
	Logger *slog.Logger
}

// Stats counts a machine's calls by outcome.
type Stats struct {
	Changes   int64 // calls that changed a trip
	Resends   int64 // calls that had already taken effect
	Conflicts int64 // calls refused with a ConflictError
}

// A Machine moves trips through their states. It is safe for concurrent use,
// and any number of machines can share a store.
//
// Each action returns the trip after it. A resend returns the trip as it is now,
// except that a driver who declined or withdrew gets it as they left it. A refusal
// is [ErrInvalid], [ErrNotFound], [ErrNotYours] or a [ConflictError].
type Machine struct {
	store Store
	log   *slog.Logger

	changes, resends, conflicts atomic.Int64
}

// New returns a machine over store.
func New(store Store, opts *Options) (*Machine, error) {
	if store == nil {
		return nil, fmt.Errorf("%w: the store is nil", ErrInvalid)
	}
	opts = cmp.Or(opts, &Options{})
	return &Machine{store: store, log: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))}, nil
}

// Stats returns the counts so far.
func (m *Machine) Stats() Stats {
	return Stats{Changes: m.changes.Load(), Resends: m.resends.Load(), Conflicts: m.conflicts.Load()}
}

// Request creates a trip in MATCHING. It conflicts with [ErrRiderBusy] while the
// rider has another active trip.
func (m *Machine) Request(ctx context.Context, r Request) (Trip, error) {
	if err := r.validate(); err != nil {
		return Trip{}, err
	}
	draft := Trip{ID: r.TripID, RiderID: r.RiderID, Pickup: r.Pickup, Dropoff: r.Dropoff, Fare: r.Fare, Data: r.Data}
	t, err := m.commit(ctx, Write{Old: draft, Action: ActionRequest, UserID: r.RiderID})
	if !errors.Is(err, ErrStale) && !errors.Is(err, ErrRiderBusy) {
		return t, err
	}
	return m.explainRequest(ctx, r)
}

// explainRequest answers a request that found its id taken or its rider busy. Either
// can happen to a resend, so it looks for the trip that an earlier send made.
func (m *Machine) explainRequest(ctx context.Context, r Request) (Trip, error) {
	t, err := m.store.Get(ctx, r.TripID)
	if errors.Is(err, ErrNotFound) {
		t, err = m.store.Active(ctx, Rider, r.RiderID)
	}
	switch {
	case errors.Is(err, ErrNotFound): // the trip that was in the way has just ended
		return m.refuse(conflict(ActionRequest, Trip{ID: r.TripID}, ErrRiderBusy))
	case err != nil:
		return Trip{}, err
	case t.ID != r.TripID:
		return m.refuse(conflict(ActionRequest, t, ErrRiderBusy))
	case t.RiderID != r.RiderID:
		return Trip{}, ErrNotYours
	}
	first, err := m.firstRequest(ctx, t)
	if err != nil {
		return Trip{}, err
	}
	if first != r {
		return m.refuse(conflict(ActionRequest, t, ErrExists))
	}
	return m.resent(ctx, t)
}

// firstRequest returns the request that made t.
func (m *Machine) firstRequest(ctx context.Context, t Trip) (Request, error) {
	if t.State != Completed {
		return t.request(), nil
	}
	// The fare may have been settled, and then only the history has the request's.
	history, err := m.store.History(ctx, t.ID)
	if err != nil {
		return Request{}, err
	}
	return history[0].request(), nil
}

// Accept consumes the driver's live offer and makes the trip theirs. It
// conflicts with [ErrNoOffer] from the deadline on, and with [ErrDriverBusy] if
// they have another trip. A driver who was never asked gets [ErrNotYours],
// and one who accepted but has since withdrawn conflicts with [ErrWithdrawn].
func (m *Machine) Accept(ctx context.Context, tripID, driverID int64) (Trip, error) {
	return m.act(ctx, ActionAccept, tripID, driverID)
}

// Decline turns down the driver's offer. The trip stays in MATCHING.
func (m *Machine) Decline(ctx context.Context, tripID, driverID int64) (Trip, error) {
	return m.act(ctx, ActionDecline, tripID, driverID)
}

// Arrive records that the driver is at the pickup.
func (m *Machine) Arrive(ctx context.Context, tripID, driverID int64) (Trip, error) {
	return m.act(ctx, ActionArrive, tripID, driverID)
}

// Start records that the rider is aboard.
func (m *Machine) Start(ctx context.Context, tripID, driverID int64) (Trip, error) {
	return m.act(ctx, ActionStart, tripID, driverID)
}

// Complete ends the trip at the dropoff.
func (m *Machine) Complete(ctx context.Context, tripID, driverID int64) (Trip, error) {
	return m.act(ctx, ActionComplete, tripID, driverID)
}

// Settle is [Machine.Complete] with a final fare, from 0 to [MaxFare]. It replaces the
// request's in the trip and in the event "trip.completed", while the earlier history
// keeps the first. A fare is settled once: on a trip that was completed at another
// fare, Settle conflicts with [ErrWrongState].
func (m *Machine) Settle(ctx context.Context, tripID, driverID, fare int64) (Trip, error) {
	if err := cmp.Or(checkID("driver", driverID), checkFare(fare)); err != nil {
		return Trip{}, err
	}
	return m.actOnLatest(ctx, tripID, Write{Action: ActionComplete, UserID: driverID, FinalFare: &fare})
}

// Withdraw frees the driver before ON_TRIP and sends the trip back to MATCHING.
func (m *Machine) Withdraw(ctx context.Context, tripID, driverID int64) (Trip, error) {
	return m.act(ctx, ActionWithdraw, tripID, driverID)
}

// Cancel ends the rider's trip before ON_TRIP, along with any offer.
func (m *Machine) Cancel(ctx context.Context, tripID, riderID int64) (Trip, error) {
	return m.act(ctx, ActionCancel, tripID, riderID)
}

// Abort ends any active trip in CANCELLED, even one that is ON_TRIP, and so frees its
// rider and driver. It is for an operator, and does not check who is asking. The reason
// must not be blank. Aborting a trip again is a resend, and the first reason stays.
func (m *Machine) Abort(ctx context.Context, tripID int64, reason string) (Trip, error) {
	w := Write{Action: ActionAbort, Reason: reason}
	if err := w.validate(); err != nil {
		return Trip{}, err
	}
	return m.actOnLatest(ctx, tripID, w)
}

// act takes a rider's or a driver's action.
func (m *Machine) act(ctx context.Context, a Action, tripID, userID int64) (Trip, error) {
	if err := checkID(a.Role().String(), userID); err != nil {
		return Trip{}, err
	}
	return m.actOnLatest(ctx, tripID, Write{Action: a, UserID: userID})
}

// actOnLatest applies w to the trip's current version. The loop ends: each lost race
// means a newer version, and a trip has only so many.
func (m *Machine) actOnLatest(ctx context.Context, tripID int64, w Write) (Trip, error) {
	var staleVersion int64
	for {
		old, err := m.Get(ctx, tripID)
		if err != nil {
			return Trip{}, err
		}
		if old.Version <= staleVersion {
			return Trip{}, fmt.Errorf("%w, but the store still returns version %d", ErrStale, old.Version)
		}
		w.Old = old
		if err := w.check(); err != nil {
			return m.resendOr(ctx, w, err)
		}
		t, err := m.commit(ctx, w)
		if !errors.Is(err, ErrStale) {
			return t, err
		}
		staleVersion = old.Version
	}
}

func (m *Machine) commit(ctx context.Context, w Write) (Trip, error) {
	t, err := m.store.Commit(ctx, w)
	if errors.Is(err, ErrDriverBusy) {
		err = conflict(w.Action, w.Old, ErrDriverBusy)
	}
	if err != nil {
		return m.refuse(err)
	}
	m.changes.Add(1)
	m.log.LogAttrs(ctx, slog.LevelDebug, "tripfsm: trip changed",
		slog.Int64("trip", t.ID), slog.String("action", w.Action.String()), slog.String("state", t.State.String()))
	return t, nil
}

// refuse counts err if it is a conflict, and returns it.
func (m *Machine) refuse(err error) (Trip, error) {
	if errors.Is(err, ErrConflict) {
		m.conflicts.Add(1)
	}
	return Trip{}, err
}
