package scene

import (
	"context"
	"errors"

	"github.com/gathuni/gathuni/tripfsm"
)

// watchedTrips is a store that notes each read and write, and pauses a call before it writes.
type watchedTrips struct {
	tripfsm.Store
	scene *trips
}

func (w watchedTrips) Get(ctx context.Context, id int64) (tripfsm.Trip, error) {
	w.scene.selectRow()
	return w.Store.Get(ctx, id)
}

func (w watchedTrips) Commit(ctx context.Context, write tripfsm.Write) (tripfsm.Trip, error) {
	s := w.scene
	s.beforeWrite(write.Action)
	trip, err := w.Store.Commit(ctx, write)
	switch {
	case err == nil:
		s.wrote(write.Old, trip)
	case errors.Is(err, tripfsm.ErrStale) && write.Action != tripfsm.ActionRequest:
		s.note("stale")
		s.say(plain, "stale", word{write.Action.String()}, write.Old.Version, s.trip.Version)
	}
	return trip, err
}

// selectRow reads the trip.
func (s *trips) selectRow() tripfsm.Trip {
	s.show()
	s.note("read")
	return s.trip
}

// updateRow writes a state whatever the trip's version is, as the obvious design does.
func (s *trips) updateRow(old tripfsm.Trip, a tripfsm.Action, state tripfsm.State) tripfsm.Trip {
	s.beforeWrite(a)
	s.wrote(old, tripfsm.Trip{ID: old.ID, State: state, Version: s.trip.Version + 1})
	return s.trip
}

func (s *trips) beforeWrite(a tripfsm.Action) {
	s.pause("write")
	s.calling, s.changed = a, false // other calls may have run meanwhile
}

// wrote records a write by a call that had read old.
func (s *trips) wrote(old, trip tripfsm.Trip) {
	replaced := s.trip
	s.history = append(s.history, tripfsm.Transition{From: replaced.State, Action: s.calling, To: trip.State})
	s.trip, s.changed = trip, true
	if replaced.Version == old.Version {
		s.note("wrote")
		s.say(plain, "wrote", word{s.calling.String()}, trip.State, trip.Version)
	} else {
		s.note("overwrote")
		s.say(bad, "overwrote", word{s.calling.String()}, trip.State, replaced.State)
	}
}

// note adds a row for the running call to the sequence chart.
func (s *trips) note(kind string) {
	s.messages = append(s.messages, message{len(s.messages), s.calling.Role().String(), s.calling, kind, s.trip.State, s.trip.Version})
}
