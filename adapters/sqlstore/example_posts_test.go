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
	"github.com/gathuni/gathuni/timeline"
)

// A post joins the application's transaction, and then reaches a follower's feed.
func ExamplePosts_AddTx() {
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

	posts, err := store.Posts(ctx)
	check(err)
	follows, err := store.Follows(ctx)
	check(err)
	cache, err := timeline.NewMemoryCache(nil)
	check(err)
	feed, err := timeline.New(posts, follows, cache, nil)
	check(err)
	const reader, author = 1, 2
	check(feed.Follow(ctx, reader, author))

	post, err := feed.Prepare(ctx, author, 101)
	check(err)
	check(store.Tx(ctx, func(tx *sql.Tx) (err error) {
		post, err = posts.AddTx(ctx, tx, post) // write the post's text through tx too
		return err
	}))
	check(feed.Posted(ctx, post))
	check(feed.Drain(ctx)) // a service leaves this to feed.Run

	page, err := feed.Home(ctx, reader, timeline.Query{})
	check(err)
	fmt.Printf("%+v\n", page.Items)
	// Output: [{ID:101 Author:2 Pulled:false}]
}
