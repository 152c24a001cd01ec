package tripfsm

import (
	"fmt"
	"slices"
)

// A State is a stage of a trip. Store it by name; the numbers may change.
type State uint8

// The states of a trip.
const (
	None      State = iota // not yet requested
	Matching               // looking for a driver
	Accepted               // the driver is on the way
	Arrived                // the driver is at the pickup
	OnTrip                 // the rider is aboard
	Completed              // the rider was dropped off
	Cancelled              // the rider or an operator called it off
	NoDriver               // matching timed out
	numStates
)

var stateNames = [numStates]string{
	"NONE", "MATCHING", "ACCEPTED", "ARRIVED", "ON_TRIP", "COMPLETED", "CANCELLED", "NO_DRIVER",
}

// Active reports whether a trip in this state occupies its rider and driver.
func (s State) Active() bool { return Matching <= s && s <= OnTrip }

// Final reports whether a trip in this state has ended.
func (s State) Final() bool { return Completed <= s && s <= NoDriver }

// String returns the state's name, such as "ON_TRIP".
func (s State) String() string { return nameOf(stateNames[:], uint8(s)) }

// ParseState is the inverse of [State.String].
func ParseState(name string) (State, error) { return parse[State](stateNames[:], "state", name) }

// MarshalText writes the state's name.
func (s State) MarshalText() ([]byte, error) {
	_, err := ParseState(s.String())
	return []byte(s.String()), err
}

// UnmarshalText reads a state's name.
func (s *State) UnmarshalText(text []byte) (err error) {
	*s, err = ParseState(string(text))
	return err
}

// An Action is something done to a trip. Store it by name; the numbers may change.
type Action uint8

// The actions, each named for the [Machine] method that takes it.
const (
	ActionRequest Action = iota
	ActionOffer
	ActionDecline
	ActionExpire
	ActionAccept
	ActionArrive
	ActionStart
	ActionComplete
	ActionWithdraw
	ActionCancel
	ActionGiveUp
	ActionAbort
	numActions
)

var actionNames = [numActions]string{
	"request", "offer", "decline", "expire", "accept", "arrive", "start", "complete", "withdraw", "cancel",
	"give_up", "abort",
}

// String returns the action's name, such as "accept".
func (a Action) String() string { return nameOf(actionNames[:], uint8(a)) }

// ParseAction is the inverse of [Action.String].
func ParseAction(name string) (Action, error) { return parse[Action](actionNames[:], "action", name) }

// MarshalText writes the action's name.
func (a Action) MarshalText() ([]byte, error) {
	_, err := ParseAction(a.String())
	return []byte(a.String()), err
}

// UnmarshalText reads an action's name.
func (a *Action) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAction(string(text))
	return err
}

// Role says who may take the action.
func (a Action) Role() Role {
	switch a {
	case ActionRequest, ActionCancel:
		return Rider
	case ActionOffer, ActionExpire, ActionGiveUp:
		return Dispatcher
	case ActionAbort:
		return Operator
	default:
		return Driver
	}
}

// A Role is a kind of actor. Riders' and drivers' ids need not be distinct.
type Role uint8

// The roles.
const (
	Rider Role = iota
	Driver
	Dispatcher
	Operator
)

var roleNames = [...]string{"rider", "driver", "dispatcher", "operator"}

// String returns the role's name, such as "rider".
func (r Role) String() string { return nameOf(roleNames[:], uint8(r)) }

func nameOf(names []string, i uint8) string {
	if int(i) >= len(names) {
		return fmt.Sprintf("invalid(%d)", i)
	}
	return names[i]
}

func parse[T ~uint8](names []string, kind, name string) (T, error) {
	i := slices.Index(names, name)
	if i < 0 {
		return 0, fmt.Errorf("%w: unknown %s %.40q", ErrInvalid, kind, name)
	}
	return T(i), nil
}
