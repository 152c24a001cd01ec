package dispatch

import (
	"slices"
	"sync"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
)

// A worklist keeps Run from repeating work. A version of a trip gets one attempt
// in each poll, and another only when a driver comes free near it. The worklist
// decides nothing else, so a dispatcher that restarts without it loses nothing.
// Its maps are keyed by trip id.
type worklist struct {
	mu        sync.Mutex
	inFlight  map[int64]int64         // the newest version seen of each trip that has an attempt in flight
	attempted map[int64]int64         // the version last attempted in this poll
	waiting   map[int64]*tripfsm.Trip // the trips whose attempt in this poll found nobody to ask
}

func newWorklist() *worklist {
	return &worklist{inFlight: map[int64]int64{}, attempted: map[int64]int64{}, waiting: map[int64]*tripfsm.Trip{}}
}

// begin reports whether an attempt at t should start. If so, finish must follow.
func (w *worklist) begin(t tripfsm.Trip) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.attempted[t.ID] >= t.Version {
		return false
	}
	delete(w.waiting, t.ID)
	newest, inFlight := w.inFlight[t.ID]
	w.inFlight[t.ID] = max(newest, t.Version)
	return !inFlight
}

// finish records an attempt at t, and whether t now waits for a driver. It reports
// whether begin turned away a newer version meanwhile.
func (w *worklist) finish(t tripfsm.Trip, waits bool) (missedChange bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	missedChange = w.inFlight[t.ID] > t.Version
	delete(w.inFlight, t.ID)
	w.attempted[t.ID] = t.Version
	if waits {
		w.waiting[t.ID] = &t
	}
	return missedChange
}

// forgetAttempts begins a poll, in which every trip may be attempted again.
func (w *worklist) forgetAttempts() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.attempted)
	clear(w.waiting)
}

func (w *worklist) stopWaiting(tripID int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.waiting, tripID)
}

func (w *worklist) anyWaiting() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.waiting) > 0
}

// waitingNear returns the waiting trips within radius of the driver that have not
// asked them yet. The one that has waited longest comes first.
func (w *worklist) waitingNear(driverID int64, at geo.Point, radius float64) []*tripfsm.Trip {
	w.mu.Lock()
	defer w.mu.Unlock()
	var near []*tripfsm.Trip
	for _, t := range w.waiting {
		if geo.Distance(at, t.Pickup) <= radius && !slices.Contains(t.Asked, driverID) {
			near = append(near, t)
		}
	}
	slices.SortFunc(near, func(a, b *tripfsm.Trip) int { return a.MatchingSince.Compare(b.MatchingSince) })
	return near
}

// takeWaiting reports whether this version of the trip is still waiting, and if so
// allows it another attempt.
func (w *worklist) takeWaiting(t tripfsm.Trip) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	waiting, ok := w.waiting[t.ID]
	if !ok || waiting.Version != t.Version {
		return false
	}
	delete(w.waiting, t.ID)
	delete(w.attempted, t.ID)
	return true
}
