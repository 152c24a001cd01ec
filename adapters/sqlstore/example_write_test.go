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
)

// A hundred callers write to a table of your own, and share a few commits.
func ExampleStore_Write() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	dsn := sqlstore.SQLiteDSN(filepath.Join(dir, "app.db"))
	db, err := sql.Open("sqlite", dsn)
	check(err)
	defer db.Close()
	writer, err := sql.Open("sqlite", dsn+"&_pragma=temp_store(MEMORY)")
	check(err)
	defer writer.Close()
	writer.SetMaxOpenConns(1) // on Postgres, as many as may write at once
	store, err := sqlstore.New(db, sqlstore.SQLite, &sqlstore.Options{Writer: writer})
	check(err)
	_, err = db.ExecContext(ctx, `CREATE TABLE orders (id BIGINT PRIMARY KEY)`)
	check(err)

	var callers sync.WaitGroup
	for id := range 100 {
		callers.Go(func() {
			check(store.Write(ctx, func(tx *sqlstore.WriteTx) error {
				_, err := tx.ExecContext(ctx, `INSERT INTO orders (id) VALUES ($1)`, id)
				return err
			}))
		})
	}
	callers.Wait()

	var orders int
	check(store.QueryRowContext(ctx, `SELECT count(*) FROM orders`).Scan(&orders))
	fmt.Println(orders, "orders")
	// Output: 100 orders
}
