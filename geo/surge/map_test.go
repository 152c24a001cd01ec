package surge_test

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/surge"
	"github.com/gathuni/gathuni/tripfsm"
)

var (
	banani  = geo.Point{Lat: 23.7937, Lng: 90.4043}
	airport = geo.Point{Lat: 23.8433, Lng: 90.3978}
	start   = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
)

func newMap(t require.TestingT, opts *surge.Options) *surge.Map {
	m, err := surge.New(opts)
	require.NoError(t, err)
	return m
}

func TestCurve(t *testing.T) {
	for _, c := range [][3]int{{0, 0, 100}, {1, 0, 100}, {6, 0, 180}, {40, 40, 100}, {140, 40, 140}, {240, 40, 180}, {400, 40, 244}, {9999, 1, 250}} {
		require.EqualValues(t, c[2], surge.DefaultCurve().At(c[0], c[1]), c)
	}
}

func TestSteadyLoad(t *testing.T) {
	type load struct{ perMinute, drivers int64 }
	hashes, err := geo.Neighbors("wh0r35")
	require.NoError(t, err)
	for name, c := range map[string]struct {
		here, around load
		want, beside surge.Multiplier
	}{
		"alike":      {load{48, 40}, load{48, 40}, 180, 180},
		"isolated":   {load{48, 40}, load{}, 180, 107},
		"among idle": {load{48, 40}, load{0, 40}, 172, 105},
		"capped":     {load{48, 0}, load{48, 0}, 250, 250},
		"calm":       {load{8, 40}, load{}, 100, 100},
	} {
		t.Run(name, func(t *testing.T) {
			m, now, trip := newMap(t, nil), start, int64(0)
			loads := map[geo.Point]load{banani: c.here}
			var beside geo.Point
			for _, h := range hashes {
				box, err := geo.Decode(h)
				require.NoError(t, err)
				beside = box.Center()
				loads[beside] = c.around
			}
			for range 20 {
				now = now.Add(time.Minute)
				driver := int64(0)
				for p, l := range loads {
					for range l.perMinute {
						trip++
						require.NoError(t, m.Request(trip, p, now))
					}
					for range l.drivers {
						driver++
						require.NoError(t, m.Driver(driver, p, now))
					}
				}
				before := m.At(banani)
				m.Update(now)
				require.GreaterOrEqual(t, m.At(banani), before)
			}
			require.Equal(t, c.want, m.At(banani))
			require.InDelta(t, int(c.beside), int(m.At(beside)), 1)
			require.Equal(t, surge.None, m.At(airport))

			now = now.Add(4 * time.Hour)
			m.Heartbeat(now)
			m.Update(now)
			require.Equal(t, surge.Stats{Updated: now}, m.Stats())
		})
	}
}

func TestPriceMovesWithTimeAlone(t *testing.T) {
	m := newMap(t, nil)
	require.NoError(t, m.Request(100, airport, start))
	for id := range int64(6) {
		require.NoError(t, m.Request(id+1, banani, start))
	}
	for range 3 {
		m.Update(start)
		require.EqualValues(t, 140, m.At(banani))
	}
	m.Update(start.Add(time.Minute))
	require.EqualValues(t, 160, m.At(banani))
	require.Equal(t, surge.None, m.At(airport), "a lone request")
	m.Update(start.Add(4 * time.Minute))
	m.Update(start.Add(5 * time.Minute))
	require.EqualValues(t, 139, m.At(banani), "the requests have left the window")
}

func TestAnyOrderCountsOnce(t *testing.T) {
	// Driver 7 withdraws from trip 1, which driver 8 then takes. Driver 9 ends trip 2.
	var reports []func(*surge.Map) error
	for trip, steps := range [][]struct {
		action tripfsm.Action
		driver int64
	}{
		{{tripfsm.ActionRequest, 0}, {tripfsm.ActionAccept, 7}, {tripfsm.ActionWithdraw, 7}, {tripfsm.ActionAccept, 8}},
		{{tripfsm.ActionRequest, 0}, {tripfsm.ActionAccept, 9}, {tripfsm.ActionArrive, 9}, {tripfsm.ActionStart, 9}, {tripfsm.ActionComplete, 9}},
		{{tripfsm.ActionRequest, 0}, {tripfsm.ActionOffer, 9}},
	} {
		c := tripfsm.Change{TripID: int64(trip + 1), RiderID: 1, Pickup: banani, Dropoff: airport, At: start}
		for _, s := range steps {
			c.Version, c.Action, c.DriverID, c.From = c.Version+1, s.action, s.driver, c.To
			c.To, _ = tripfsm.Next(c.From, c.Action)
			e, err := c.Event()
			require.NoError(t, err)
			reports = append(reports, func(m *surge.Map) error { return m.Handle(t.Context(), e) })
		}
	}
	for id := int64(7); id <= 10; id++ {
		reports = append(reports,
			func(m *surge.Map) error { return m.Driver(id, airport, start) },
			func(m *surge.Map) error { return m.Driver(id, banani, start.Add(time.Second)) })
	}
	reports = append(reports,
		func(m *surge.Map) error { return m.Offline(10, start.Add(time.Second)) },
		func(m *surge.Map) error { return m.Request(1, banani, start.Add(time.Second)) })

	rapid.Check(t, func(t *rapid.T) {
		m := newMap(t, nil)
		for _, report := range rapid.Permutation(slices.Repeat(reports, 2)).Draw(t, "order") {
			require.NoError(t, report(m))
		}
		m.Update(start.Add(20 * time.Second))
		require.Contains(t, m.Cells(), surge.Cell{Hash: "wh0r35", Requests: 3, Drivers: 2, Multiplier: 104})
	})
}

// askAndEnd tells m of a request in Banani that ends at once.
func askAndEnd(t *testing.T, m *surge.Map, trip, rider int64, end tripfsm.Action) {
	c := tripfsm.Change{TripID: trip, RiderID: rider, Pickup: banani, Dropoff: airport}
	c.At = start.Add(time.Duration(trip) * time.Second)
	for _, action := range []tripfsm.Action{tripfsm.ActionRequest, end} {
		c.Version, c.Action, c.From = c.Version+1, action, c.To
		c.To, _ = tripfsm.Next(c.From, action)
		e, err := c.Event()
		require.NoError(t, err)
		require.NoError(t, m.Handle(t.Context(), e))
	}
}

func TestARiderWhoKeepsAskingIsOneRequest(t *testing.T) {
	m := newMap(t, nil)
	for trip := range int64(20) {
		askAndEnd(t, m, 1+trip, 1, tripfsm.ActionGiveUp)
	}
	m.Update(start.Add(time.Minute))
	require.Equal(t, []surge.Cell{{Hash: "wh0r35", Requests: 1, Multiplier: surge.None}}, m.Cells())
}

func TestCancelledRequestsRaiseNoPrice(t *testing.T) {
	m := newMap(t, nil)
	require.NoError(t, m.Request(100, banani, start))
	for trip := range int64(20) {
		askAndEnd(t, m, 1+trip, 1+trip%3, tripfsm.ActionCancel)
	}
	m.Update(start.Add(time.Minute))
	require.Equal(t, []surge.Cell{{Hash: "wh0r35", Requests: 1, Multiplier: surge.None}}, m.Cells())
}

func TestMissingPingsRaiseNoPrice(t *testing.T) {
	const cars, pingEvery = 500, 20 // seconds
	for name, delay := range map[string]time.Duration{"lost": time.Hour, "late": 90 * time.Second} {
		t.Run(name, func(t *testing.T) {
			m, now, trip := newMap(t, &surge.Options{Interval: time.Second}), start, int64(0)
			// Each second has a request, and the pings of some cars.
			run := func(seconds int, delay time.Duration, cars int64) (highest surge.Multiplier) {
				for range seconds {
					now, trip = now.Add(time.Second), trip+1
					require.NoError(t, m.Request(trip, banani, now))
					m.Heartbeat(now.Add(-delay))
					for id := 1 + trip%pingEvery; id <= cars; id += pingEvery {
						require.NoError(t, m.Driver(id, banani, now.Add(-delay)))
					}
					m.Update(now)
					highest = max(highest, m.At(banani))
				}
				return highest
			}
			require.Equal(t, surge.None, run(300, 0, cars))
			require.Equal(t, surge.None, run(120, delay, cars), "in the outage")
			require.True(t, m.Stats().Blind)
			require.Equal(t, surge.None, run(40, 0, cars), "while the cars report again")
			require.False(t, m.Stats().Blind)
			require.EqualValues(t, 250, run(90, 0, 0), "with heartbeats, cars that leave are a shortage")
			run(60, delay, 0)
			require.Equal(t, surge.None, m.At(banani), "a price fades in an outage")
		})
	}
}

func TestBoundedWithoutRun(t *testing.T) {
	m := newMap(t, &surge.Options{TripTTL: 5 * time.Minute})
	for id := int64(1); id <= 20_000; id++ {
		at := start.Add(time.Duration(id) * time.Second)
		require.NoError(t, m.Driver(id, banani, at))
		require.NoError(t, m.Request(id, banani, at))
	}
	require.Less(t, m.Stats().Drivers, 300)
	require.Less(t, m.Stats().Trips, 800)

	m = newMap(t, &surge.Options{MaxDrivers: 1, MaxTrips: 1})
	require.NoError(t, m.Driver(1, banani, start))
	require.NoError(t, m.Request(1, banani, start))
	require.ErrorIs(t, m.Driver(2, banani, start), surge.ErrFull)
	require.ErrorIs(t, m.Request(2, banani, start), surge.ErrFull)
	require.Zero(t, testing.AllocsPerRun(10, func() { require.NoError(t, m.Driver(1, banani, start)) }))
	require.NoError(t, m.Driver(2, banani, start.Add(time.Hour)))
}

func TestBadInput(t *testing.T) {
	for _, o := range []surge.Options{
		{Chars: 13}, {Window: -1}, {TripTTL: time.Second}, {NeighborWeight: math.NaN()}, {MaxTrips: -1},
		{Curve: surge.Curve{{1, 150}}}, {Curve: surge.Curve{{2, 100}, {2, 150}}}, {Curve: surge.Curve{{math.NaN(), 100}}},
	} {
		_, err := surge.New(&o)
		require.ErrorIs(t, err, surge.ErrInvalid, "%+v", o)
	}
	m, nowhere := newMap(t, nil), geo.Point{Lat: math.NaN()}
	require.ErrorIs(t, m.Driver(0, banani, start), surge.ErrInvalid)
	require.ErrorIs(t, m.Driver(1, banani, time.Now().Add(time.Hour)), geo.ErrFuture)
	require.ErrorIs(t, m.Request(1, nowhere, start), surge.ErrInvalid)
	require.ErrorIs(t, m.Offline(1, time.Time{}), surge.ErrInvalid)
	require.ErrorIs(t, m.Handle(t.Context(), events.Event{Topic: tripfsm.Topic}), events.ErrPermanent)
	require.NoError(t, m.Handle(t.Context(), events.Event{Topic: "pings"}))
	require.Equal(t, surge.None, m.At(nowhere))
	require.Zero(t, m.Stats())
}

func TestRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMap(t, nil)
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		var wg sync.WaitGroup
		for id := int64(1); id <= 6; id++ {
			wg.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(time.Second) {
					if m.Request(id, banani, time.Now()) != nil || m.Driver(1, banani, time.Now()) != nil || m.At(banani) > 160 {
						t.Error("a report failed, or the price ran ahead")
					}
				}
			})
		}
		require.NoError(t, m.Run(ctx))
		wg.Wait()
		require.EqualValues(t, 160, m.At(banani))
	})
}
