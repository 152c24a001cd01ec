package main

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/tripfsm"
)

// An act is a user's action on a trip.
type act func(ctx context.Context, tripID, userID int64) (tripfsm.Trip, error)

// actions sends through the dispatcher those that free a driver's lease.
func (s *service) actions() map[tripfsm.Action]act {
	return map[tripfsm.Action]act{
		tripfsm.ActionAccept:   s.dispatcher.Accept,
		tripfsm.ActionDecline:  s.dispatcher.Decline,
		tripfsm.ActionWithdraw: s.dispatcher.Withdraw,
		tripfsm.ActionCancel:   s.dispatcher.Cancel,
		tripfsm.ActionArrive:   s.trips.Arrive,
		tripfsm.ActionStart:    s.trips.Start,
		tripfsm.ActionComplete: s.trips.Complete,
	}
}

func (s *service) postAction(action tripfsm.Action) web.Handler {
	do := s.actions()[action]
	return func(w http.ResponseWriter, r *http.Request) error {
		id, err := web.PathID(r, "id")
		if err != nil {
			return err
		}
		trip, err := do(r.Context(), id, accounts.From(r).ID)
		if err != nil {
			return tripProblem(err)
		}
		s.busy.note(trip)
		return s.writeTrip(w, r, http.StatusOK, trip)
	}
}

// postAbort ends a trip for the operator, and answers with the trip as its rider sees it.
func (s *service) postAbort(w http.ResponseWriter, r *http.Request) error {
	id, err := web.PathID(r, "id")
	if err != nil {
		return err
	}
	body, err := web.ReadJSON[struct {
		Reason string `json:"reason"`
	}](w, r)
	if err != nil {
		return err
	}
	trip, err := s.dispatcher.Abort(r.Context(), id, body.Reason)
	if err != nil {
		return tripProblem(err)
	}
	s.busy.note(trip)
	view, err := s.viewTrip(r.Context(), trip, trip.RiderID)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, view)
}

func (s *service) getTrip(w http.ResponseWriter, r *http.Request) error {
	id, err := web.PathID(r, "id")
	if err != nil {
		return err
	}
	trip, err := s.trips.Get(r.Context(), id)
	if err != nil {
		return tripProblem(err)
	}
	if user := accounts.From(r).ID; user != trip.RiderID && user != trip.DriverID && user != trip.Offer.DriverID {
		return tripProblem(tripfsm.ErrNotYours)
	}
	return s.writeTrip(w, r, http.StatusOK, trip)
}

func (s *service) writeTrip(w http.ResponseWriter, r *http.Request, status int, trip tripfsm.Trip) error {
	view, err := s.viewTrip(r.Context(), trip, accounts.From(r).ID)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, status, view)
}

func (s *service) getOffer(w http.ResponseWriter, r *http.Request) error {
	trip, err := s.trips.Offered(r.Context(), accounts.From(r).ID)
	if errors.Is(err, tripfsm.ErrNotFound) {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, viewOffer(trip))
}

// tripProblem gives each of the machine's refusals its status.
func tripProblem(err error) error {
	conflict, isConflict := errors.AsType[*tripfsm.ConflictError](err)
	switch {
	case isConflict:
		problem := web.Errorf(http.StatusConflict, "%s", explain(conflict))
		if conflict.State != tripfsm.None {
			problem.State = conflict.State.String()
		}
		return problem
	case errors.Is(err, tripfsm.ErrNotFound):
		return web.Errorf(http.StatusNotFound, "there is no such trip")
	case errors.Is(err, tripfsm.ErrNotYours):
		return web.Errorf(http.StatusForbidden, "this is not your trip")
	case errors.Is(err, tripfsm.ErrInvalid):
		return badRequest("%s", strings.TrimPrefix(err.Error(), tripfsm.ErrInvalid.Error()+": "))
	}
	return err
}

// wrongStates says why a state does not allow a step.
var wrongStates = map[tripfsm.State]string{
	tripfsm.Matching:  "the trip has no driver yet",
	tripfsm.Accepted:  "the driver has not reached the pickup yet",
	tripfsm.Arrived:   "the trip has not started yet",
	tripfsm.OnTrip:    "the trip has already started",
	tripfsm.Completed: "the trip is already over",
	tripfsm.Cancelled: "the trip was cancelled",
	tripfsm.NoDriver:  "no driver was found for the trip",
}

// explain puts a conflict in words for the person who met it.
func explain(c *tripfsm.ConflictError) string {
	switch {
	case errors.Is(c, tripfsm.ErrRiderBusy), errors.Is(c, tripfsm.ErrDriverBusy):
		return "you already have a trip under way"
	case errors.Is(c, tripfsm.ErrWithdrawn):
		return "the trip is no longer yours"
	case c.State.Active() && (c.Action == tripfsm.ActionAccept || c.Action == tripfsm.ActionDecline):
		return "the offer is no longer open"
	}
	return wrongStates[c.State]
}
