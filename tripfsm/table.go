package tripfsm

import (
	"fmt"
	"iter"
	"strings"
)

// table holds every legal step. No step leads to None, so an entry that is left
// out means "not allowed".
var table = [numStates][numActions]State{
	None: {ActionRequest: Matching},
	Matching: {
		ActionOffer:   Matching,
		ActionDecline: Matching,
		ActionExpire:  Matching,
		ActionAccept:  Accepted,
		ActionCancel:  Cancelled,
		ActionGiveUp:  NoDriver,
		ActionAbort:   Cancelled,
	},
	Accepted: {ActionArrive: Arrived, ActionWithdraw: Matching, ActionCancel: Cancelled, ActionAbort: Cancelled},
	Arrived:  {ActionStart: OnTrip, ActionWithdraw: Matching, ActionCancel: Cancelled, ActionAbort: Cancelled},
	OnTrip:   {ActionComplete: Completed, ActionAbort: Cancelled},
}

// Next returns the state that an action leads to, or None and false if the
// action is not allowed in that state.
func Next(from State, a Action) (State, bool) {
	if from >= numStates || a >= numActions {
		return None, false
	}
	to := table[from][a]
	return to, to != None
}

// A Transition is one legal step.
type Transition struct {
	From   State
	Action Action
	To     State
}

// Transitions yields every legal step, by state and then by action.
func Transitions() iter.Seq[Transition] {
	return func(yield func(Transition) bool) {
		for from := range numStates {
			for a := range numActions {
				if to, ok := Next(from, a); ok && !yield(Transition{from, a, to}) {
					return
				}
			}
		}
	}
}

// Mermaid returns the table as a Mermaid state diagram.
func Mermaid() string {
	var b strings.Builder
	b.WriteString("stateDiagram-v2\n")
	for from := range numStates {
		name := from.String()
		if from == None {
			name = "[*]"
		}
		// Actions that join the same two states share an arrow, since Mermaid
		// draws parallel loops on top of each other.
		var labels [numStates][]string
		for a := range numActions {
			if to, ok := Next(from, a); ok {
				labels[to] = append(labels[to], a.String())
			}
		}
		for to := range numStates {
			if labels[to] != nil {
				fmt.Fprintf(&b, "    %s --> %s: %s\n", name, to, strings.Join(labels[to], ", "))
			}
		}
		if from.Final() {
			fmt.Fprintf(&b, "    %s --> [*]\n", name)
		}
	}
	return b.String()
}
