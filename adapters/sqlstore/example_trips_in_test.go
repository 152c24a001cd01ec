package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// A trip is settled and billed in one transaction, and a resend bills nothing more.
func ExampleTrips_In() {
	check := func(_ any, err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "trips")
	check(dir, err)
	defer os.RemoveAll(dir)
	db, err := sql.Open("sqlite", sqlstore.SQLiteDSN(filepath.Join(dir, "app.db")))
	check(db, err)
	defer db.Close()
	check(db.ExecContext(ctx, `CREATE TABLE bills (trip_id INTEGER PRIMARY KEY, amount INTEGER)`))
	store, err := sqlstore.New(db, sqlstore.SQLite, nil)
	check(store, err)
	trips, err := store.Trips(ctx)
	check(trips, err)
	machine, err := tripfsm.New(trips, nil)
	check(machine, err)
	drivers, err := geo.NewIndex[int64](nil)
	check(drivers, err)
	leases, err := dispatch.NewMemoryLeases(nil)
	check(leases, err)
	dispatcher, err := dispatch.New(machine, drivers.Store(), leases, dispatch.StraightLine{}, nil)
	check(dispatcher, err)

	const tripID, driverID, fare = 90412, 7, 35000
	requested, err := machine.Request(ctx, tripfsm.Request{TripID: tripID, RiderID: 1, Fare: 32000})
	check(requested, err)
	check(machine.Offer(ctx, requested, driverID, time.Hour, ""))
	check(machine.Accept(ctx, tripID, driverID))
	check(machine.Arrive(ctx, tripID, driverID))
	check(machine.Start(ctx, tripID, driverID))

	for range 2 {
		var trip tripfsm.Trip
		err = store.Tx(ctx, func(tx *sql.Tx) (err error) {
			trip, err = trips.In(tx).Settle(ctx, tripID, driverID, fare) // with pgx: trips.In(sqlstore.Pgx(tx))
			if err != nil {
				return err
			}
			_, err = tx.ExecContext(ctx, `INSERT INTO bills VALUES ($1, $2) ON CONFLICT DO NOTHING`, trip.ID, trip.Fare)
			return err
		})
		if err == nil {
			dispatcher.Changed(ctx, trip) // after the commit
		}
		fmt.Println(trip.State, err)
	}
	var billed int64
	check(nil, db.QueryRowContext(ctx, `SELECT sum(amount) FROM bills`).Scan(&billed))
	fmt.Println(billed)
	// Output:
	// COMPLETED <nil>
	// COMPLETED <nil>
	// 35000
}
