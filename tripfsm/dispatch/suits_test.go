package dispatch_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

type suitsFunc = func(context.Context, tripfsm.Trip, []int64) ([]bool, error)

// onlyCar says that one driver has a car and the others have bikes. A trip's data names
// the vehicle that it needs.
func onlyCar(carID int64, calls *atomic.Int64) suitsFunc {
	return func(_ context.Context, trip tripfsm.Trip, ids []int64) ([]bool, error) {
		calls.Add(1)
		suits := make([]bool, len(ids))
		for i, id := range ids {
			suits[i] = (id == carID) == (trip.Data == "car")
		}
		return suits, nil
	}
}

func (n *node) askFor(id int64, vehicle string) {
	r := request(id)
	r.Data = vehicle
	must(n.Request(n.w.t.Context(), r))
	pass(moment)
}

func TestACarIsFoundBehindACrowdOfBikes(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const bikes = 900
		w.park(append(slices.Repeat([]float64{100}, bikes), 1500)...)
		var calls atomic.Int64
		n := w.node(&dispatch.Options{Poll: time.Minute, Suits: onlyCar(bikes+1, &calls)}).run()
		n.askFor(1, "car")
		require.EqualValues(t, bikes+1, w.offeredTo(1))
		require.Contains(t, w.trip(1).Reason, "the only suitable free driver")
		require.LessOrEqual(t, calls.Load(), int64(8))

		n.askFor(2, "car")
		require.Zero(t, w.offeredTo(2))
		n.askFor(3, "bike")
		require.NotZero(t, w.offeredTo(3))
	})
}

func TestAFreedDriverWakesATripThatTheySuit(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.park(100) // a bike
		n := w.node(&dispatch.Options{Poll: time.Minute, Suits: onlyCar(99, new(atomic.Int64))}).run()
		n.askFor(1, "bike")
		n.askFor(2, "car") // waits longest
		n.askFor(3, "bike")
		n.askFor(4, "bike")
		must(n.Cancel(t.Context(), 1, 1))
		pass(moment)
		require.Equal(t, []int64{0, 1, 0}, []int64{w.offeredTo(2), w.offeredTo(3), w.offeredTo(4)})
	})
}

func TestNoOfferIsMadeWhileSuitsFails(t *testing.T) {
	for name, broken := range map[string]func(context.Context) ([]bool, error){
		"error":        func(context.Context) ([]bool, error) { return []bool{true}, errDown },
		"wrong length": func(context.Context) ([]bool, error) { return nil, nil },
		"hang":         func(ctx context.Context) ([]bool, error) { return nil, hanging("")(ctx, "") },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.park(100)
				var mended atomic.Bool
				suits := func(ctx context.Context, _ tripfsm.Trip, _ []int64) ([]bool, error) {
					if mended.Load() {
						return []bool{true}, nil
					}
					return broken(ctx)
				}
				n := w.node(&dispatch.Options{Suits: suits}).run()
				n.ask(1)
				pass(5 * time.Second)
				require.Zero(t, w.offeredTo(1))
				require.Positive(t, n.Stats().Failures)
				mended.Store(true)
				pass(5 * time.Second)
				require.EqualValues(t, 1, w.offeredTo(1))
			})
		})
	}
}
