package dispatch_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// Trisha asks for a ride, and Jamal, the only driver near, accepts it.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}

	store, err := tripfsm.NewMemoryStore(nil)
	check(err)
	trips, err := tripfsm.New(store, nil)
	check(err)
	drivers, err := geo.NewIndex[int64](&geo.Options{TTL: 30 * time.Second})
	check(err)
	leases, err := dispatch.NewMemoryLeases(nil)
	check(err)
	d, err := dispatch.New(trips, drivers.Store(), leases, dispatch.StraightLine{}, nil)
	check(err)
	go func() { check(d.Run(ctx)) }()

	const trisha, jamal = 1, 2
	check(drivers.Set(jamal, geo.Point{Lat: 23.7940, Lng: 90.4072}, time.Now()))
	trip, err := d.Request(ctx, tripfsm.Request{
		TripID: 90412, RiderID: trisha, Fare: 32000,
		Pickup: geo.Point{Lat: 23.7937, Lng: 90.4043}, Dropoff: geo.Point{Lat: 23.7806, Lng: 90.4167},
	})
	check(err)

	// A service would hear of the offer from the trip's events.
	for trip.Offer.DriverID == 0 {
		time.Sleep(time.Millisecond)
		trip, err = trips.Get(ctx, trip.ID)
		check(err)
	}
	fmt.Println(trip.Reason)

	trip, err = d.Accept(ctx, trip.ID, jamal)
	check(err)
	fmt.Println(trip.State)
	// Output:
	// ETA 49s from 297 m away, the only free driver within 2.0 km
	// ACCEPTED
}

func ExampleMemoryLeases() {
	ctx := context.Background()
	leases, err := dispatch.NewMemoryLeases(nil)
	if err != nil {
		log.Fatal(err)
	}
	const rafiq = 7
	fmt.Println(leases.Acquire(ctx, rafiq, "trip 1, offer 1", 15*time.Second))
	fmt.Println(leases.Acquire(ctx, rafiq, "trip 2, offer 1", 15*time.Second))
	fmt.Println(leases.Release(ctx, rafiq, "trip 1, offer 1"))
	fmt.Println(leases.Acquire(ctx, rafiq, "trip 2, offer 1", 15*time.Second))
	// Output:
	// true <nil>
	// false <nil>
	// <nil>
	// true <nil>
}
