package keys_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/timeline"
	"github.com/gathuni/gathuni/tripfsm"
)

type write struct {
	name string
	send func(context.Context) error
}

func only[T any](_ T, err error) error { return err }

// repeatableWrites returns every write that is safe to repeat, in an order that works.
func repeatableWrites(t *testing.T, s *sqlstore.Store) []write {
	ctx := t.Context()
	tripStore := sure(s.Trips(ctx))(t)
	trips := sure(tripfsm.New(tripStore, nil))(t)
	posts, follows := sure(s.Posts(ctx))(t), sure(s.Follows(ctx))(t)
	marks, sink, buckets := sure(s.Marks(ctx, "m"))(t), sure(s.Sink(ctx, "s"))(t), sure(s.Buckets(ctx, "b"))(t)
	handled, nodes, pool := sure(s.Handled(ctx))(t), sure(s.Nodes(ctx))(t), sure(s.KeyPool(ctx, "p"))(t)

	post := timeline.Post{Author: 1, ID: 1}
	tally := counter.Tally{Epoch: counter.Epoch{Source: "s", Seq: 1}, Counts: map[string]int64{"k": 1}}
	batch := counter.BucketBatch{ID: "b", Made: time.Now()}
	event := sure(events.New("t", "k", "n", 1))(t)
	handler := handled.Handler("g", func(context.Context, *sql.Tx, events.Event) error { return nil })
	return []write{
		{"request", func(ctx context.Context) error {
			return only(trips.Request(ctx, tripfsm.Request{TripID: 1, RiderID: 1}))
		}},
		{"offer", func(ctx context.Context) error {
			return only(trips.Offer(ctx, tripfsm.Trip{ID: 1, Version: 1}, 7, time.Hour, ""))
		}},
		{"accept", func(ctx context.Context) error { return only(trips.Accept(ctx, 1, 7)) }},
		{"request in the caller's transaction", func(ctx context.Context) error {
			return inOwnTx(ctx, s, func(tx *sql.Tx) error {
				return only(tripStore.In(tx).Request(ctx, tripfsm.Request{TripID: 2, RiderID: 2}))
			})
		}},
		{"cancel in the caller's transaction", func(ctx context.Context) error {
			return inOwnTx(ctx, s, func(tx *sql.Tx) error { return only(tripStore.In(tx).Cancel(ctx, 2, 2)) })
		}},
		{"post", func(ctx context.Context) error { return only(posts.Add(ctx, post)) }},
		{"post in the caller's transaction", func(ctx context.Context) error {
			return inOwnTx(ctx, s, func(tx *sql.Tx) error { return only(posts.AddTx(ctx, tx, timeline.Post{Author: 1, ID: 2})) })
		}},
		{"delivered", func(ctx context.Context) error { return posts.Delivered(ctx, post) }},
		{"delete", func(ctx context.Context) error { return posts.Delete(ctx, 1, 1) }},
		{"follow", func(ctx context.Context) error { return follows.Follow(ctx, 1, 2) }},
		{"unfollow", func(ctx context.Context) error { return follows.Unfollow(ctx, 1, 2) }},
		{"mark", func(ctx context.Context) error { return only(marks.Set(ctx, "k", 1, true)) }},
		{"unmark", func(ctx context.Context) error { return only(marks.Set(ctx, "k", 1, false)) }},
		{"merge", func(ctx context.Context) error { return sink.Merge(ctx, tally) }},
		{"buckets", func(ctx context.Context) error { return buckets.Apply(ctx, batch) }},
		{"handler", func(ctx context.Context) error { return handler(ctx, event) }},
		{"record in the caller's transaction", func(ctx context.Context) error {
			return inOwnTx(ctx, s, func(tx *sql.Tx) error { return only(handled.Record(ctx, tx, "own", event)) })
		}},
		{"lease", func(ctx context.Context) error { return only(nodes.Lease(ctx, "a", time.Time{}, time.Hour)) }},
		{"release", func(ctx context.Context) error { return nodes.Release(ctx, "a", time.Time{}) }},
		{"pool", func(ctx context.Context) error { return only(pool.Add(ctx, []string{"a"})) }},
	}
}

func TestAResendWaitsForTheStandby(t *testing.T) {
	t.Parallel()
	ctx, primary := t.Context(), servers.StartPostgres(t)
	s := connect(t, primary.URL)
	writes := repeatableWrites(t, s)
	standby := servers.StartReplica(t, primary)
	require.NoError(t, primary.RequireStandby(ctx))
	standby.Kill()

	waiting := func() bool {
		return len(pairs[int, int](t, s, `SELECT pid, 0 FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)) > 0
	}
	// giveUp sends w, and gives up as soon as it waits for the standby.
	giveUp := func(w write) error {
		ctx, cancel := context.WithCancel(ctx)
		done := make(chan error, 1)
		go func() { done <- w.send(ctx) }()
		await(t, w.name+" waits or ends", func() bool { return len(done) > 0 || waiting() })
		cancel()
		err := <-done
		await(t, w.name+" is visible", func() bool { return !waiting() })
		return err
	}
	for _, w := range writes {
		require.ErrorIs(t, giveUp(w), context.Canceled, w.name)
		assert.ErrorIs(t, giveUp(w), context.Canceled, "%s, resent", w.name)
	}

	require.NoError(t, standby.Start(ctx))
	for _, w := range writes {
		require.NoError(t, w.send(ctx), w.name)
	}
	require.NoError(t, servers.FailOver(ctx, primary, standby))
	trip := sure(sure(connect(t, standby.URL).Trips(ctx))(t).Get(ctx, 1))(t)
	require.Equal(t, tripfsm.Accepted, trip.State)
}

// inOwnTx runs fn in a transaction that the store knows nothing of.
func inOwnTx(ctx context.Context, s *sqlstore.Store, fn func(*sql.Tx) error) error {
	tx, err := s.DB().BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func TestAnOrdinaryRoleAndAReplicaCanUseTheStore(t *testing.T) {
	t.Parallel()
	ctx, primary := t.Context(), servers.StartPostgres(t)
	execute(t, connect(t, primary.URL), `CREATE ROLE app; CREATE SCHEMA AUTHORIZATION app`)
	standby := servers.StartReplica(t, primary)
	require.NoError(t, primary.RequireStandby(ctx))
	for _, w := range repeatableWrites(t, connect(t, primary.URL+"&role=app&default_query_exec_mode=exec")) {
		require.NoError(t, w.send(ctx), w.name)
		require.NoError(t, w.send(ctx), "%s, resent", w.name)
	}

	// A replica often has its primary's settings, but cannot write to the log.
	require.NoError(t, standby.CatchUp(ctx, primary))
	execute(t, connect(t, standby.URL), `ALTER SYSTEM SET synchronous_standby_names = '*'`)
	standby.Kill()
	require.NoError(t, standby.Start(ctx))
	reader := sure(sqlstore.New(connect(t, standby.URL+"&role=app").DB(), sqlstore.Postgres, &sqlstore.Options{CheckOnly: true}))(t)
	require.Equal(t, tripfsm.Accepted, sure(sure(reader.Trips(ctx))(t).Get(ctx, 1))(t).State)
	require.NoError(t, reader.Sync(ctx))
	require.NoError(t, reader.Tx(ctx, func(*sql.Tx) error { return nil }))
}
