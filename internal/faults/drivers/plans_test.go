package drivers

import (
	"cmp"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/tripfsm"
)

const fewRows = 10_000

var tableRows = flag.Int("rows", fewRows, "the rows in each table of TestNoCallScansATable, such as 1000000")

// seedRows has the rows of each table that can grow large, as expressions of i. Every
// time is in the far future, so that nothing is due to be pruned.
var seedRows = map[string]string{
	"bucket_batches":                  `'name', 'the batch ' || i, 4e9 + i`,
	"bucket_totals":                   `'name', 'key' || i, 1`,
	"buckets":                         `'name', 'key' || (i % 1000), 100 + i / 10, 1`,
	"changes":                         `i, CASE WHEN i % 2 = 0 THEN 'name' ELSE 'other' END, STAMP`,
	"counter_merged":                  `'name', 'source' || (i / 10), 'key' || i, 1, 0`,
	"counter_sources":                 `'name', 'source' || i, 1, 4e15`,
	"counter_totals":                  `'name', 'key' || i, 1`,
	"follower_counts":                 `i, 0, 10, 1`,
	"following_counts":                `i, 10, 1`,
	"follows":                         `1 + i / 10, 1 + i`,
	"handled":                         `'group', 'topic', 'event' || i, 4e15 + i`,
	"limits":                          `'the limit ' || i, '', 4e15 + i`,
	"mark_deltas (name, key, amount)": `'other', 'key' || i, 1`,
	"mark_totals":                     `'name', 'key' || i, 1`,
	"marks":                           `'name', CASE WHEN i % 2 = 0 THEN 'hot' ELSE 'key' || i END, i`,
	"outbox (topic, event_key, event_id, event_type, time_us, data, partly_acked)": `'unread', 'k', 'e' || i, '', 4e15, '1', i % 2 = 0`,
	"outbox_unacked": `'unread', 'stopped', 2 * i - 1000000000, 'k'`,
	"pool_keys":      `'name', 'key' || i, CASE WHEN i > 20 THEN NULL ELSE 0 END`,
	"posts":          `1 + i % 1000, i, FALSE, TRUE, i < 5`,
	"pulled_authors": `i`,
	"trip_changes":   `i, 1, 'REQUEST', 'MATCHING', 'MATCHING', 0, 0, '', 1`,
	"trips": `i, i, 0, 0, 0, 0, 1, 1, CASE i % 100 WHEN 0 THEN 'MATCHING' WHEN 1 THEN 'ON_TRIP' ELSE 'COMPLETED' END,
		1, i, 0, 0, '', '', 1, 4e15 + i, '', CAST(NULL AS BIGINT)`,
}

// TestNoCallScansATable makes every call that should need only a few rows. Outbox.Pending,
// Follows.Import and the parts whose tables stay small are not among them.
func TestNoCallScansATable(t *testing.T) {
	// A scan of the smallest table reads more than most.
	check := func(t *testing.T, m meteredStore, most int, stamp string, settings ...string) {
		calls := everyCall(t, m.Store)
		for table, row := range seedRows {
			must(m.DB().Exec(fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
				INSERT INTO gathuni_%s SELECT %s FROM n`, *tableRows, table, strings.ReplaceAll(row, "STAMP", stamp))))
		}
		for round, setting := range settings {
			must(m.DB().Exec(setting))
			for _, c := range calls {
				reads := m.reads(func() { require.NoError(t, c.call(int64(*tableRows+10+round)), c.name) })
				t.Log(c.name, reads)
				if c.name == "Relay" { // which runs a few dozen statements
					reads /= 4
				}
				assert.Less(t, reads, most, "%s after %s", c.name, setting)
			}
		}
	}
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		check(t, meteredSQLite(t), 200, `i`, `SELECT 'no statistics'`, `ANALYZE`)
	})
	t.Run("Postgres", func(t *testing.T) {
		t.Parallel()
		m := meteredPostgres(t)
		if *tableRows == fewRows { // so few that a scan may be the best plan
			must(m.DB().Exec(`SET enable_seqscan = off; SET enable_mergejoin = off; SET enable_hashjoin = off; SET jit = off`))
		}
		check(t, m, 1000, `i::text::xid8`, `ANALYZE; SET plan_cache_mode = force_custom_plan`, `SET plan_cache_mode = force_generic_plan`)
	})
}

// A call is given a number that no row has.
type call struct {
	name string
	call func(n int64) error
}

func errOf[T any](_ T, err error) error { return err }

func everyCall(t *testing.T, s *sqlstore.Store) []call {
	ctx, keys, ids, longAgo := t.Context(), []string{"key1", "key7", "hot"}, []int64{1, 7, 900}, time.Unix(1000, 0)
	marks, sink, buckets := must(s.Marks(ctx, "name")), must(s.Sink(ctx, "name")), must(s.Buckets(ctx, "name"))
	posts, follows, changes := must(s.Posts(ctx)), must(s.Follows(ctx)), must(s.Changes(ctx, "name"))
	trips, outbox, pool := must(s.Trips(ctx)), must(s.Outbox(ctx)), must(s.KeyPool(ctx, "name"))
	must(s.Handled(ctx))
	machine := must(tripfsm.New(trips, nil))
	limiter := must(ratelimit.New(ratelimit.Limit{Count: 9, Per: time.Hour},
		&ratelimit.Options{Name: "name", Store: must(s.Limits(ctx)), Timeout: time.Minute}))
	text := func(n int64) string { return strconv.FormatInt(n, 10) }
	return []call{
		{"Marks.Set", func(n int64) error {
			return cmp.Or(errOf(marks.Set(ctx, "hot", n, true)), errOf(marks.Set(ctx, "hot", n, false)))
		}},
		{"Marks.Marked", func(n int64) error { return errOf(marks.Marked(ctx, n, keys)) }},
		{"Marks.Counts", func(int64) error { return errOf(marks.Counts(ctx, keys)) }},
		{"Marks.Fold", func(int64) error { return errOf(marks.Fold(ctx)) }},
		{"Marks.ClearTx", func(int64) error {
			return s.Write(ctx, func(tx *sqlstore.WriteTx) error { return errOf(marks.ClearTx(ctx, tx, "hot", 3)) })
		}},
		{"Sink.Merge", func(n int64) error {
			return sink.Merge(ctx, counter.Tally{Epoch: counter.Epoch{Source: text(n), Seq: 1}, Counts: map[string]int64{"key1": 1}})
		}},
		{"Sink.Read", func(int64) error {
			_, _, err := sink.Read(ctx, keys, []string{"source1", "source2"})
			return err
		}},
		{"Buckets.Apply", func(n int64) error {
			return buckets.Apply(ctx, counter.BucketBatch{ID: text(n), Made: time.Unix(n-int64(*tableRows), 0),
				Buckets: []counter.Bucket{{Key: "key1", Minute: 1, Count: 1}}})
		}},
		{"Buckets.Totals", func(int64) error { return errOf(buckets.Totals(ctx, keys)) }},
		{"Buckets.Sums", func(int64) error { return errOf(buckets.Sums(ctx, "key1", 100, 400, 60)) }},
		{"Buckets.Top", func(int64) error { return errOf(buckets.Top(ctx, 200, 202, 5)) }},
		{"Buckets.Prune", func(int64) error { return buckets.Prune(ctx, longAgo) }},
		{"Buckets.PruneMinutes", func(int64) error { return buckets.PruneMinutes(ctx, 101) }},
		{"KeyPool.Add", func(n int64) error { return errOf(pool.Add(ctx, []string{text(n)})) }},
		{"KeyPool.Claim", func(int64) error { return errOf(pool.Claim(ctx, 3)) }},
		{"KeyPool.Free", func(int64) error { return errOf(pool.Free(ctx)) }},
		{"Limits", func(n int64) error { return errOf(limiter.Allow(ctx, text(n))) }},
		{"Handled.Record", func(n int64) error {
			handled := must(s.Handled(ctx)) // whose first record also expires old ones
			return handled.Handler("group", func(context.Context, *sql.Tx, events.Event) error { return nil })(
				ctx, events.Event{Topic: "topic", ID: text(n), Time: longAgo})
		}},
		{"Handled.Prune", func(int64) error { return errOf(must(s.Handled(ctx)).Prune(ctx, time.Nanosecond)) }},
		{"Posts.Add", func(n int64) error { return errOf(posts.Add(ctx, timeline.Post{Author: 1, ID: n, Pulled: true})) }},
		{"Posts.Get", func(int64) error { return errOf(posts.Get(ctx, ids)) }},
		{"Posts.Recent", func(int64) error { return errOf(posts.Recent(ctx, append(ids, 5000, 5001), 0, 20)) }},
		{"Posts.Pulled", func(int64) error { return errOf(posts.Pulled(ctx, ids)) }},
		{"Posts.Pending", func(int64) error { return errOf(posts.Pending(ctx, 20)) }},
		{"Posts.Delivered", func(n int64) error { return posts.Delivered(ctx, timeline.Post{Author: 1, ID: n}) }},
		{"Posts.Delete", func(n int64) error { return posts.Delete(ctx, 1, n) }},
		{"Follows.Follow", func(n int64) error { return cmp.Or(follows.Follow(ctx, 1, n), follows.Unfollow(ctx, 1, n)) }},
		{"Follows.Following", func(int64) error { return errOf(follows.Following(ctx, 7)) }},
		{"Follows.Followers", func(int64) error { return errOf(follows.Followers(ctx, 7, 0, 20)) }},
		{"Follows.FollowersVersion", func(int64) error { return errOf(follows.FollowersVersion(ctx, 7)) }},
		{"Follows.Counts", func(int64) error { return errOf(follows.Counts(ctx, 7)) }},
		{"Changes", func(n int64) error {
			cursor := must(changes.Since(ctx, "")).Cursor
			return cmp.Or(s.Write(ctx, func(tx *sqlstore.WriteTx) error { return changes.AddTx(ctx, tx, n) }),
				errOf(changes.Since(ctx, cursor)))
		}},
		{"Trips.Commit", func(n int64) error {
			trip := must(must(tripfsm.New(must(s.Trips(ctx)), nil)).Request(ctx, tripfsm.Request{TripID: n, RiderID: n}))
			return errOf(machine.Offer(ctx, trip, n, time.Hour, ""))
		}},
		{"Trips.Offered", func(n int64) error { return errOf(trips.Offered(ctx, n)) }},
		{"Trips.History", func(n int64) error { return errOf(trips.History(ctx, n)) }},
		{"Trips.Active", func(n int64) error {
			return cmp.Or(errOf(trips.Active(ctx, tripfsm.Rider, n)), errOf(trips.Active(ctx, tripfsm.Driver, 101)))
		}},
		{"Trips.Matching", func(int64) error { return errOf(trips.Matching(ctx, 0, 20)) }},
		{"Trips.Underway", func(int64) error { return errOf(trips.Underway(ctx, 0, 20)) }},
		{"Trips.Busy", func(int64) error { return errOf(trips.Busy(ctx, ids)) }},
		{"Trips.Prune", func(n int64) error {
			must(machine.Cancel(ctx, n, n))
			return errOf(trips.Prune(ctx, time.Now().Add(time.Hour)))
		}},
		{"Outbox.Prune", func(int64) error { return errOf(outbox.Prune(ctx, tripfsm.Topic, 0)) }},
		{"Outbox.AddGroup", func(int64) error {
			return cmp.Or(outbox.AddGroup(ctx, "orders", "first"), outbox.AddGroup(ctx, "orders", "second"))
		}},
		{"Outbox.Add", func(int64) error { return addOrders(ctx, s, 1) }},
		{"Relay", func(int64) error { drain(t, s, "first", 1); return nil }},
		{"Outbox.RetireGroup", func(int64) error { return outbox.RetireGroup(ctx, "orders", "second") }},
	}
}

// addOrders adds n events of one key to the topic "orders", each in a call of its own.
func addOrders(ctx context.Context, s *sqlstore.Store, n int) error {
	outbox := must(s.Outbox(ctx))
	return s.Write(ctx, func(tx *sqlstore.WriteTx) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = outbox.Add(ctx, tx, must(events.New("orders", "key", "placed", i)))
		}
		return err
	})
}

// drain runs a relay until group has the n orders that wait for it.
func drain(t *testing.T, s *sqlstore.Store, group string, n int) {
	ctx, outbox := t.Context(), must(s.Outbox(t.Context()))
	handled, all, log := 0, make(chan struct{}), must(events.NewMemoryLog(nil))
	require.NoError(t, log.Subscribe("orders", group, func(context.Context, events.Event) error {
		if handled++; handled == n {
			close(all)
		}
		return nil
	}))
	var stops []func()
	for _, run := range []func(context.Context) error{
		must(sqlstore.NewRelay(outbox, log, &sqlstore.RelayOptions{Poll: time.Hour, Lease: time.Hour})).Run, log.Run,
	} {
		running, cancel := context.WithCancel(ctx)
		var wg sync.WaitGroup
		wg.Go(func() { assert.NoError(t, run(running)) })
		stops = append(stops, cancel, wg.Wait)
	}
	<-all
	for _, stop := range stops {
		stop()
	}
}

func TestAnOldSnapshotDoesNotSlowTheOutbox(t *testing.T) {
	t.Parallel()
	t.Run("Postgres", func(t *testing.T) {
		const past = 20_000
		ctx, m := t.Context(), meteredPostgres(t)
		require.NoError(t, must(m.Outbox(ctx)).AddGroup(ctx, "orders", "group"))
		must(m.DB().Exec(`VACUUM ANALYZE`)) // statistics that say "empty" favour scans
		backup := must(openMetered(t, "pgx", m.dsn, sqlstore.Postgres).DB().BeginTx(ctx,
			&sql.TxOptions{Isolation: sql.LevelRepeatableRead}))
		must(backup.Exec(`SELECT pg_current_xact_id()`))
		relay := func(n int) {
			require.NoError(t, addOrders(ctx, m.Store, n))
			drain(t, m.Store, "group", n)
		}
		relay(10)

		must(m.DB().Exec(`INSERT INTO gathuni_outbox (topic, event_key, event_id, event_type, time_us, data)
			SELECT 'orders', 'key', i, 'placed', 0, '1' FROM generate_series(1, $1::int) AS i`, past))
		drain(t, m.Store, "group", past)
		relay(130)
		relay(130)
		reads := m.reads(func() { relay(1) })
		t.Log("reads", reads)
		require.Less(t, reads, past/2)
		var versions int
		require.NoError(t, m.DB().QueryRow(`SELECT n_tup_ins + n_tup_upd FROM pg_stat_user_tables
			WHERE relname = 'gathuni_outbox_key_locks'`).Scan(&versions))
		require.Equal(t, 1, versions, "every event of the key locks the same row")
	})
}
