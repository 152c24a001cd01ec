package dispatch_test

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// moment is long enough for a wake to act, and far shorter than a poll.
const moment = 100 * time.Millisecond

var (
	pickup  = geo.Point{Lat: 23.7937, Lng: 90.4043}
	errDown = errors.New("down")
)

func north(meters float64) geo.Point {
	return geo.Point{Lat: pickup.Lat + meters/geo.EarthRadius*180/math.Pi, Lng: pickup.Lng}
}

func metersOf(p geo.Point) int { return int(math.Round(geo.Distance(p, pickup))) }

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// A fault runs before a dispatcher's call, or with "done" after it, and may fail or delay it.
type fault func(ctx context.Context, call string) error

func failing(name string) fault {
	return func(_ context.Context, call string) error {
		if call == name {
			return errDown
		}
		return nil
	}
}

func hanging(name string) fault {
	return func(ctx context.Context, call string) error {
		if call == name {
			<-ctx.Done()
		}
		return ctx.Err()
	}
}

// world is what dispatchers share. Its machine has no faults.
type world struct {
	t      *testing.T
	store  *tripfsm.MemoryStore
	trips  *tripfsm.Machine
	index  *geo.Index[int64]
	leases *dispatch.MemoryLeases
	// eta gives the time from a point so many metres away.
	eta func(meters int) time.Duration
}

func inWorld(t *testing.T, test func(t *testing.T, w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, eta: func(m int) time.Duration { return time.Duration(m) * time.Second / 10 }}
		w.store = must(tripfsm.NewMemoryStore(nil))
		w.trips = must(tripfsm.New(w.store, nil))
		w.index = must(geo.NewIndex[int64](nil))
		w.leases = must(dispatch.NewMemoryLeases(nil))
		test(t, w)
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// park puts drivers 1, 2, … at these distances from the pickup.
func (w *world) park(meters ...float64) {
	for i, m := range meters {
		require.NoError(w.t, w.index.Set(int64(i+1), north(m), time.Now()))
	}
}

func (w *world) trip(id int64) tripfsm.Trip { return must(w.trips.Get(w.t.Context(), id)) }

func (w *world) offeredTo(id int64) int64 { return w.trip(id).Offer.DriverID }

func (w *world) leased(driverID int64) bool {
	probe := time.Now().String()
	free := must(w.leases.Acquire(w.t.Context(), driverID, probe, time.Second))
	require.NoError(w.t, w.leases.Release(w.t.Context(), driverID, probe))
	return !free
}

func request(id int64) tripfsm.Request {
	return tripfsm.Request{TripID: id, RiderID: id, Pickup: pickup, Dropoff: north(3000), Fare: 32000}
}

// node is one instance, with its own faults.
type node struct {
	*dispatch.Dispatcher
	w     *world
	fault atomic.Pointer[fault]
	stop  func() error // ends Run and returns its error

	searches atomic.Int64
}

func (w *world) node(opts *dispatch.Options) *node {
	n := &node{w: w}
	n.set(failing("nothing"))
	trips := must(tripfsm.New(faultyTrips{w.store, n}, nil))
	n.Dispatcher = must(dispatch.New(trips, faultyIndex{w.index.Store(), n}, faultyLeases{n}, faultyETA{n}, opts))
	return n
}

func (n *node) run() *node {
	ctx, cancel := context.WithCancel(n.w.t.Context())
	done := make(chan error)
	go func() { done <- n.Run(ctx) }()
	n.stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	n.w.t.Cleanup(func() { _ = n.stop() })
	return n
}

func (n *node) set(f fault) *node {
	n.fault.Store(&f)
	return n
}

// ask requests a trip and gives matching a moment.
func (n *node) ask(id int64) {
	must(n.Request(n.w.t.Context(), request(id)))
	pass(moment)
}

func through[T any](ctx context.Context, n *node, call string, do func() (T, error)) (zero T, err error) {
	if err := (*n.fault.Load())(ctx, call); err != nil {
		return zero, err
	}
	v, err := do()
	if err := (*n.fault.Load())(ctx, call+" done"); err != nil {
		return zero, err
	}
	return v, err
}

type faultyTrips struct {
	tripfsm.Store
	n *node
}

func (s faultyTrips) Commit(ctx context.Context, w tripfsm.Write) (tripfsm.Trip, error) {
	return through(ctx, s.n, w.Action.String(), func() (tripfsm.Trip, error) { return s.Store.Commit(ctx, w) })
}

func (s faultyTrips) Matching(ctx context.Context, after int64, limit int) ([]tripfsm.Trip, error) {
	return through(ctx, s.n, "scan", func() ([]tripfsm.Trip, error) { return s.Store.Matching(ctx, after, limit) })
}

func (s faultyTrips) Busy(ctx context.Context, ids []int64) ([]bool, error) {
	return through(ctx, s.n, "busy", func() ([]bool, error) { return s.Store.Busy(ctx, ids) })
}

type faultyIndex struct {
	geo.Store[int64]
	n *node
}

func (s faultyIndex) Search(ctx context.Context, dst []geo.Hit[int64], q geo.Query[int64]) ([]geo.Hit[int64], error) {
	s.n.searches.Add(1)
	return through(ctx, s.n, "search", func() ([]geo.Hit[int64], error) { return s.Store.Search(ctx, dst, q) })
}

func (s faultyIndex) Get(ctx context.Context, id int64) (geo.Position, error) {
	return through(ctx, s.n, "position", func() (geo.Position, error) { return s.Store.Get(ctx, id) })
}

type faultyLeases struct{ n *node }

func (l faultyLeases) Acquire(ctx context.Context, id int64, token string, ttl time.Duration) (bool, error) {
	return through(ctx, l.n, "acquire", func() (bool, error) { return l.n.w.leases.Acquire(ctx, id, token, ttl) })
}

func (l faultyLeases) Release(ctx context.Context, id int64, token string) error {
	_, err := through(ctx, l.n, "release", func() (bool, error) { return true, l.n.w.leases.Release(ctx, id, token) })
	return err
}

type faultyETA struct{ n *node }

func (e faultyETA) ETAs(ctx context.Context, dst []time.Duration, from []geo.Point, _ geo.Point) ([]time.Duration, error) {
	return through(ctx, e.n, "eta", func() ([]time.Duration, error) {
		for _, p := range from {
			dst = append(dst, e.n.w.eta(metersOf(p)))
		}
		return dst, nil
	})
}
