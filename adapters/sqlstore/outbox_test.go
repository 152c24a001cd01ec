package sqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/tripfsm"
)

var errRefused = errors.New("refused")

func TestOutboxPublishesExactlyWhatCommitted(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx, log := b.open(t), t.Context(), &eventRecorder{}
		outbox := sure(store.Outbox(ctx))
		// With polling all but off, only a wake-up can bring the events.
		runRelay(t, outbox, log, &sqlstore.RelayOptions{Poll: time.Hour})

		var want []events.Event
		huge := `"` + strings.Repeat("x", events.MaxDataBytes-2) + `"`
		for i, data := range append([]string{
			" { \"b\" : 1.0e0,\n\"b\":9007199254740993 } ", `"\u0000 \ud800 \\ <ঢাকা> 🚗"`, `null`, `1.50`,
		}, slices.Repeat([]string{huge}, 6)...) {
			want = append(want, events.Event{
				ID: "00" + strconv.Itoa(i), Topic: "t", Key: []string{"", `'"\ $1 {ক}🚗`, "null"}[i%3], Data: []byte(data),
				Time: time.Date(9998, 1, 1, 0, 0, 0, 1000, time.UTC),
			})
		}
		require.Equal(t, errRefused, store.Tx(ctx, func(tx *sql.Tx) error {
			require.NoError(t, outbox.Add(ctx, tx, numbered("t", "rolled back", 0)))
			return errRefused
		}))
		require.ErrorIs(t, outbox.Publish(ctx, want[0], events.Event{}), events.ErrInvalid)
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error { return outbox.Add(ctx, tx, want[:2]...) }))
		awaitEmpty(t, outbox)
		require.NoError(t, outbox.Publish(ctx, want[2:]...))
		awaitEmpty(t, outbox)
		require.True(t, assert.ObjectsAreEqual(want, log.all()))
	})
}

func TestOutboxRefusesBadCalls(t *testing.T) {
	store, ctx := backend{sqlstore.SQLite}.open(t), t.Context()
	outbox := sure(store.Outbox(ctx))
	many := make([]events.Event, sqlstore.MaxOutboxKeys+1)
	for i := range many {
		many[i] = numbered("t", strconv.Itoa(i), i)
	}
	require.ErrorIs(t, outbox.Add(ctx, nil), sqlstore.ErrInvalid)
	require.ErrorIs(t, store.Tx(ctx, func(tx *sql.Tx) error { return outbox.Add(ctx, tx, many...) }), sqlstore.ErrInvalid)
	require.ErrorIs(t, outbox.Publish(ctx, slices.Repeat(many, 10)...), sqlstore.ErrInvalid)
	require.Empty(t, sure(outbox.Pending(ctx)))
	_, err := sqlstore.NewRelay(outbox, outbox, nil)
	require.ErrorIs(t, err, sqlstore.ErrInvalid)
	_, err = sqlstore.NewRelay(outbox, &eventRecorder{}, &sqlstore.RelayOptions{Lease: -1})
	require.ErrorIs(t, err, sqlstore.ErrInvalid)
}

func TestAnEventThatCommitsLateIsNotSkipped(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		store, ctx, log := backend{sqlstore.Postgres}.open(t), t.Context(), &eventRecorder{}
		outbox := sure(store.Outbox(ctx))
		runRelay(t, outbox, log, nil)
		slow := sure(store.DB().BeginTx(ctx, nil))
		require.NoError(t, outbox.Add(ctx, slow, numbered("t", "slow", 1)))
		require.NoError(t, outbox.Publish(ctx, numbered("t", "quick", 2)))
		awaitEmpty(t, outbox)

		// A second writer of the same key cannot commit ahead of the first.
		brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		require.Error(t, store.Tx(brief, func(tx *sql.Tx) error { return outbox.Add(brief, tx, numbered("t", "slow", 3)) }))

		require.NoError(t, slow.Commit())
		awaitEmpty(t, outbox)
		require.Equal(t, []int{1}, log.numbers("slow"))
	})
}

func TestAddTakesAFixedNumberOfServerLocks(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		store, ctx := backend{sqlstore.Postgres}.open(t), t.Context()
		store.DB().SetMaxOpenConns(0)
		outbox := sure(store.Outbox(ctx))
		var open []*sql.Tx
		for i := range 13 {
			batch := make([]events.Event, sqlstore.MaxOutboxKeys)
			for n := range batch {
				batch[n] = numbered("t", fmt.Sprint(i, "-", n), n)
			}
			// The strictest level, at which writers of different keys must still not conflict.
			tx := sure(store.DB().BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable}))
			open = append(open, tx)
			require.NoError(t, outbox.Add(ctx, tx, batch...))
			require.NoError(t, outbox.Add(ctx, tx, batch[0]), "a transaction does not wait for itself")
			var locks int
			require.NoError(t, tx.QueryRow(`SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()`).Scan(&locks))
			require.Less(t, locks, 20)
		}
		for _, tx := range open {
			require.NoError(t, tx.Commit())
		}

		held := sure(store.DB().BeginTx(ctx, nil))
		defer held.Rollback() //nolint:errcheck // the test is over
		require.NoError(t, outbox.Add(ctx, held, numbered("t", "0-0", 0)))
		runRelay(t, outbox, &eventRecorder{}, &sqlstore.RelayOptions{Lease: 100 * time.Millisecond})
		eventually(t, func() bool { return rowCount(t, store, "gathuni_outbox_key_locks") == 1 })
	})
}

func TestTripEventsThatNobodyWantsArePruned(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		outbox, trips := sure(store.Outbox(ctx)), int64(0)
		request := func() int64 {
			trips++
			sure(machineOn(t, store).Request(ctx, tripfsm.Request{TripID: trips, RiderID: trips}))
			return sure(outbox.Pending(ctx))[tripfsm.Topic]
		}
		passAYear := func(table, column string) {
			sure(store.DB().Exec(`UPDATE `+table+` SET `+column+` = `+column+` - $1`, (365 * 24 * time.Hour).Microseconds()))
		}
		request()
		require.NoError(t, outbox.Publish(ctx, numbered("mine", "k", 1)))
		passAYear("gathuni_outbox", "time_us")
		require.EqualValues(t, 2, request(), "just after an upgrade, a relay may be about to record its groups")

		passAYear("gathuni_outbox_since", "since_us")
		require.NoError(t, outbox.AddGroup(ctx, tripfsm.Topic, "payment"))
		require.EqualValues(t, 3, request(), "a group wants them")
		require.Zero(t, sure(outbox.Prune(ctx, tripfsm.Topic, 0)))

		require.NoError(t, outbox.RetireGroup(ctx, tripfsm.Topic, "payment"))
		require.EqualValues(t, 3, request(), "the old one has gone")

		require.Zero(t, sure(outbox.Prune(ctx, "mine", 2*365*24*time.Hour)))
		require.EqualValues(t, 1, sure(outbox.Prune(ctx, "mine", time.Hour)), "a user's events go only on request")
		_, err := outbox.Prune(ctx, "mine", -1)
		require.ErrorIs(t, err, sqlstore.ErrInvalid)
	})
}

func TestOutboxJoinsAPgxTransaction(t *testing.T) {
	// The last two modes prepare no statements, as some poolers require.
	for _, mode := range []string{"cache_statement", "exec", "simple_protocol"} {
		t.Run("Postgres/"+mode, func(t *testing.T) {
			ctx, log := t.Context(), &eventRecorder{}
			pool := sure(pgxpool.New(ctx, backend{sqlstore.Postgres}.create(t)+"&default_query_exec_mode="+mode))
			t.Cleanup(pool.Close)
			outbox := sure(sure(sqlstore.New(stdlib.OpenDBFromPool(pool), sqlstore.Postgres, nil)).Outbox(ctx))
			runRelay(t, outbox, log, nil)
			for n, outcome := range []error{errRefused, nil} {
				require.Equal(t, outcome, pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
					require.NoError(t, sqlstore.AddWith(ctx, outbox, tx.Exec, numbered("t", "k", n)))
					return outcome
				}))
			}
			awaitEmpty(t, outbox)
			require.Equal(t, []int{1}, log.numbers("k"))
		})
	}
}

func TestARedeliveredEventTakesEffectOnce(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		handled := sure(store.Handled(ctx))
		sure(store.DB().Exec(`CREATE TABLE ledger (id TEXT)`))
		charge := func(group string, outcome error) events.Handler {
			return handled.Handler(group, func(ctx context.Context, tx *sql.Tx, e events.Event) error {
				_, err := tx.ExecContext(ctx, `INSERT INTO ledger VALUES ($1)`, e.ID)
				return errors.Join(err, outcome)
			})
		}
		e := numbered("t", "k", 1)
		require.ErrorIs(t, charge("pay", errRefused)(ctx, e), errRefused)
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() { assert.NoError(t, charge("pay", nil)(ctx, e)) })
		}
		wg.Wait()
		require.Equal(t, 1, rowCount(t, store, "ledger"))

		require.NoError(t, charge("notify", nil)(ctx, e))
		e.Topic = "other"
		require.NoError(t, charge("pay", nil)(ctx, e))
		require.Equal(t, 3, rowCount(t, store, "ledger"))
		require.ErrorIs(t, charge("\x00", nil)(ctx, e), sqlstore.ErrInvalid)

		sure(store.DB().Exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5001)
			INSERT INTO gathuni_handled SELECT 'old', 't', CAST(i AS TEXT), i FROM n`))
		require.EqualValues(t, 5001, sure(handled.Prune(ctx, time.Hour)))
		require.Equal(t, 3, rowCount(t, store, "gathuni_handled"))
	})
}

func TestLostRepliesLoseNoEventAndRepeatNoEffect(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		store, proxy := behindProxy(t)
		ctx, effects := t.Context(), &eventRecorder{}
		outbox := sure(store.Outbox(ctx))
		require.NoError(t, outbox.Publish(ctx, numbered("t", "k", 1), numbered("t", "k", 2)))
		log := memoryLog(t, sure(store.Handled(ctx)).Handler("g", func(ctx context.Context, _ *sql.Tx, e events.Event) error {
			return effects.Publish(ctx, e)
		}))
		proxy.LoseReply("gathuni_outbox_leases AS l") // the traps spring in this order
		proxy.LoseReply(commitMessage)
		proxy.LoseReply("gathuni_outbox WHERE seq = ANY")
		relay := runRelay(t, outbox, log, &sqlstore.RelayOptions{Lease: 300 * time.Millisecond})
		awaitEmpty(t, outbox)
		require.Equal(t, 3, proxy.Lost())

		proxy.Refuse()
		failures := relay.Stats().Errors
		eventually(t, func() bool { return relay.Stats().Errors > failures+2 })
		proxy.Heal()
		eventually(t, func() bool { return store.DB().PingContext(ctx) == nil })
		third := numbered("t", "k", 3)
		eventually(t, func() bool { return outbox.Publish(ctx, third) == nil })
		awaitEmpty(t, outbox)
		require.Equal(t, []int{1, 2, 3}, effects.numbers("k"))
	})
}

func rowCount(t *testing.T, store *sqlstore.Store, table string) (n int) {
	t.Helper()
	require.NoError(t, store.DB().QueryRow(`SELECT count(*) FROM `+table).Scan(&n))
	return n
}
