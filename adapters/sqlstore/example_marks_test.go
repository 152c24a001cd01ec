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
	"github.com/gathuni/gathuni/counter"
)

// A user who likes a post twice counts once.
func ExampleStore_Marks() {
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

	marks, err := store.Marks(ctx, "likes")
	check(err)
	likes, err := counter.NewMarks(marks, nil)
	check(err)
	for _, user := range []int64{7, 8, 7} {
		changed, err := likes.Mark(ctx, "post:1", user)
		check(err)
		count, err := likes.Count(ctx, "post:1")
		check(err)
		fmt.Println(changed, count)
	}
	// Output:
	// true 1
	// true 2
	// false 2
}
