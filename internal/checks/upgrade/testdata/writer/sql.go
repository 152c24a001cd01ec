package main

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/tripfsm"
)

var banani, gulshan = geo.Point{Lat: 23.7937, Lng: 90.4043}, geo.Point{Lat: 23.7925, Lng: 90.415}

type sqlFacts struct {
	RangeKeys []string
	Claimed   []string
	Node      kgs.NodeLease
	Batch     counter.BucketBatch
	Handled   events.Event
	Trips     []tripfsm.Trip
	Histories [][]tripfsm.Change
	Outbox    []events.Event
}

func writeSQLite() {
	folder := must(os.MkdirTemp("", "sqlite"))
	db := must(sql.Open("sqlite", sqlstore.SQLiteDSN(filepath.Join(folder, "app.db"))))
	saveJSON("sqlite.json", writeSQL(must(sqlstore.New(db, sqlstore.SQLite, nil))))
	check(db.Close())
	saveFolder("sqlite.tar.gz", folder)
}

func writePostgres() {
	url := os.Getenv("GATHUNI_POSTGRES")
	db := must(sql.Open("pgx", url+"&search_path="+scratchName))
	must(db.Exec("CREATE SCHEMA " + scratchName))
	defer db.Exec("DROP SCHEMA " + scratchName + " CASCADE")
	saveJSON("postgres.json", writeSQL(must(sqlstore.New(db, sqlstore.Postgres, nil))))

	dump := must(exec.Command("pg_dump", "--no-owner", "--rows-per-insert=2000", "--schema", scratchName, url).Output())
	// Without its settings and its schema's name, the dump loads into the current schema.
	settings := regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|CREATE SCHEMA .*|)\n`)
	text := strings.ReplaceAll(settings.ReplaceAllString(string(dump), ""), scratchName+".", "")
	folder := must(os.MkdirTemp("", "postgres"))
	check(os.WriteFile(filepath.Join(folder, "dump.sql"), []byte(text), 0o644))
	saveFolder("postgres.tar.gz", folder)
}

func writeSQL(store *sqlstore.Store) (facts sqlFacts) {
	writeKeys(store, &facts)
	writeCounts(store, &facts)
	writePosts(store)
	writeTrips(store, &facts)

	// No relay runs, so these wait in the outbox behind the trips' events.
	outbox := must(store.Outbox(ctx))
	for _, text := range []string{"প্রথম", "<second> & \"third\""} {
		facts.Outbox = append(facts.Outbox, must(events.New("notes", "key", "noted", text)))
	}
	check(outbox.Publish(ctx, facts.Outbox...))

	facts.Handled = must(events.New("notes", "key", "noted", "handled"))
	handled := must(store.Handled(ctx))
	check(store.Tx(ctx, func(tx *sql.Tx) error {
		_, err := handled.Record(ctx, tx, "billing", facts.Handled)
		return err
	}))
	return facts
}

func writeKeys(store *sqlstore.Store, facts *sqlFacts) {
	ranges := must(kgs.NewRanges(must(store.Ranges(ctx, "links")), secret, nil))
	facts.RangeKeys = must(ranges.Bundle(ctx, 20))

	pool := must(store.KeyPool(ctx, "links"))
	must(pool.Add(ctx, []string{"aaaaaaa", "bbbbbbb", "ccccccc", "ddddddd", "eeeeeee"}))
	facts.Claimed = must(pool.Claim(ctx, 2))

	// With a floor this far ahead, the lease is still held whenever the tests run.
	floor := time.Date(2080, 1, 1, 0, 0, 0, 0, time.UTC)
	facts.Node = must(must(store.Nodes(ctx)).Lease(ctx, "old process", floor, time.Minute))
}

func writeCounts(store *sqlstore.Store, facts *sqlFacts) {
	tally := counter.Tally{Epoch: counter.Epoch{Source: "shard", Seq: 7}, Counts: map[string]int64{"video": 40}}
	check(must(store.Sink(ctx, "views")).Merge(ctx, tally))

	// Three likes are folded into the count. Two more and one unlike stay as deltas.
	marks := must(store.Marks(ctx, "likes"))
	for _, user := range []int64{1, 2, 3} {
		must(marks.Set(ctx, "post", user, true))
	}
	must(marks.Fold(ctx))
	must(marks.Set(ctx, "post", 4, true))
	must(marks.Set(ctx, "post", 5, true))
	must(marks.Set(ctx, "post", 2, false))

	minute := counter.MinuteOf(time.Now())
	facts.Batch = counter.BucketBatch{ID: "batch", Made: time.Now(), Buckets: []counter.Bucket{
		{Key: "link", Minute: minute - 1, Count: 3},
		{Key: "link", Minute: minute, Count: 4},
	}}
	check(must(store.Buckets(ctx, "clicks")).Apply(ctx, facts.Batch))
}

// writePosts has user 1 follow an ordinary author, 2, and a celebrity, 3.
func writePosts(store *sqlstore.Store) {
	posts, follows := must(store.Posts(ctx)), must(store.Follows(ctx))
	cache := must(timeline.NewMemoryCache(nil))
	feed := must(timeline.New(posts, follows, cache, &timeline.Options{Threshold: 2}))
	check(feed.Follow(ctx, 1, 2))
	for _, fan := range []int64{1, 4, 5} {
		check(feed.Follow(ctx, fan, 3))
	}
	must(feed.Post(ctx, 2, 101))
	must(feed.Post(ctx, 3, 102))
	must(feed.Post(ctx, 2, 103))
	check(feed.Delete(ctx, 2, 103))
	must(feed.Submit(ctx, 2, 104)) // its fan-out stays pending
}

// writeTrips leaves a trip in each state. Trip N has rider 10+N and driver 20+N.
func writeTrips(store *sqlstore.Store, facts *sqlFacts) {
	trips := must(tripfsm.New(must(store.Trips(ctx)), nil))
	for i, steps := range []string{
		"offer decline",
		"offer",
		"offer accept",
		"offer accept arrive",
		"offer accept arrive start",
		"offer accept arrive start complete",
		"cancel",
		"give-up",
	} {
		id := int64(i + 1)
		rider, driver := 10+id, 20+id
		trip := must(trips.Request(ctx, tripfsm.Request{TripID: id, RiderID: rider, Pickup: banani, Dropoff: gulshan, Fare: 576}))
		for _, step := range strings.Fields(steps) {
			switch step {
			case "offer":
				trip = must(trips.Offer(ctx, trip, driver, time.Minute, "nearest"))
			case "decline":
				trip = must(trips.Decline(ctx, id, driver))
			case "accept":
				trip = must(trips.Accept(ctx, id, driver))
			case "arrive":
				trip = must(trips.Arrive(ctx, id, driver))
			case "start":
				trip = must(trips.Start(ctx, id, driver))
			case "complete":
				trip = must(trips.Complete(ctx, id, driver))
			case "cancel":
				trip = must(trips.Cancel(ctx, id, rider))
			case "give-up":
				trip = must(trips.GiveUp(ctx, trip, "nobody near"))
			}
		}
		facts.Trips = append(facts.Trips, must(trips.Get(ctx, id)))
		facts.Histories = append(facts.Histories, must(trips.History(ctx, id)))
	}
}
