package main

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/tripfsm"
)

const jamalID = 7

var tripIDs = []int64{1, 2}

// guardTheTrip accepts a trip only if it is still free. That keeps two drivers
// off one trip. But two trips are two rows, and neither looks at the other.
func guardTheTrip(_ context.Context, say say) {
	driverOf := map[int64]*atomic.Int64{1: {}, 2: {}} // 0 while matching
	acceptAll(say, func(id int64) bool {
		// UPDATE trips SET driver = 7, state = 'ACCEPTED' WHERE id = ? AND state = 'MATCHING'
		return driverOf[id].CompareAndSwap(0, jamalID)
	})
}

// guardTheDriverToo leaves both rules to the store, which checks them in the
// step that writes. In SQL that is a unique index on the drivers of active trips.
func guardTheDriverToo(ctx context.Context, say say) {
	trips := must.Get(tripfsm.New(must.Get(tripfsm.NewMemoryStore(nil)), nil))
	for _, id := range tripIDs {
		trip := must.Get(trips.Request(ctx, tripfsm.Request{TripID: id, RiderID: 100 + id, Pickup: lesson.Trisha, Dropoff: lesson.Rafiq}))
		must.Get(trips.Offer(ctx, trip, jamalID, time.Minute, "nearest"))
	}
	acceptAll(say, func(id int64) bool {
		_, err := trips.Accept(ctx, id, jamalID)
		if errors.Is(err, tripfsm.ErrDriverBusy) {
			return false
		}
		must.Do(err)
		return true
	})
}

// acceptAll has Jamal accept both trips at once.
func acceptAll(say say, accept func(id int64) bool) {
	var won atomic.Int64
	var taps sync.WaitGroup
	for _, id := range tripIDs {
		taps.Go(func() {
			if accept(id) {
				won.Add(1)
			}
		})
	}
	taps.Wait()
	say("Jamal accepts %d trips at once and gets %d", len(tripIDs), won.Load())
}
