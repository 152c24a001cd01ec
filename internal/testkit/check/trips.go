package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/gathuni/gathuni/tripfsm"
)

// Histories holds each trip's changes, oldest first, by trip id. The checkers
// read only Version, To, DriverID, Fare and At.
type Histories map[int64][]tripfsm.Change

// A booking is a time, in microseconds, for all of which a trip had a driver.
type booking struct{ trip, from, to int64 }

func occupies(s tripfsm.State) bool {
	return s == tripfsm.Accepted || s == tripfsm.Arrived || s == tripfsm.OnTrip
}

// Bookings checks that no trip had two drivers, and no driver two trips, at once.
//
// A change is stamped before it commits, so an accept may bear an earlier time
// than the end of the trip that it waited for. A booking therefore counts from
// the change after its accept, or from the end of the run if there is none.
func Bookings(trips Histories) error {
	var found []string
	byDriver := map[int64][]booking{}
	for id, history := range trips {
		var driver int64
		var b booking
		for _, c := range history {
			switch {
			case driver != 0:
				b.from = min(b.from, c.At.UnixMicro())
				if !occupies(c.To) {
					b.to = c.At.UnixMicro()
					byDriver[driver], driver = append(byDriver[driver], b), 0
				} else if c.DriverID != driver {
					found = append(found, fmt.Sprintf("trip %d had drivers %d and %d", id, driver, c.DriverID))
				}
			case occupies(c.To):
				driver, b = c.DriverID, booking{id, math.MaxInt64 - 1, math.MaxInt64}
			}
		}
		if driver != 0 {
			byDriver[driver] = append(byDriver[driver], b)
		}
	}
	for driver, list := range byDriver {
		for i, a := range list {
			for _, b := range list[:i] {
				if a.from < b.to && b.from < a.to {
					found = append(found, fmt.Sprintf("driver %d had trips %d and %d", driver, min(a.trip, b.trip), max(a.trip, b.trip)))
				}
			}
		}
	}
	return verdict("double bookings", found)
}

// Matched checks that no trip is left in MATCHING.
func Matched(trips Histories) error {
	var found []string
	for id, history := range trips {
		if last(history).To == tripfsm.Matching {
			found = append(found, fmt.Sprintf("trip %d", id))
		}
	}
	return verdict("left in MATCHING", found)
}

// ChargedOnce checks that each completed trip has one charge, of its fare, and
// that no other trip has any. The charges are amounts, by trip id.
func ChargedOnce(trips Histories, charges map[int64][]int64) error {
	var found []string
	for id := range union(trips, charges) {
		var want []int64
		if end := last(trips[id]); end.To == tripfsm.Completed {
			want = []int64{end.Fare}
		}
		if !slices.Equal(charges[id], want) {
			found = append(found, fmt.Sprintf("trip %d was charged %v, not %v", id, charges[id], want))
		}
	}
	return verdict("charged wrongly", found)
}

// InOrder checks that each change of each trip took effect once, and in order.
// Applied holds the versions that a consumer acted on, by trip id.
func InOrder(trips Histories, applied map[int64][]int64) error {
	var found []string
	for id := range union(trips, applied) {
		var want []int64
		for i := range trips[id] {
			want = append(want, int64(i+1))
		}
		if !slices.Equal(applied[id], want) {
			found = append(found, fmt.Sprintf("trip %d took %v of its %d versions", id, applied[id], len(want)))
		}
	}
	return verdict("with events missing, repeated or out of order", found)
}

func last(history []tripfsm.Change) (c tripfsm.Change) {
	if len(history) > 0 {
		c = history[len(history)-1]
	}
	return c
}
