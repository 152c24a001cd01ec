package scene

import (
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/tripfsm"
)

var tripsScene = Scene{
	Name:     "trips",
	Controls: []Control{choice("winner", 2), slider("resends", 0, 3, 1, 1), wrongWay("unchecked")},
	start:    startTrips,
}

const riderID = 1

type trips struct {
	*stage
	machine *tripfsm.Machine
	trip    tripfsm.Trip // as the store has it
	driver  int64        // the one who was asked last

	history  []tripfsm.Transition
	messages []message
	racers   map[tripfsm.Action]*process
	// calling is the action of the call that is running, and changed whether it has written.
	calling tripfsm.Action
	changed bool
	// applied is the latest call that changed the trip, which a resend repeats.
	applied *call
}

// A call is a request from a phone or the dispatcher.
type call struct {
	action tripfsm.Action
	seen   tripfsm.Trip
	driver int64
}

// A message is a row of the page's sequence chart.
type message struct {
	Serial int
	Role   string
	Action tripfsm.Action
	// Kind is "read", "wrote", "overwrote", "stale", "refused" or "resent".
	Kind    string
	State   tripfsm.State
	Version int64
}

func startTrips(st *stage) model {
	s := &trips{stage: st, trip: tripfsm.Trip{ID: 1}, driver: 1, racers: map[tripfsm.Action]*process{}}
	s.build()
	s.say(plain, "start")
	return s
}

// build makes the machine. Its store is watched, so that a
// call can be paused between its read and its write.
func (s *trips) build() {
	s.show()
	store := must.Get(tripfsm.NewMemoryStore(nil))
	s.machine = must.Get(tripfsm.New(watchedTrips{store, s}, nil))
}

// viaMachine sends a call. The machine reads the trip, checks
// the table, and writes only if the version is unchanged.
func (s *trips) viaMachine(c call) (tripfsm.Trip, error) {
	s.show()
	m, ctx, id := s.machine, s.ctx, c.seen.ID
	switch c.action {
	case tripfsm.ActionRequest:
		return m.Request(ctx, rideRequest(id))
	case tripfsm.ActionOffer:
		return m.Offer(ctx, c.seen, c.driver, time.Hour, "")
	case tripfsm.ActionAccept:
		return m.Accept(ctx, id, c.driver)
	case tripfsm.ActionCancel:
		return m.Cancel(ctx, id, riderID)
	}
	return s.restOfRide(c)
}

// restOfRide sends the calls that the race does not need.
func (s *trips) restOfRide(c call) (tripfsm.Trip, error) {
	s.show()
	m, ctx, id := s.machine, s.ctx, c.seen.ID
	switch c.action {
	case tripfsm.ActionArrive:
		return m.Arrive(ctx, id, c.driver)
	case tripfsm.ActionStart:
		return m.Start(ctx, id, c.driver)
	case tripfsm.ActionComplete:
		return m.Complete(ctx, id, c.driver)
	case tripfsm.ActionWithdraw:
		return m.Withdraw(ctx, id, c.driver)
	}
	return m.GiveUp(ctx, c.seen, "")
}

// unchecked is the obvious way. It checks the table too,
// but against a trip that may have changed since.
func (s *trips) unchecked(c call) (tripfsm.Trip, error) {
	s.show()
	old := s.selectRow()
	next, legal := tripfsm.Next(old.State, c.action)
	if !legal {
		return old, fmt.Errorf("cannot %v: %v", c.action, old.State)
	}
	// UPDATE trips SET state = $1 WHERE id = $2
	return s.updateRow(old, c.action, next), nil
}

func rideRequest(id int64) tripfsm.Request {
	return tripfsm.Request{TripID: id, RiderID: riderID, Pickup: lesson.Trisha, Dropoff: lesson.Jamal}
}

func (s *trips) story() []beat {
	first, second := tripfsm.ActionCancel, tripfsm.ActionAccept
	if s.setting("winner") == 1 {
		first, second = second, first
	}
	story := []beat{once("request", 0), once("offer", 0), once("begin", 0), once("begin", 1), s.finish(first)}
	story = append(story, slices.Repeat([]beat{once("resend", 0)}, s.setting("resends"))...)
	return append(story, s.finish(second))
}

// racing lists the calls of the race, by the N of the actions "begin" and "write".
var racing = []tripfsm.Action{tripfsm.ActionAccept, tripfsm.ActionCancel}

// finish returns the beat that resumes a racing call until it has its answer.
func (s *trips) finish(a tripfsm.Action) beat {
	return beat{Action{Do: "write", N: int64(slices.Index(racing, a))}, func() bool { return s.racers[a].running() }}
}

func (s *trips) handlers() map[string]handler {
	handlers := map[string]handler{"begin": {1, s.onBegin}, "write": {1, s.onWrite}, "resend": {do: s.onResend}}
	for _, a := range []tripfsm.Action{
		tripfsm.ActionRequest, tripfsm.ActionOffer, tripfsm.ActionAccept, tripfsm.ActionCancel, tripfsm.ActionArrive,
		tripfsm.ActionStart, tripfsm.ActionComplete, tripfsm.ActionWithdraw, tripfsm.ActionGiveUp,
	} {
		handlers[a.String()] = handler{do: func(Action) { s.onTap(a) }}
	}
	return handlers
}

// onTap runs a whole call.
func (s *trips) onTap(a tripfsm.Action) {
	if a == tripfsm.ActionRequest && s.trip.State.Final() {
		s.stopProcesses()
		s.trip, s.history, s.messages = tripfsm.Trip{ID: s.trip.ID + 1}, nil, nil
	}
	if a == tripfsm.ActionOffer && s.trip.State == tripfsm.Matching && s.trip.Offer.DriverID == 0 {
		s.driver++ // a driver is asked only once
	}
	s.send(call{a, s.trip, s.driver}, false)
}

// onBegin runs a call up to its write.
func (s *trips) onBegin(a Action) {
	action := racing[a.N]
	if s.racers[action].running() {
		s.racers[action].kill()
	}
	c := call{action, s.trip, s.driver}
	s.racers[action] = s.spawn(func() { s.send(c, false) })
	if s.racers[action].running() {
		s.say(plain, "read", word{action.String()}, s.trip.State, s.trip.Version)
	}
}

func (s *trips) onWrite(a Action) {
	if racer := s.racers[racing[a.N]]; racer.running() {
		racer.resume()
	}
}

func (s *trips) onResend(Action) {
	if s.applied == nil {
		s.say(plain, "nothingSent")
		return
	}
	s.say(plain, "resend", word{s.applied.action.String()})
	s.send(*s.applied, true)
}

// send makes a call, and explains its answer.
func (s *trips) send(c call, resend bool) {
	via := s.viaMachine
	if s.on("unchecked") {
		via = s.unchecked
	}
	s.calling, s.changed = c.action, false
	_, err := via(c)
	switch {
	case err != nil && resend:
		s.note("refused")
		s.say(bad, "resendRefused", err.Error())
	case err != nil:
		s.note("refused")
		s.say(good, "refused", word{c.action.String()}, err.Error())
	case s.changed:
		s.applied = &c
	default:
		s.note("resent")
		s.say(good, "resent", s.trip.Version)
	}
}

type tripsView struct {
	Table, History []tripfsm.Transition
	State          tripfsm.State
	Version        int64
	Messages       []message
	// Waiting lists the calls that have read the trip and not yet written.
	Waiting []tripfsm.Action
}

func (s *trips) view() any {
	v := tripsView{
		Table: slices.Collect(tripfsm.Transitions()), History: s.history,
		State: s.trip.State, Version: s.trip.Version, Messages: last(s.messages, 9),
	}
	for _, a := range racing {
		if s.racers[a].running() {
			v.Waiting = append(v.Waiting, a)
		}
	}
	return v
}
