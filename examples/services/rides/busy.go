package main

import (
	"context"
	"sync"
	"time"

	"github.com/gathuni/gathuni/tripfsm"
)

const (
	busyRecheck = 30 * time.Second
	// rememberEnded outlasts the delay of a trip's older events. One that comes
	// later still is put right by the next recheck.
	rememberEnded = 10 * time.Minute
)

// busyDrivers is this instance's copy of who has a trip, so that the map needs no
// SQL. Matching asks the database instead. News of a trip comes from this instance's
// own writes, from the event log and from rechecks, in any order, so the highest
// version wins.
type busyDrivers struct {
	mu      sync.RWMutex
	trips   map[int64]heldTrip
	drivers map[int64]int // a count, as a new trip's news can overtake the old one's
}

type heldTrip struct {
	version int64
	driver  int64 // 0 if the trip occupies none
	noted   time.Time
}

func newBusyDrivers() *busyDrivers {
	return &busyDrivers{trips: map[int64]heldTrip{}, drivers: map[int64]int{}}
}

func (b *busyDrivers) free(driver int64) bool {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.drivers[driver] == 0
}

func (b *busyDrivers) note(t tripfsm.Trip) {
	if t.State == tripfsm.Matching || t.State.Final() {
		t.DriverID = 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	old := b.trips[t.ID]
	if t.Version <= old.version {
		return
	}
	b.trips[t.ID] = heldTrip{t.Version, t.DriverID, time.Now()}
	if t.DriverID != 0 {
		b.drivers[t.DriverID]++
	}
	if old.driver != 0 {
		if b.drivers[old.driver]--; b.drivers[old.driver] == 0 {
			delete(b.drivers, old.driver)
		}
	}
}

// sweep forgets old trips, and returns the ids of those that occupy a driver.
func (b *busyDrivers) sweep() map[int64]bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	held, cutoff := map[int64]bool{}, time.Now().Add(-rememberEnded)
	for id, t := range b.trips {
		if t.driver != 0 {
			held[id] = true
		} else if t.noted.Before(cutoff) {
			delete(b.trips, id)
		}
	}
	return held
}

// recheckBusy reads the truth from the database, for the start and for when the
// event log is down.
func (s *service) recheckBusy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, busyRecheck)
	defer cancel()
	held := s.busy.sweep()
	for after, more := int64(0), true; more; {
		trips, err := s.trips.Underway(ctx, after, tripfsm.MaxBatch)
		if err != nil {
			return err
		}
		for _, t := range trips {
			s.busy.note(t)
			delete(held, t.ID)
			after = t.DriverID
		}
		more = len(trips) == tripfsm.MaxBatch
	}
	for id := range held {
		t, err := s.trips.Get(ctx, id)
		if err != nil {
			return err
		}
		s.busy.note(t)
	}
	return nil
}
