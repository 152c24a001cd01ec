package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
)

// An application's own table, and an event that commits with its row.
func ExampleOutbox_Add() {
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

	files := fstest.MapFS{"orders/0001_orders.sql": {Data: []byte(`CREATE TABLE orders (id BIGINT PRIMARY KEY)`)}}
	check(store.Migrate(ctx, files, "orders"))
	outbox, err := store.Outbox(ctx)
	check(err)

	for range 2 { // the second order fails, and leaves no event
		placed, err := events.New("orders", "7", "order.placed", "tea")
		check(err)
		orderErr := store.Tx(ctx, func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, `INSERT INTO orders VALUES (?)`, 7); err != nil {
				return err
			}
			return outbox.Add(ctx, tx, placed)
		})
		pending, err := outbox.Pending(ctx)
		check(err)
		fmt.Println(orderErr == nil, pending)
	}
	// Output:
	// true map[orders:1]
	// false map[orders:1]
}
