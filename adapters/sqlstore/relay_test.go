package sqlstore_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/logtest"
)

func TestEightWritersAndThreeRelaysKeepEachKeysOrder(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		for _, kind := range []string{"Publisher", "Deliverer"} {
			t.Run(kind, func(t *testing.T) {
				dsn, ctx := b.create(t), t.Context()
				var calls atomic.Int64
				log := &eventRecorder{before: func(context.Context, []events.Event) error {
					if n := calls.Add(1); n < 20 && n%2 == 1 {
						return errRefused
					}
					return nil
				}}
				for range 3 {
					var to events.Publisher = log
					if kind == "Deliverer" {
						to = memoryLog(t, log.handle)
					}
					runRelay(t, sure(b.connect(t, dsn).Outbox(ctx)), to, &sqlstore.RelayOptions{Lease: time.Minute})
				}
				store := b.connect(t, dsn)
				outbox := sure(store.Outbox(ctx))
				sure(store.DB().Exec(`CREATE TABLE versions (k TEXT PRIMARY KEY, n INTEGER)`))
				var wg sync.WaitGroup
				for range 8 {
					wg.Go(func() {
						for i := range 20 {
							assert.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error {
								key, n := strconv.Itoa(i%4), 0
								if err := tx.QueryRow(`INSERT INTO versions VALUES ($1, 1)
									ON CONFLICT (k) DO UPDATE SET n = versions.n + 1 RETURNING n`, key).Scan(&n); err != nil {
									return err
								}
								return outbox.Add(ctx, tx, numbered("t", key, n))
							}))
						}
					})
				}
				wg.Wait()
				awaitEmpty(t, outbox)
				want := make([]int, 40)
				for i := range want {
					want[i] = i + 1
				}
				for key := range 4 {
					require.Equal(t, want, log.numbers(strconv.Itoa(key)))
				}
			})
		}
	})
}

func TestAFailingTopicHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		outbox, ctx := sure(b.open(t).Outbox(t.Context())), t.Context()
		var up atomic.Bool
		log := &eventRecorder{before: func(_ context.Context, batch []events.Event) error {
			if batch[0].Topic == "down" && !up.Load() {
				return errRefused
			}
			return nil
		}}
		require.NoError(t, outbox.Publish(ctx, numbered("down", "k", 1), numbered("up", "k", 2)))
		relay := runRelay(t, outbox, log, nil)
		eventually(t, func() bool { return relay.Stats().Published == 1 && relay.Stats().Errors > 1 })
		require.Equal(t, map[string]int64{"down": 1}, sure(outbox.Pending(ctx)))
		up.Store(true)
		awaitEmpty(t, outbox)
	})
}

func TestAStuckKeyOrUnwantedTopicHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx, log := b.open(t), t.Context(), &eventRecorder{}
		store.DB().SetMaxOpenConns(1) // a relay that held one would deadlock the handlers
		outbox, handled := sure(store.Outbox(ctx)), sure(store.Handled(ctx))
		var backlog []events.Event
		for n := range 520 { // more than a batch
			backlog = append(backlog, numbered("t", "stuck", n), numbered("nobody", "k", n))
		}
		require.NoError(t, outbox.Publish(ctx, append(backlog, numbered("t", "poison", 0), numbered("t", "chain", 0))...))

		unstick := make(chan struct{})
		chain := handled.Handler("g", func(ctx context.Context, tx *sql.Tx, e events.Event) error {
			if n := sure(events.Decode[int](e)); n < 3 {
				return outbox.Add(ctx, tx, numbered("t", "chain", n+1))
			}
			return nil
		})
		relay := runRelay(t, outbox, memoryLog(t, func(ctx context.Context, e events.Event) error {
			switch e.Key {
			case "poison":
				return events.ErrPermanent
			case "chain":
				return chain(ctx, e)
			}
			select {
			case <-unstick:
				return log.handle(ctx, e)
			case <-ctx.Done():
				return ctx.Err()
			}
		}), nil)
		eventually(t, func() bool { return relay.Stats().Published == 5 })
		require.Equal(t, map[string]int64{"t": 520, "nobody": 520, "t.dead": 1}, sure(outbox.Pending(ctx)))

		close(unstick)
		eventually(t, func() bool { return relay.Stats().Published == 525 })
		require.Len(t, log.numbers("stuck"), 520)
		require.IsIncreasing(t, log.numbers("stuck"))
		require.Zero(t, relay.Stats().Errors)
	})
}

func TestThousandsOfFailingKeysHoldUpNoOther(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		const failing, healthy = 1500, 100
		outbox, log := sure(b.open(t).Outbox(t.Context())), &eventRecorder{}
		var backlog []events.Event
		for n := range failing + healthy {
			backlog = append(backlog, numbered("t", strconv.Itoa(n), n))
		}
		require.NoError(t, outbox.Publish(t.Context(), backlog...))
		var up atomic.Bool
		relay := runRelay(t, outbox, memoryLog(t, func(ctx context.Context, e events.Event) error {
			if sure(events.Decode[int](e)) < failing && !up.Load() {
				return errRefused
			}
			return log.handle(ctx, e)
		}), nil)
		eventually(t, func() bool { return relay.Stats().Published == healthy })
		up.Store(true)
		awaitEmpty(t, outbox)
		require.Len(t, log.all(), failing+healthy)
	})
}

func TestAnEventThatThePublisherRefusesHoldsUpOnlyItsKey(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		var lines logtest.Lines
		store := sure(sqlstore.New(b.open(t).DB(), b.dialect, &sqlstore.Options{Logger: lines.Logger()}))
		outbox, refused := sure(store.Outbox(t.Context())), numbered("t", "k", 2)
		backlog := []events.Event{numbered("t", "k", 1), refused, numbered("t", "k", 3)}
		for n := range 700 {
			backlog = append(backlog, numbered("t", strconv.Itoa(n), n))
		}
		require.NoError(t, outbox.Publish(t.Context(), backlog...))
		log := &eventRecorder{before: func(_ context.Context, batch []events.Event) error {
			if slices.ContainsFunc(batch, func(e events.Event) bool { return e.ID == refused.ID }) {
				return errRefused
			}
			return nil
		}}
		relay := runRelay(t, outbox, log, nil)
		eventually(t, func() bool { return relay.Stats().Published == 701 && relay.Stats().Errors > 3 })
		require.Len(t, log.all(), 701)
		require.Contains(t, lines.String(), "key=k id="+refused.ID)

		require.NoError(t, store.Tx(t.Context(), func(tx *sql.Tx) error {
			_, err := tx.Exec(`DELETE FROM gathuni_outbox WHERE event_id = $1`, refused.ID)
			return err
		}))
		awaitEmpty(t, outbox)
		require.Equal(t, []int{1, 3}, log.numbers("k"), "deleting the event frees its key")
	})
}

func TestARelayReportsWhatItCouldNotDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outbox := sure(backend{sqlstore.SQLite}.open(t).Outbox(t.Context()))
		require.NoError(t, outbox.Publish(t.Context(), numbered("t", "a", 1), numbered("t", "a", 2), numbered("t", "b", 3)))
		ended, cancel := context.WithCancel(t.Context())
		cancel()

		closed := sure(events.NewMemoryLog(nil))
		require.NoError(t, closed.Subscribe("t", "g", (&eventRecorder{}).handle))
		require.NoError(t, closed.Run(ended))
		err := sure(sqlstore.NewRelay(outbox, closed, nil)).Run(t.Context())
		require.ErrorIs(t, err, events.ErrClosed)
		require.ErrorContains(t, err, "3 of topic t wait for group g")

		down := &eventRecorder{before: func(context.Context, []events.Event) error { return errRefused }}
		err = sure(sqlstore.NewRelay(outbox, down, nil)).Run(ended)
		require.ErrorIs(t, err, events.ErrNotDrained)
		require.ErrorContains(t, err, "3 of topic t")
	})
}

func TestAnEventThatReusesASeqIsNotAcknowledgedInPlaceOfTheOld(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		store := b.open(t)
		outbox := sure(store.Outbox(t.Context()))
		require.NoError(t, outbox.Publish(t.Context(), numbered("t", "k", 1)))
		// A promoted replica that never had the first event gives its number to the second.
		log := &eventRecorder{before: func(context.Context, []events.Event) error {
			_, err := store.DB().Exec(`UPDATE gathuni_outbox SET event_id = 'second', data = '2'`)
			return err
		}}
		runRelay(t, outbox, log, nil)
		awaitEmpty(t, outbox)
		require.Equal(t, []int{1, 2}, log.numbers("k"))
	})
}

func TestASlowPublisherKeepsItsLease(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		outbox := sure(store.Outbox(ctx))
		require.NoError(t, outbox.Publish(ctx, numbered("t", "k", 1)))
		cut := make(chan struct{})
		runRelay(t, outbox, &eventRecorder{before: func(ctx context.Context, _ []events.Event) error {
			<-ctx.Done()
			close(cut)
			return ctx.Err()
		}}, &sqlstore.RelayOptions{Lease: 100 * time.Millisecond})
		renewals := map[int64]bool{}
		eventually(t, func() bool {
			var expires int64
			if store.DB().QueryRow(`SELECT expires_us FROM gathuni_outbox_leases`).Scan(&expires) == nil {
				renewals[expires] = true
			}
			return len(renewals) > 4
		})
		// It stops as soon as it learns of another holder, and deletes nothing.
		sure(store.DB().Exec(`UPDATE gathuni_outbox_leases SET token = 'other', expires_us = 2 * expires_us`))
		<-cut
		require.Equal(t, map[string]int64{"t": 1}, sure(outbox.Pending(ctx)))
	})
}

func TestAStoppedRelayDrainsAndFreesItsLeases(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		store, log := b.open(t), &eventRecorder{}
		outbox := sure(store.Outbox(t.Context()))
		stop := inBackground(t, sure(sqlstore.NewRelay(outbox, log, nil)).Run)
		require.NoError(t, outbox.Publish(t.Context(), numbered("t", "k", 1)))
		stop()
		require.Equal(t, []int{1}, log.numbers("k"))
		require.Zero(t, rowCount(t, store, "gathuni_outbox_leases"))
	})
}

func TestAKilledRelayLosesNothing(t *testing.T) {
	if dsn := os.Getenv("DOOMED_RELAY_DSN"); dsn != "" {
		store := backend{sqlstore.Dialect(os.Getenv("DOOMED_RELAY_DIALECT"))}.connect(t, dsn)
		runRelay(t, sure(store.Outbox(t.Context())), memoryLog(t, func(context.Context, events.Event) error {
			fmt.Println("handling")
			select {}
		}), &sqlstore.RelayOptions{Lease: 300 * time.Millisecond})
		time.Sleep(time.Minute)
		os.Exit(1)
	}
	eachBackend(t, func(t *testing.T, b backend) {
		dsn, ctx, log := b.create(t), t.Context(), &eventRecorder{}
		outbox := sure(b.connect(t, dsn).Outbox(ctx))
		require.NoError(t, outbox.Publish(ctx, numbered("t", "k", 1), numbered("t", "k", 2)))

		child := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestAKilledRelayLosesNothing$")
		child.Env = append(os.Environ(), "DOOMED_RELAY_DSN="+dsn, "DOOMED_RELAY_DIALECT="+string(b.dialect))
		out := bufio.NewReader(sure(child.StdoutPipe()))
		require.NoError(t, child.Start())
		require.Equal(t, "handling\n", sure(out.ReadString('\n')))
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())

		runRelay(t, outbox, memoryLog(t, log.handle), nil)
		awaitEmpty(t, outbox)
		require.Equal(t, []int{1, 2}, log.numbers("k"))
	})
}
