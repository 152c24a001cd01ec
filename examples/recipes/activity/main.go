// Activity adds a home feed, mutes, an unread badge, votes and trending tags to an
// application that already has tables of posts and follows. It runs on a temporary SQLite
// file and in memory, or with -postgres URL and -redis URL. Each run starts afresh.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/timeline"
)

const asha, bilal, chatty = 1, 2, 3

// The application's own tables, which the library only reads.
const schema = `
	DROP TABLE IF EXISTS activity_posts;
	DROP TABLE IF EXISTS activity_follows;
	CREATE TABLE activity_posts (id BIGINT PRIMARY KEY, user_id BIGINT NOT NULL, tag TEXT NOT NULL);
	CREATE INDEX activity_posts_by_user ON activity_posts (user_id, id);
	CREATE TABLE activity_follows (id BIGINT PRIMARY KEY, fan BIGINT NOT NULL, star BIGINT NOT NULL, UNIQUE (fan, star));
	CREATE INDEX activity_follows_by_star ON activity_follows (star, fan);
	INSERT INTO activity_posts VALUES (1, 2, '#tea');
	INSERT INTO activity_follows VALUES (1, 1, 2), (2, 1, 3)`

func main() {
	postgres := flag.String("postgres", "", "the `URL` of a Postgres database to use in place of SQLite")
	redis := flag.String("redis", "", "the `URL` of a Redis server for the timelines and the live votes")
	flag.Parse()
	run(context.Background(), os.Stdout, *postgres, *redis)
}

func run(ctx context.Context, out io.Writer, postgresURL, redisURL string) {
	name := "activity-" + rand.Text() // keeps this run's counts and lists apart from the last one's
	store, closeSQL := openSQL(postgresURL)
	defer closeSQL()
	cache, shards, closeCache := openCache(redisURL, name)
	defer closeCache()
	must(store.DB().ExecContext(ctx, schema))

	source := must(store.TimelineSource(ctx,
		`SELECT id, user_id AS author FROM activity_posts`,
		`SELECT fan AS follower, star AS author, id AS version FROM activity_follows`))
	feed := must(timeline.NewFromSource(source, cache, nil))
	votes := must(counter.New(must(store.Sink(ctx, name)), &counter.Options{Store: shards}))
	tags := must(counter.NewBuckets(must(store.Buckets(ctx, name)), nil))

	running, stop := context.WithCancel(ctx)
	var workers errgroup.Group
	workers.Go(func() error { return feed.Run(running) })
	workers.Go(func() error { return votes.Run(running) })
	workers.Go(func() error { return tags.Run(running) })
	defer func() {
		stop()
		check(workers.Wait())
	}()

	show := func(title string, filter *timeline.Filter) timeline.Page[timeline.Post] {
		page := must(feed.Home(ctx, asha, timeline.Query{Limit: 3, Filter: filter}))
		fmt.Fprint(out, title, ":")
		for _, post := range page.Items {
			fmt.Fprint(out, " ", post.ID)
		}
		fmt.Fprintln(out)
		return page
	}
	commit := func(id, author int64, tag string) timeline.Post {
		must(store.DB().ExecContext(ctx, `INSERT INTO activity_posts VALUES ($1, $2, $3)`, id, author, tag))
		check(tags.Record(ctx, tag, time.Now(), 1))
		return timeline.Post{ID: id, Author: author}
	}
	lastVisit := show("Asha's feed, from the old rows", nil)

	check(feed.Posted(ctx, commit(2, bilal, "#cricket")))
	commit(3, bilal, "#cricket") // as if the process died before Posted; the feed finds the post anyway
	for id := int64(4); id <= 30; id++ {
		check(feed.Posted(ctx, commit(id, chatty, "#lunch")))
	}
	check(feed.Drain(ctx)) // a service leaves this to Run

	mutes := &timeline.Filter{HideAuthors: []int64{chatty}}
	show("after the new posts", nil)
	show("with one author muted", mutes)
	for _, filter := range []*timeline.Filter{nil, mutes} {
		n, more, err := feed.Unread(ctx, asha, timeline.Query{After: lastVisit.Newer, Limit: 9, Filter: filter})
		check(err)
		fmt.Fprintf(out, "unread: %d, more: %t, muting: %t\n", n, more, filter != nil)
	}

	for _, vote := range []int64{+1, +1, +1, -1} {
		check(votes.Add(ctx, "post:2", vote))
	}
	fmt.Fprintln(out, "score of post 2:", must(votes.Count(ctx, "post:2")))
	now := time.Now()
	fmt.Fprintln(out, "trending:", must(tags.Top(ctx, now.Add(-time.Hour), now, 2)))
}
