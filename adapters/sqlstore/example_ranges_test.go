package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/kgs"
)

// Each run of a program takes a bundle of codes of its own.
func ExampleStore_Ranges() {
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

	for range 2 {
		counter, err := store.Ranges(ctx, "links")
		check(err)
		ranges, err := kgs.NewRanges(counter, nil, &kgs.RangesOptions{Sequential: true})
		check(err)
		codes, err := ranges.Bundle(ctx, 2)
		check(err)
		fmt.Println(codes)
	}
	// Output:
	// [1000000 1000001]
	// [1000002 1000003]
}
