package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/tripfsm"
)

// Trips in a SQLite file, with a consumer that sees each change once.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	db, err := sql.Open("sqlite", sqlstore.SQLiteDSN(filepath.Join(dir, "app.db")))
	check(err)
	defer db.Close()
	store, err := sqlstore.New(db, sqlstore.SQLite, nil)
	check(err)

	handled, err := store.Handled(ctx)
	check(err)
	seen := make(chan string, 2)
	audit := handled.Handler("audit", func(_ context.Context, _ *sql.Tx, e events.Event) error {
		seen <- e.Type // a real consumer writes through the transaction
		return nil
	})
	eventLog, err := events.NewMemoryLog(nil)
	check(err)
	check(eventLog.Subscribe(tripfsm.Topic, "audit", audit))

	outbox, err := store.Outbox(ctx)
	check(err)
	relay, err := sqlstore.NewRelay(outbox, eventLog, nil)
	check(err)
	running, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { _ = eventLog.Run(running) })
	background.Go(func() { _ = relay.Run(running) })

	tripStore, err := store.Trips(ctx)
	check(err)
	trips, err := tripfsm.New(tripStore, nil)
	check(err)
	_, err = trips.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 42, Fare: 32000})
	check(err)
	_, err = trips.Cancel(ctx, 1, 42)
	check(err)
	fmt.Println(<-seen, <-seen)

	stop()
	background.Wait()
	// Output: trip.requested trip.cancelled
}
