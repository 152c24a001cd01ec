package upgrade_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/released"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/tripfsm"
)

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

func TestReleasedSQLite(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		db := must(sql.Open("sqlite", sqlstore.SQLiteDSN(filepath.Join(data.Unpack(t, "sqlite"), "app.db"))))(t)
		t.Cleanup(func() { db.Close() })
		testSQL(t, must(sqlstore.New(db, sqlstore.SQLite, nil))(t), released.Facts[sqlFacts](t, data, "sqlite"))
	})
}

func TestReleasedPostgres(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		url, _ := servers.Postgres(t)
		db := must(sql.Open("pgx", url))(t)
		t.Cleanup(func() { db.Close() })
		dump := must(os.ReadFile(filepath.Join(data.Unpack(t, "postgres"), "dump.sql")))(t)
		must(db.ExecContext(t.Context(), string(dump)))(t)
		testSQL(t, must(sqlstore.New(db, sqlstore.Postgres, nil))(t), released.Facts[sqlFacts](t, data, "postgres"))
	})
}

func testSQL(t *testing.T, store *sqlstore.Store, facts sqlFacts) {
	ctx := t.Context()
	t.Run("ranges", func(t *testing.T) { requireNewKeys(t, must(store.Ranges(ctx, "links"))(t), facts.RangeKeys) })

	t.Run("pool", func(t *testing.T) {
		pool := must(store.KeyPool(ctx, "links"))(t)
		all := []string{"aaaaaaa", "bbbbbbb", "ccccccc", "ddddddd", "eeeeeee"}
		assert.Zero(t, must(pool.Add(ctx, all))(t), "claimed keys are remembered")
		assert.ElementsMatch(t, all, slices.Concat(facts.Claimed, must(pool.Claim(ctx, 10))(t)))

		assert.ErrorIs(t, pool.RecordAlphabet(ctx, kgs.Readable), kgs.ErrConflict)
		assert.Len(t, must(must(kgs.NewPool(pool, nil))(t).Bundle(ctx, 3))(t), 3)
		assert.NoError(t, must(store.KeyPool(ctx, "new"))(t).RecordAlphabet(ctx, kgs.Readable))
	})

	t.Run("nodes", func(t *testing.T) {
		nodes := must(store.Nodes(ctx))(t)
		assert.NotEqual(t, facts.Node.Node, must(nodes.Lease(ctx, "new process", time.Time{}, time.Minute))(t).Node)
		renewed := must(nodes.Lease(ctx, "old process", time.Time{}, time.Minute))(t)
		assert.Equal(t, facts.Node.Node, renewed.Node)
		assert.WithinDuration(t, facts.Node.Until, renewed.Until, 0)

		assert.ErrorIs(t, nodes.RecordEpoch(ctx, time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)), kgs.ErrConflict)
		id := must(must(kgs.NewSnowflake(nodes, nil))(t).Next(ctx))(t)
		assert.WithinDuration(t, time.Now(), kgs.IDTime(id), time.Hour)
	})

	t.Run("counters", func(t *testing.T) {
		sink := must(store.Sink(ctx, "views"))(t)
		for _, tally := range []counter.Tally{
			{Epoch: counter.Epoch{Source: "shard", Seq: 7}, Counts: map[string]int64{"video": 40}}, // a resend
			{Epoch: counter.Epoch{Source: "shard", Seq: 8}, Counts: map[string]int64{"video": 2}},
		} {
			require.NoError(t, sink.Merge(ctx, tally))
		}
		assert.EqualValues(t, 42, must(must(counter.New(sink, nil))(t).Count(ctx, "video"))(t))
		views := must(counter.New(sink, nil))(t)
		require.NoError(t, views.Add(ctx, "video", -12))
		require.NoError(t, views.Flush(ctx))
		assert.EqualValues(t, 30, must(views.Count(ctx, "video"))(t))
	})

	t.Run("marks", func(t *testing.T) {
		likes := must(counter.NewMarks(must(store.Marks(ctx, "likes"))(t), nil))(t)
		assert.EqualValues(t, 4, must(likes.Count(ctx, "post"))(t))
		assert.False(t, must(likes.Mark(ctx, "post", 5))(t))
		assert.True(t, must(likes.Mark(ctx, "post", 2))(t))
		require.NoError(t, likes.Flush(ctx))
		assert.EqualValues(t, 5, must(likes.Count(ctx, "post"))(t))
	})

	t.Run("buckets", func(t *testing.T) {
		clicks := must(store.Buckets(ctx, "clicks"))(t)
		require.NoError(t, clicks.Apply(ctx, facts.Batch)) // a resend
		first := facts.Batch.Buckets[0].Minute
		assert.Equal(t, []int64{3, 4}, must(clicks.Sums(ctx, "link", first, first+2, 1))(t))
		assert.Equal(t, []int64{7}, must(clicks.Totals(ctx, []string{"link"}))(t))
	})

	t.Run("handled", func(t *testing.T) {
		handled := must(store.Handled(ctx))(t)
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error {
			assert.False(t, must(handled.Record(ctx, tx, "billing", facts.Handled))(t))
			assert.True(t, must(handled.Record(ctx, tx, "another group", facts.Handled))(t))
			return nil
		}))
	})

	t.Run("posts and follows", func(t *testing.T) { testPosts(t, store) })
	t.Run("trips and outbox", func(t *testing.T) { testTrips(t, store, facts) })
}

func home(t *testing.T, feed *timeline.Feed, user int64) (ids []int64) {
	for _, post := range must(feed.Home(t.Context(), user, timeline.Query{}))(t).Items {
		ids = append(ids, post.ID)
	}
	return ids
}

func testPosts(t *testing.T, store *sqlstore.Store) {
	ctx := t.Context()
	posts, follows := must(store.Posts(ctx))(t), must(store.Follows(ctx))(t)
	assert.Equal(t, timeline.Counts{Followers: 3}, must(follows.Counts(ctx, 3))(t))
	assert.Equal(t, []int64{3}, must(posts.Pulled(ctx, []int64{2, 3}))(t))
	assert.Equal(t, []timeline.Post{{ID: 104, Author: 2}}, must(posts.Pending(ctx, 10))(t))

	feed := must(timeline.New(posts, follows, must(timeline.NewMemoryCache(nil))(t), nil))(t)
	require.NoError(t, feed.Drain(ctx))
	assert.Empty(t, must(posts.Pending(ctx, 10))(t))
	assert.Equal(t, []int64{104, 102, 101}, home(t, feed, 1))
	assert.Equal(t, []int64{102}, home(t, feed, 4))
}

func testTrips(t *testing.T, store *sqlstore.Store, facts sqlFacts) {
	ctx := t.Context()
	trips := must(tripfsm.New(must(store.Trips(ctx))(t), nil))(t)
	for i, want := range facts.Trips {
		assertSameJSON(t, want, must(trips.Get(ctx, want.ID))(t))
		assertSameJSON(t, facts.Histories[i], must(trips.History(ctx, want.ID))(t))
	}
	assert.Len(t, must(trips.Matching(ctx, 0, 10))(t), 2)
	assert.Equal(t, []bool{false, true, true, true, false}, must(trips.Busy(ctx, []int64{21, 23, 24, 25, 26}))(t))
	_, err := trips.Request(ctx, tripfsm.Request{TripID: 9, RiderID: 15, Pickup: banani, Dropoff: gulshan})
	assert.ErrorIs(t, err, tripfsm.ErrRiderBusy)

	// A live trip goes on, and its new event follows those that the release left waiting.
	before := must(trips.History(ctx, 5))(t)
	assert.EqualValues(t, 12345, must(trips.Settle(ctx, 5, 25, 12345))(t).Fare)
	assert.Equal(t, before, must(trips.History(ctx, 5))(t)[:len(before)], "a final fare leaves the history alone")
	want := map[int64][]tripfsm.Change{}
	for _, trip := range facts.Trips {
		want[trip.ID] = must(trips.History(ctx, trip.ID))(t)
	}
	log := must(events.NewMemoryLog(nil))(t)
	received := subscribe(t, log, tripfsm.Topic, "notes")
	runUntilCleanup(t, log.Run)
	runUntilCleanup(t, must(sqlstore.NewRelay(must(store.Outbox(ctx))(t), log, nil))(t).Run)

	got := map[int64][]tripfsm.Change{}
	for range len(slices.Concat(facts.Histories...)) + 1 {
		change := must(tripfsm.ParseEvent(received.next(t, tripfsm.Topic)))(t)
		got[change.TripID] = append(got[change.TripID], change)
	}
	assertSameJSON(t, want, got)
	for _, note := range facts.Outbox {
		note.Time = note.Time.Truncate(time.Microsecond) // as the outbox keeps it
		assertSameJSON(t, note, received.next(t, "notes"))
	}
}
