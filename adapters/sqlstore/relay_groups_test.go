package sqlstore_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
)

// startProcess relays a store's outbox to a log of its own, in which h is a group
// on the topic "t", or a watch if group is empty.
func startProcess(t *testing.T, store *sqlstore.Store, group string, h events.Handler) (stop func()) {
	log := sure(events.NewMemoryLog(nil))
	if group == "" {
		require.NoError(t, log.Watch("t", time.Now(), h))
	} else {
		require.NoError(t, log.Subscribe("t", group, h))
	}
	inBackground(t, log.Run)
	return inBackground(t, sure(sqlstore.NewRelay(sure(store.Outbox(t.Context())), log, nil)).Run)
}

// publishNumbers publishes the numbers from first up to end, over four keys.
func publishNumbers(t *testing.T, outbox *sqlstore.Outbox, first, end int) {
	var batch []events.Event
	for n := first; n < end; n++ {
		batch = append(batch, numbered("t", strconv.Itoa(n%4), n))
	}
	require.NoError(t, outbox.Publish(t.Context(), batch...))
}

func requireEachOnceInOrder(t *testing.T, got *eventRecorder, count int) {
	t.Helper()
	require.Len(t, got.all(), count)
	for key := range 4 {
		require.IsIncreasing(t, got.numbers(strconv.Itoa(key)))
	}
}

func TestEveryGroupInEveryProcessGetsEveryEvent(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		dsn := b.create(t)
		store := b.connect(t, dsn)
		outbox := sure(store.Outbox(t.Context()))
		flaky := func(context.Context, []events.Event) error {
			if rand.N(10) == 0 {
				return errRefused
			}
			return nil
		}
		payment, email, kafka := &eventRecorder{before: flaky}, &eventRecorder{before: flaky}, &eventRecorder{}
		watches := []*eventRecorder{{}, {}}
		startProcess(t, b.connect(t, dsn), "payment", payment.handle)
		startProcess(t, b.connect(t, dsn), "payment", payment.handle)
		startProcess(t, b.connect(t, dsn), "email", email.handle)
		startProcess(t, b.connect(t, dsn), "", watches[0].handle)
		startProcess(t, b.connect(t, dsn), "", watches[1].handle)
		runRelay(t, sure(b.connect(t, dsn).Outbox(t.Context())), kafka, nil)
		eventually(t, func() bool { return rowCount(t, store, "gathuni_outbox_groups") == 5 })

		for n := 0; n < 100; n += 5 {
			publishNumbers(t, outbox, n, n+5)
		}
		awaitEmpty(t, outbox)
		for _, got := range append(watches, payment, email, kafka) {
			requireEachOnceInOrder(t, got, 100)
		}
		require.Zero(t, rowCount(t, store, "gathuni_outbox_unacked"))
	})
}

func TestProcessesThatStartTogetherShareTheWaitingEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := backend{sqlstore.SQLite}.open(t)
		outbox, payment, email := sure(store.Outbox(t.Context())), &eventRecorder{}, &eventRecorder{}
		publishNumbers(t, outbox, 0, 100)
		startProcess(t, store, "payment", payment.handle)
		time.Sleep(500 * time.Millisecond)
		startProcess(t, store, "email", email.handle)
		awaitEmpty(t, outbox)
		requireEachOnceInOrder(t, payment, 100)
		requireEachOnceInOrder(t, email, 100)
	})
}

func TestEventsWaitForAStoppedGroupUntilItIsRetired(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		outbox, payment, email := sure(store.Outbox(ctx)), &eventRecorder{}, &eventRecorder{}
		require.NoError(t, outbox.AddGroup(ctx, "t", "audit"))
		publishNumbers(t, outbox, 0, 600)
		stop := startProcess(t, store, "payment", payment.handle)
		eventually(t, func() bool { return len(payment.all()) == 600 })
		stop()

		// A new group gets what is still there, ahead of what comes later.
		publishNumbers(t, outbox, 600, 700)
		startProcess(t, store, "email", email.handle)
		startProcess(t, store, "payment", payment.handle)
		eventually(t, func() bool { return len(email.all()) >= 700 && len(payment.all()) >= 700 })
		require.Equal(t, map[string]int64{"t": 700}, sure(outbox.Pending(ctx)))

		require.NoError(t, outbox.RetireGroup(ctx, "t", "audit"))
		awaitEmpty(t, outbox)
		requireEachOnceInOrder(t, payment, 700)
		requireEachOnceInOrder(t, email, 700)
		require.Equal(t, []events.Subscription{{Topic: "t", Group: "email"}, {Topic: "t", Group: "payment"}}, sure(outbox.Groups(ctx)))
		for _, err := range []error{outbox.AddGroup(ctx, "t", sqlstore.PublisherGroup), outbox.RetireGroup(ctx, "", "g")} {
			require.True(t, errors.Is(err, sqlstore.ErrInvalid) && errors.Is(err, events.ErrInvalid), err)
		}
	})
}

func TestAWatchDoesNotOutliveItsProcess(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		store, log := b.open(t), &eventRecorder{}
		outbox := sure(store.Outbox(t.Context()))
		stop := startProcess(t, store, "", log.handle)
		eventually(t, func() bool { return rowCount(t, store, "gathuni_outbox_groups") == 1 })
		sure(store.DB().Exec(`CREATE TABLE saved AS SELECT * FROM gathuni_outbox_groups`))
		stop()
		require.Zero(t, rowCount(t, store, "gathuni_outbox_groups"))

		// A killed process leaves its row, which holds events only until it expires.
		sure(store.DB().Exec(`INSERT INTO gathuni_outbox_groups SELECT * FROM saved`))
		publishNumbers(t, outbox, 0, 1)
		runRelay(t, outbox, memoryLog(t, log.handle), &sqlstore.RelayOptions{Lease: 300 * time.Millisecond})
		eventually(t, func() bool { return rowCount(t, store, "gathuni_outbox_unacked") == 1 })
		sure(store.DB().Exec(`UPDATE gathuni_outbox_groups SET expires_us = expires_us - 20000000`))
		awaitEmpty(t, outbox)
	})
}
