// Delivery takes two food orders from the nearest open kitchen, with a fleet of bikes and
// cars. One courier vanishes and an operator steps in; the other order is billed once.
//
// It runs on a temporary SQLite file and in memory, or with -postgres URL and -redis URL.
// Give it a database with no other trips, since its dispatcher would match those too.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

func main() {
	postgres := flag.String("postgres", "", "the `URL` of a Postgres database to use in place of SQLite")
	redis := flag.String("redis", "", "the `URL` of a Redis server to use in place of memory")
	flag.Parse()
	run(context.Background(), os.Stdout, *postgres, *redis)
}

func run(ctx context.Context, out io.Writer, postgres, redis string) {
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	s := openShop(ctx, postgres, redis)
	defer s.close()
	sqlTrips := must(s.store.Trips(ctx))
	trips := must(tripfsm.New(sqlTrips, nil))

	// A trip's data is the vehicle that its order needs.
	suits := func(ctx context.Context, trip tripfsm.Trip, couriers []int64) ([]bool, error) {
		return rowsWith(ctx, s.store.DB(), "delivery_couriers", "vehicle", trip.Data, couriers)
	}
	dispatcher := must(dispatch.New(trips, s.couriers, s.leases, dispatch.StraightLine{}, &dispatch.Options{Suits: suits}))
	var running errgroup.Group
	running.Go(func() error { return dispatcher.Run(ctx) })
	defer func() {
		stop()
		check(running.Wait())
	}()

	// change commits a trip's change together with the shop's own row for the order. A resend
	// writes the same row again.
	change := func(act func(*tripfsm.Machine) (tripfsm.Trip, error)) (trip tripfsm.Trip) {
		check(s.store.Tx(ctx, func(tx *sql.Tx) error {
			trip = must(act(sqlTrips.In(tx))) // with pgx: sqlTrips.In(sqlstore.Pgx(tx))
			_, err := tx.ExecContext(ctx, `INSERT INTO delivery_orders VALUES ($1, $2, $3) ON CONFLICT (id)
				DO UPDATE SET state = excluded.state, fee = excluded.fee`, trip.ID, trip.State.String(), trip.Fare)
			return err
		}))
		dispatcher.Changed(ctx, trip)
		return trip
	}

	isOpen := func(ctx context.Context, kitchens []uuid.UUID) ([]bool, error) {
		return rowsWith(ctx, s.store.DB(), "delivery_kitchens", "status", "open", kitchens)
	}
	kitchen := must(s.kitchens.Search(ctx, nil, geo.Query[uuid.UUID]{Center: home, Meters: 5000, K: 1, FilterBatch: isOpen}))[0]
	fmt.Fprintf(out, "the nearest open kitchen is %.0f m away\n", kitchen.Meters)

	customer := s.newID()
	pickUp := func(vehicle string) tripfsm.Trip {
		order := tripfsm.Request{
			TripID: s.newID(), RiderID: customer, Pickup: kitchen.Point, Dropoff: home, Fare: 6000, Data: vehicle,
		}
		trip := change(func(m *tripfsm.Machine) (tripfsm.Trip, error) { return m.Request(ctx, order) })
		for trip.State == tripfsm.Matching && trip.Offer.DriverID == 0 { // a service would get the event "trip.offered"
			time.Sleep(10 * time.Millisecond)
			trip = must(trips.Get(ctx, trip.ID))
		}
		fmt.Fprintf(out, "an order for a %s: %s\n", vehicle, trip.Reason)
		trip = must(dispatcher.Accept(ctx, trip.ID, trip.Offer.DriverID))
		must(trips.Arrive(ctx, trip.ID, trip.DriverID))
		return must(trips.Start(ctx, trip.ID, trip.DriverID))
	}

	// The bike is nearer, but only the car can carry a feast. Then its courier is not heard from.
	feast := pickUp("car")
	_, err := trips.Cancel(ctx, feast.ID, customer)
	fmt.Fprintln(out, "too late for the customer to cancel:", errors.Is(err, tripfsm.ErrWrongState))
	feast = change(func(m *tripfsm.Machine) (tripfsm.Trip, error) { return m.Abort(ctx, feast.ID, "the courier vanished") })
	fmt.Fprintf(out, "an operator ends it as %s: %s\n", feast.State, feast.Reason)

	// The customer is free to order again. Waiting raises the fee, and the courier's phone sends it twice.
	lunch := pickUp("bike")
	for range 2 {
		change(func(m *tripfsm.Machine) (tripfsm.Trip, error) { return m.Settle(ctx, lunch.ID, lunch.DriverID, 7500) })
	}
	var billed int64
	check(s.store.DB().QueryRowContext(ctx, `SELECT sum(fee) FROM delivery_orders
		WHERE id IN ($1, $2) AND state = 'COMPLETED'`, feast.ID, lunch.ID).Scan(&billed))
	fmt.Fprintf(out, "quoted %d, billed %d\n", lunch.Fare, billed)
}
