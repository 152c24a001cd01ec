package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/tripfsm"
)

const year = 365 * 24 * time.Hour

// upTo5001 starts a statement with a table n of more numbers i than one batch prunes.
const upTo5001 = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5001) `

func TestSilentCounterSourcesArePrunedAndNeverCountTwice(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		// Version 1 left this source, and did not say when.
		sure(store.DB().Exec(string(sure(fs.ReadFile(sqlstore.Migrations(), string(b.dialect)+"/counters/0001_counters.sql")))))
		sure(store.DB().Exec(`INSERT INTO gathuni_counter_sources VALUES ('views', 'released', 2)`))
		sink := sure(store.Sink(ctx, "views"))
		merge := func(source string, seq int64) int64 {
			epoch := counter.Epoch{Source: source, Seq: seq}
			require.NoError(t, sink.Merge(ctx, counter.Tally{Epoch: epoch, Counts: map[string]int64{"k": 1}}))
			totals, _, err := sink.Read(ctx, []string{"k"}, nil)
			require.NoError(t, err)
			return totals[0]
		}
		longAgo := time.Now().Add(-year).UnixMicro()
		merge("shard", longAgo)
		for i := range 29 {
			merge(fmt.Sprint("process ", i), 1)
		}
		require.EqualValues(t, 30, merge("released", 1), "a migrated source is remembered")

		sure(store.DB().Exec(`UPDATE gathuni_counter_sources SET merged_us = $1`, longAgo))
		merge("process 0", 2)
		merge("new 1", 1)
		require.EqualValues(t, 33, merge("new 2", 1))
		require.Equal(t, 3, rowCount(t, store, "gathuni_counter_sources"))
		require.Equal(t, 3, rowCount(t, store, "gathuni_counter_merged"))

		require.EqualValues(t, 33, merge("process 0", 2), "a source in use is remembered")
		require.EqualValues(t, 33, merge("shard", longAgo), "a snapshot brings back a merged epoch")
		require.EqualValues(t, 33, merge("shard", longAgo))
		require.EqualValues(t, 34, merge("shard", time.Now().UnixMicro()), "an idle shard takes new adds")
		require.EqualValues(t, 35, merge("process 1", 2), "so does an idle process")
	})
}

func TestHandledRecordsExpireAndNoEventTakesEffectTwice(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		effects := 0
		handle := func(group, id string, age time.Duration) error {
			return sure(store.Handled(ctx)).Handler(group, func(context.Context, *sql.Tx, events.Event) error {
				effects++
				return nil
			})(ctx, events.Event{Topic: "t", ID: id, Time: time.Now().Add(-age)})
		}
		require.NoError(t, handle("pay", "old", year))
		require.NoError(t, handle("retired", "old", year))
		sure(store.DB().Exec(`UPDATE gathuni_handled SET handled_us = $1`, time.Now().Add(-year).UnixMicro()))
		require.NoError(t, handle("pay", "new", 0))
		require.Equal(t, 1, rowCount(t, store, "gathuni_handled"))

		expired := handle("pay", "old", year+time.Minute)
		require.ErrorIs(t, expired, sqlstore.ErrExpired)
		require.ErrorIs(t, expired, events.ErrPermanent, "a retry would hold up the event's key for ever")
		require.NoError(t, handle("pay", "new", 0))
		require.Equal(t, 3, effects)
		require.NoError(t, handle("pay", "late", year/2))
		require.NoError(t, handle("a new group", "old", 2*year))
		require.Equal(t, 5, effects)

		_, err := sqlstore.New(store.DB(), b.dialect, &sqlstore.Options{HandledRetention: time.Minute})
		require.ErrorIs(t, err, sqlstore.ErrInvalid)
	})
}

func TestPruneDeletesOnlyTripsThatEndedBefore(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		m, trips := machineOn(t, store), sure(store.Trips(ctx))
		for id := int64(1); id <= 3; id++ {
			sure(m.Request(ctx, tripfsm.Request{TripID: id, RiderID: id}))
		}
		sure(m.Cancel(ctx, 2, 2))
		time.Sleep(time.Millisecond)
		last := sure(m.Cancel(ctx, 3, 3))
		sure(store.DB().Exec(upTo5001 + `INSERT INTO gathuni_trips (id, rider_id, pickup_lat, pickup_lng, dropoff_lat,
			dropoff_lng, fare, created_us, state, version, driver_id, offer_driver_id, offer_deadline_us, asked, reason,
			matching_us, updated_us) SELECT 10 + i, 1, 0, 0, 0, 0, 0, 1, 'COMPLETED', 1, 1, 0, 0, '', '', 1, 1 FROM n`))

		require.EqualValues(t, 5002, sure(trips.Prune(ctx, last.UpdatedAt)))
		_, err := m.History(ctx, 2)
		require.ErrorIs(t, err, tripfsm.ErrNotFound)
		require.Equal(t, 2, rowCount(t, store, "gathuni_trips"))
		require.Equal(t, 3, rowCount(t, store, "gathuni_trip_changes"))
	})
}

func TestPruneMinutesGoesOnPastOneBatch(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		buckets := sure(counter.NewBuckets(sure(store.Buckets(ctx, "clicks")), nil))
		sure(store.DB().Exec(upTo5001 + `INSERT INTO gathuni_buckets
			SELECT 'clicks', 'a', i, 1 FROM n UNION ALL SELECT 'clicks', 'b', i, 1 FROM n UNION ALL SELECT 'other', 'a', 1, 1`))
		require.NoError(t, buckets.PruneMinutes(ctx, counter.Minute(5000).Time().Add(time.Second)))
		require.Equal(t, 5, rowCount(t, store, "gathuni_buckets"))
		require.ErrorIs(t, buckets.PruneMinutes(ctx, time.Time{}), counter.ErrInvalid)
	})
}
