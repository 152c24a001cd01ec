package sqlstore_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
)

// The store borrows a pgxpool's connections, and events join a native pgx.Tx.
func ExamplePgx() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	check(err)
	defer pool.Close()
	store, err := sqlstore.New(stdlib.OpenDBFromPool(pool), sqlstore.Postgres, nil)
	check(err)
	outbox, err := store.Outbox(ctx)
	check(err)

	placed, err := events.New("orders", "7", "order.placed", "tea")
	check(err)
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO orders VALUES ($1)`, 7); err != nil {
			return err
		}
		return outbox.Add(ctx, sqlstore.Pgx(tx), placed)
	})
	fmt.Println(err)
}
