package dispatch_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

func TestAPartIsDown(t *testing.T) {
	for name, down := range map[string]func(string) fault{"failing": failing, "hanging": hanging} {
		t.Run(name+" leases", func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.park(100, 200)
				n := w.node(nil).set(down("acquire")).run()
				n.ask(1)
				n.ask(2)
				pass(3 * time.Second)
				require.Equal(t, []int64{1, 2}, []int64{w.offeredTo(1), w.offeredTo(2)})
				n.set(down("release"))
				require.Equal(t, tripfsm.Accepted, must(n.Accept(t.Context(), 1, 1)).State)
				require.EqualValues(t, 3, n.Stats().LeaseErrors)
			})
		})
		t.Run(name+" ETA", func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.park(1200, 600)
				w.node(nil).set(down("eta")).run().ask(1)
				pass(3 * time.Second)
				require.EqualValues(t, 2, w.offeredTo(1))
				require.Regexp(t, "^ETA 1m40s .*straight-line", w.trip(1).Reason)
			})
		})
		t.Run(name+" index", func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.park(100)
				w.node(nil).set(down("search")).run().ask(1)
				pass(95 * time.Second)
				require.Equal(t, tripfsm.NoDriver, w.trip(1).State)
			})
		})
		for _, call := range []string{"search", "scan", "busy", "offer"} {
			t.Run(name+" "+call+" recovers", func(t *testing.T) {
				inWorld(t, func(t *testing.T, w *world) {
					w.park(100)
					must(w.trips.Request(t.Context(), request(1)))
					n := w.node(nil).set(down(call)).run()
					pass(40 * time.Second)
					require.Empty(t, w.trip(1).Asked)
					require.Positive(t, n.Stats().Failures)
					n.set(failing("nothing"))
					pass(20 * time.Second)
					require.Equal(t, []int64{1}, w.trip(1).Asked)
				})
			})
		}
	}
}

func TestACrashBetweenLeaseAndOfferLosesNoDriver(t *testing.T) {
	for _, downtime := range []time.Duration{0, 10 * time.Second, 20 * time.Second, 70 * time.Second} {
		inWorld(t, func(t *testing.T, w *world) {
			w.park(100)
			crashed := w.node(nil).set(failing("offer")).run()
			crashed.ask(1)
			require.NoError(t, crashed.stop())
			require.True(t, w.leased(1))
			pass(downtime)
			w.node(nil).run()
			pass(moment)
			require.EqualValues(t, 1, w.offeredTo(1), "after %v", downtime)
		})
	}
}

func TestALostReplyKeepsTheLease(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100, 200)
		w.node(nil).set(failing("offer done")).run().ask(1)
		pass(5 * time.Second)
		require.Equal(t, []int64{1}, w.trip(1).Asked)
		require.True(t, w.leased(1))
	})
}

func TestTheLoserOfARaceFreesOnlyItsOwnPick(t *testing.T) {
	for _, winnersPick := range []int64{1, 2} {
		inWorld(t, func(t *testing.T, w *world) {
			w.park(100, 200)
			slow := w.node(nil).set(func(_ context.Context, call string) error {
				if call == "offer" {
					time.Sleep(time.Second)
				}
				return nil
			}).run()
			slow.ask(1)
			require.NoError(t, w.index.Set(winnersPick, north(10), time.Now()))
			fast := w.node(nil).run()
			pass(moment)
			require.NoError(t, slow.stop())
			require.Equal(t, []int64{winnersPick}, w.trip(1).Asked)
			require.True(t, w.leased(winnersPick))
			require.False(t, w.leased(3-winnersPick))

			must(fast.Decline(t.Context(), 1, winnersPick))
			pass(moment)
			require.Equal(t, 3-winnersPick, w.offeredTo(1))
		})
	}
}

func TestALateCopyOfAnEndedOfferHoldsNoDriver(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100)
		slow := w.node(nil).set(func(_ context.Context, call string) error {
			if call == "acquire" {
				time.Sleep(time.Second)
			}
			return nil
		}).run()
		slow.ask(1)
		// Meanwhile a dispatcher without leases makes the same offer, and it is declined.
		must(w.trips.Offer(t.Context(), w.trip(1), 1, time.Minute, ""))
		must(w.trips.Decline(t.Context(), 1, 1))
		require.NoError(t, slow.stop())
		require.False(t, w.leased(1))
	})
}

func TestRunReportsTheAttemptsThatItCouldNotFinish(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100, 200)
		n := w.node(nil).set(hanging("offer")).run()
		n.ask(1)
		n.ask(2)
		err := n.stop()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorContains(t, err, "2 trips")
	})
}

func TestASlowTripHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100, 200)
		n := w.node(nil).set(hanging("busy")).run()
		n.ask(1)
		n.set(failing("nothing"))
		must(w.trips.Request(t.Context(), request(2)))
		n.Wake()
		pass(moment)
		require.Equal(t, []int64{0, 1}, []int64{w.offeredTo(1), w.offeredTo(2)})
	})
}

// Three dispatchers crash and restart over stores that delay calls, refuse them
// and lose their replies, while drivers and riders act at random.
func TestChaos(t *testing.T) {
	const trips, drivers = 40, 6
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				var mu sync.Mutex
				rng := rand.New(rand.NewPCG(seed, 0))
				roll := func(n int) int {
					mu.Lock()
					defer mu.Unlock()
					return rng.IntN(n)
				}
				leasesFail := seed%2 == 1
				boot := func() (*node, *atomic.Bool) {
					dead := new(atomic.Bool)
					return w.node(&dispatch.Options{OfferTime: 5 * time.Second, Timeout: 20 * time.Second}).
						set(func(_ context.Context, call string) error {
							time.Sleep(time.Duration(roll(30)) * time.Millisecond)
							spared := !leasesFail && (call == "acquire" || call == "acquire done")
							if dead.Load() || !spared && roll(20) == 0 {
								return errDown
							}
							return nil
						}).run(), dead
				}
				var nodes [3]*node
				var dead [3]*atomic.Bool
				for i := range nodes {
					nodes[i], dead[i] = boot()
				}
				w.park(100, 200, 300, 400, 2500, 5000)

				ctx := t.Context()
				for id := int64(1); id <= trips; id++ {
					must(w.trips.Request(ctx, request(id)))
					if i := roll(12); i < len(nodes) {
						dead[i].Store(true)
						_ = nodes[i].stop()
						nodes[i], dead[i] = boot()
					}
					for range 8 {
						pass(200 * time.Millisecond)
						actAtRandom(w, nodes[roll(len(nodes))], int64(1+roll(drivers)), roll(8))
						if !leasesFail {
							requireOneOfferEach(t, w)
						}
					}
				}
				pass(40 * time.Second)

				require.Empty(t, must(w.trips.Matching(ctx, 0, 1)))
				matched := 0
				for id := int64(1); id <= trips; id++ {
					if w.trip(id).DriverID != 0 {
						matched++
					}
				}
				require.Greater(t, matched, trips/4)
				for id := int64(1); id <= drivers; id++ {
					require.False(t, w.leased(id))
				}
			})
		})
	}
}

// actAtRandom ignores errors, as a user does whose call fails.
func actAtRandom(w *world, n *node, driver int64, roll int) {
	ctx := w.t.Context()
	if t, err := w.trips.Offered(ctx, driver); err == nil {
		switch roll {
		case 0:
			_, _ = n.Cancel(ctx, t.ID, t.RiderID)
		case 1, 2:
			_, _ = n.Decline(ctx, t.ID, driver)
		default:
			_, _ = n.Accept(ctx, t.ID, driver)
		}
	} else if t, err := w.trips.Active(ctx, tripfsm.Driver, driver); err == nil && roll == 0 {
		_, _ = n.Withdraw(ctx, t.ID, driver)
	} else if err == nil {
		must(w.trips.Arrive(ctx, t.ID, driver))
		must(w.trips.Start(ctx, t.ID, driver))
		must(w.trips.Complete(ctx, t.ID, driver))
	}
}

func requireOneOfferEach(t *testing.T, w *world) {
	offers := map[int64]int64{}
	for _, trip := range must(w.trips.Matching(t.Context(), 0, tripfsm.MaxBatch)) {
		if driver := trip.Offer.DriverID; trip.Offer.Live(time.Now()) {
			require.NotContains(t, offers, driver, "trip %d's driver has another offer", trip.ID)
			offers[driver] = trip.ID
		}
	}
}
