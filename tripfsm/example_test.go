package tripfsm_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
)

// Trisha cancels a moment before Rafiq accepts.
func Example() {
	const tripID, trisha, rafiq = 90412, 1, 7731
	ctx := context.Background()
	store, err := tripfsm.NewMemoryStore(nil)
	if err != nil {
		log.Fatal(err)
	}
	trips, err := tripfsm.New(store, nil)
	if err != nil {
		log.Fatal(err)
	}

	trip, err := trips.Request(ctx, tripfsm.Request{
		TripID: tripID, RiderID: trisha, Fare: 32000,
		Pickup:  geo.Point{Lat: 23.7937, Lng: 90.4043},
		Dropoff: geo.Point{Lat: 23.7461, Lng: 90.3742},
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := trips.Offer(ctx, trip, rafiq, 15*time.Second, "4 minutes away"); err != nil {
		log.Fatal(err)
	}
	if _, err := trips.Cancel(ctx, tripID, trisha); err != nil {
		log.Fatal(err)
	}

	_, err = trips.Accept(ctx, tripID, rafiq)
	if conflict, ok := errors.AsType[*tripfsm.ConflictError](err); ok {
		fmt.Println("too late:", conflict.State)
		fmt.Println(err)
	}
	// Output:
	// too late: CANCELLED
	// tripfsm: cannot accept: trip 90412 is CANCELLED: not allowed in this state
}

func ExampleNext() {
	fmt.Println(tripfsm.Next(tripfsm.Arrived, tripfsm.ActionStart))
	fmt.Println(tripfsm.Next(tripfsm.OnTrip, tripfsm.ActionCancel))
	// Output:
	// ON_TRIP true
	// NONE false
}

func ExampleMermaid() {
	fmt.Print(tripfsm.Mermaid())
	// Output:
	// stateDiagram-v2
	//     [*] --> MATCHING: request
	//     MATCHING --> MATCHING: offer, decline, expire
	//     MATCHING --> ACCEPTED: accept
	//     MATCHING --> CANCELLED: cancel, abort
	//     MATCHING --> NO_DRIVER: give_up
	//     ACCEPTED --> MATCHING: withdraw
	//     ACCEPTED --> ARRIVED: arrive
	//     ACCEPTED --> CANCELLED: cancel, abort
	//     ARRIVED --> MATCHING: withdraw
	//     ARRIVED --> ON_TRIP: start
	//     ARRIVED --> CANCELLED: cancel, abort
	//     ON_TRIP --> COMPLETED: complete
	//     ON_TRIP --> CANCELLED: abort
	//     COMPLETED --> [*]
	//     CANCELLED --> [*]
	//     NO_DRIVER --> [*]
}
