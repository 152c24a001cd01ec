package dispatch_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// Trips that wait in one city are searched for once in each poll, whatever goes on in another.
func TestChangesElsewhereCauseNoSearches(t *testing.T) {
	const waiting, radii, changes = 100, 3, 20
	sylhet := geo.Point{Lat: 24.8949, Lng: 91.8687}
	for name, change := range map[string]func(n *node, trip, driver int64){
		"cancel":  func(n *node, trip, _ int64) { must(n.Cancel(n.w.t.Context(), trip, trip)) },
		"decline": func(n *node, trip, driver int64) { must(n.Decline(n.w.t.Context(), trip, driver)) },
		"withdraw": func(n *node, trip, driver int64) {
			must(n.Accept(n.w.t.Context(), trip, driver))
			must(n.Withdraw(n.w.t.Context(), trip, driver))
		},
		"expiry": func(*node, int64, int64) {},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				for id := range int64(waiting) {
					r := request(1000 + id)
					r.Pickup = sylhet
					must(w.trips.Request(t.Context(), r))
				}
				// Trip i holds an offer to driver i, and the offers end one after another.
				for id := int64(1); id <= changes; id++ {
					trip := must(w.trips.Request(t.Context(), request(id)))
					must(w.trips.Offer(t.Context(), trip, id, time.Duration(id+1)*moment, ""))
				}
				n := w.node(&dispatch.Options{Poll: time.Minute}).run()
				pass(moment)
				require.EqualValues(t, waiting*radii, n.searches.Swap(0))

				for id := int64(1); id <= changes; id++ {
					require.NoError(t, w.index.Set(id, north(100), time.Now()))
					change(n, id, id)
					pass(moment)
				}
				// A change can help its own trip, and one more by freeing a driver.
				require.LessOrEqual(t, n.searches.Load(), int64(changes*2*radii))
			})
		})
	}
}

func TestDriverFreeAndWakeNeedNoPoll(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		n := w.node(&dispatch.Options{Poll: time.Minute}).run()
		n.ask(1)
		n.ask(2)
		w.park(100, 200)
		n.DriverFree(99) // not in the index
		n.DriverFree(1)
		pass(moment)
		require.Equal(t, []int64{1, 0}, []int64{w.offeredTo(1), w.offeredTo(2)})
		n.Wake()
		pass(moment)
		require.EqualValues(t, 2, w.offeredTo(2))
	})
}

func TestABurstOfRequestsNeedsNoPoll(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const trips = 50
		w.park(slices.Repeat([]float64{100}, trips)...)
		n := w.node(&dispatch.Options{Poll: time.Minute, Workers: 1}).run()
		pass(moment)
		for id := range int64(trips) {
			must(n.Request(t.Context(), request(id+1)))
		}
		pass(moment)
		require.EqualValues(t, trips, n.Stats().Offers)
	})
}

func TestAFreedDriverWakesTheLongestWaitingTripThatCanUseThem(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100)
		n := w.node(&dispatch.Options{Poll: time.Minute}).run()
		n.ask(1)
		must(n.Decline(t.Context(), 1, 1)) // trip 1 waits longest, but has asked the driver
		n.ask(2)
		far := request(3)
		far.Pickup = north(9000)
		must(n.Request(t.Context(), far))
		for _, id := range []int64{9, 8, 7, 6} {
			n.ask(id)
		}
		must(n.Cancel(t.Context(), 9, 9))
		pass(moment)

		n.searches.Store(0)
		must(n.Cancel(t.Context(), 2, 2))
		pass(moment)
		require.EqualValues(t, 1, w.offeredTo(8))
		require.EqualValues(t, 1, n.searches.Load())
	})
}
