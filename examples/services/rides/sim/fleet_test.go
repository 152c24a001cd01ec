package sim_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/rides/city"
	"github.com/gathuni/gathuni/examples/services/rides/sim"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
	"github.com/gathuni/gathuni/geo/surge"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
	"github.com/gathuni/gathuni/tripfsm"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

const trisha = 1_000_000

var (
	banani  = geo.Point{Lat: 23.7937, Lng: 90.4043}
	gulshan = geo.Point{Lat: 23.7940, Lng: 90.4140}
	errDown = errors.New("down")
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// service is a sim.Backend made of the primitives, in memory.
type service struct {
	t        *testing.T
	city     *city.Map
	trips    *tripfsm.Machine
	reader   *tripfsm.Machine
	index    *geo.Index[int64]
	dispatch *dispatch.Dispatcher
	surge    *surge.Map
	traffic  *route.Traffic

	down                     atomic.Bool
	lastTrip, reads, offRoad atomic.Int64
	mu                       sync.Mutex
	names                    []string
}

func withService(t *testing.T, test func(t *testing.T, s *service)) {
	withServiceOn(t, must(city.Generated(t.Context())), test)
}

func withServiceOn(t *testing.T, m *city.Map, test func(t *testing.T, s *service)) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{t: t, city: m}
		store := must(tripfsm.NewMemoryStore(nil))
		s.trips, s.reader = must(tripfsm.New(store, nil)), must(tripfsm.New(counting{store, &s.reads}, nil))
		s.index = must(geo.NewIndex[int64](&geo.Options{TTL: 30 * time.Second}))
		s.dispatch = must(dispatch.New(s.trips, s.index.Store(), must(dispatch.NewMemoryLeases(nil)), s.city.Graph, nil))
		s.surge = must(surge.New(&surge.Options{Interval: 2 * time.Second}))
		s.traffic = must(route.NewTraffic(s.city.Graph, nil))
		s.start(s.dispatch.Run)
		s.start(s.surge.Run)
		test(t, s)
	})
}

func (s *service) start(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan error)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(s.t, <-done)
	})
	s.t.Cleanup(stop)
	return stop
}

func (s *service) await(trip int64, state tripfsm.State) tripfsm.Trip {
	for range 9000 {
		if t := must(s.trips.Get(s.t.Context(), trip)); t.State == state {
			return t
		}
		time.Sleep(100 * time.Millisecond)
	}
	require.FailNow(s.t, "the trip never reached "+state.String())
	return tripfsm.Trip{}
}

func (s *service) Trips() *tripfsm.Machine { return s.reader }

func (s *service) Account(_ context.Context, name, _, _ string) (int64, error) {
	if s.down.Load() {
		return 0, errDown
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.names, name) {
		s.names = append(s.names, name)
	}
	return int64(slices.Index(s.names, name) + 1), nil
}

func (s *service) Ping(_ context.Context, p route.Ping) error {
	if must(s.city.Graph.Snap(p.Point)).Meters > 1 {
		s.offRoad.Add(1)
	}
	return errors.Join(s.index.Set(p.Vehicle, p.Point, p.At), s.surge.Driver(p.Vehicle, p.Point, p.At), s.traffic.Observe(p))
}

func (s *service) Request(ctx context.Context, rider int64, pickup, dropoff geo.Point) (tripfsm.Trip, error) {
	t, err := s.dispatch.Request(ctx, tripfsm.Request{TripID: s.lastTrip.Add(1), RiderID: rider, Pickup: pickup, Dropoff: dropoff})
	if err != nil {
		return t, err
	}
	return t, s.surge.Request(t.ID, pickup, t.CreatedAt)
}

func (s *service) Demand(_ context.Context, at geo.Point) error {
	return s.surge.Request(s.lastTrip.Add(1), at, time.Now())
}

func (s *service) Act(ctx context.Context, user, trip int64, a tripfsm.Action) (tripfsm.Trip, error) {
	if s.down.Load() {
		return tripfsm.Trip{}, errDown
	}
	return map[tripfsm.Action]func(context.Context, int64, int64) (tripfsm.Trip, error){
		tripfsm.ActionAccept: s.dispatch.Accept,
		tripfsm.ActionArrive: s.trips.Arrive, tripfsm.ActionStart: s.trips.Start, tripfsm.ActionComplete: s.trips.Complete,
	}[a](ctx, trip, user)
}

// counting counts the reads that a fleet could poll with.
type counting struct {
	tripfsm.Store
	reads *atomic.Int64
}

func (c counting) Matching(ctx context.Context, after int64, limit int) ([]tripfsm.Trip, error) {
	c.reads.Add(1)
	return c.Store.Matching(ctx, after, limit)
}

func (c counting) Busy(ctx context.Context, ids []int64) ([]bool, error) {
	c.reads.Add(1)
	return c.Store.Busy(ctx, ids)
}

func (c counting) Active(ctx context.Context, role tripfsm.Role, id int64) (tripfsm.Trip, error) {
	c.reads.Add(1)
	return c.Store.Active(ctx, role, id)
}

func TestCarsDriveAUsersTripAlongTheRoads(t *testing.T) {
	withService(t, func(t *testing.T, s *service) {
		began := time.Now()
		s.start(sim.New(s.city, s, sim.Options{Drivers: 12, Speed: 4}).Run)
		id := must(s.Request(t.Context(), trisha, banani, gulshan)).ID
		for _, stop := range []struct {
			state tripfsm.State
			place geo.Point
		}{{tripfsm.Arrived, banani}, {tripfsm.Completed, gulshan}} {
			at, _ := s.index.Get(s.await(id, stop.state).DriverID)
			require.Less(t, geo.Distance(at.Point, must(s.city.Graph.Snap(stop.place)).Point), 15.0, stop.state)
		}
		time.Sleep(time.Minute)
		require.Greater(t, s.lastTrip.Load(), id, "generated riders ask too")
		require.Zero(t, s.offRoad.Load())
		require.LessOrEqual(t, float64(s.reads.Load()), 2*time.Since(began).Seconds()+4)
	})
}

func TestRainSurgesAndJamsButLeavesCars(t *testing.T) {
	withService(t, func(t *testing.T, s *service) {
		fleet := sim.New(s.city, s, sim.Options{})
		s.start(fleet.Run)
		jammed := func() (n int) {
			require.NoError(t, s.traffic.Apply(t.Context(), time.Now()))
			for road := range s.city.Graph.Segments() {
				if road.Forward < 0.7*road.DefaultForward || road.Backward < 0.7*road.DefaultBackward {
					require.Less(t, geo.Distance(road.From, banani), 1300.0)
					n++
				}
			}
			return n
		}
		time.Sleep(20 * time.Second)
		require.InDelta(t, 1, s.surge.At(banani).Float(), 0.05)
		require.Zero(t, jammed())

		fleet.SetRain(true)
		time.Sleep(15 * time.Second)
		require.GreaterOrEqual(t, s.surge.At(banani).Float(), 1.5)
		require.Positive(t, jammed())

		time.Sleep(time.Minute)
		busy := slices.DeleteFunc(fleet.Cars(), func(c sim.Car) bool { return !c.Busy })
		require.LessOrEqual(t, len(busy), len(fleet.Cars())/3)
		trip := s.await(must(s.Request(t.Context(), trisha, banani, gulshan)).ID, tripfsm.Accepted)
		require.Len(t, trip.Asked, 1)
	})
}

// The campus map has cut-off roads, and lies far from Banani.
func TestARealMap(t *testing.T) {
	m := must(city.Load(t.Context(), publicdata.Path(t, "roads/dhaka-buet.osm"), func(string) {}))
	withServiceOn(t, m, func(t *testing.T, s *service) {
		fleet := sim.New(m, s, sim.Options{})
		s.start(fleet.Run)
		fleet.SetRain(true)
		time.Sleep(15 * time.Second)
		require.GreaterOrEqual(t, s.surge.At(m.Center).Float(), 1.5)
		time.Sleep(time.Minute)
		require.Zero(t, s.offRoad.Load())
	})
}

func TestTripsSurviveARestartAndAnOutage(t *testing.T) {
	for _, state := range []tripfsm.State{tripfsm.Accepted, tripfsm.Arrived, tripfsm.OnTrip} {
		withService(t, func(t *testing.T, s *service) {
			opts := sim.Options{Drivers: 2, Speed: 4}
			stop := s.start(sim.New(s.city, s, opts).Run)
			trip := s.await(must(s.Request(t.Context(), trisha, banani, gulshan)).ID, state)
			stop()
			s.down.Store(true)
			s.start(sim.New(s.city, s, opts).Run)
			for _, down := range []bool{false, true, false} {
				time.Sleep(5 * time.Second)
				s.down.Store(down)
			}
			require.Equal(t, trip.DriverID, s.await(trip.ID, tripfsm.Completed).DriverID)
		})
	}
}

func TestACancelledTripFreesItsCar(t *testing.T) {
	withService(t, func(t *testing.T, s *service) {
		fleet := sim.New(s.city, s, sim.Options{Drivers: 1})
		s.start(fleet.Run)
		trip := s.await(must(s.Request(t.Context(), trisha, banani, gulshan)).ID, tripfsm.Accepted)
		time.Sleep(time.Second)
		require.True(t, fleet.Cars()[0].Busy)
		must(s.dispatch.Cancel(t.Context(), trip.ID, trisha))
		time.Sleep(2 * time.Second)
		require.False(t, fleet.Cars()[0].Busy)
	})
}

func TestBadSettings(t *testing.T) {
	withService(t, func(t *testing.T, s *service) {
		for _, o := range []sim.Options{{Drivers: -1}, {Drivers: sim.MaxDrivers + 1}, {Speed: -1}, {Speed: math.NaN()}} {
			require.ErrorIs(t, sim.New(s.city, s, o).Run(t.Context()), sim.ErrInvalid)
		}
	})
}
