package tripfsm_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/tripfsm"
)

func TestRelayLosesNothingInAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setup(t, tripfsm.MemoryStoreOptions{MaxPending: 3})
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- f.store.Run(ctx) }()

		f.log.setDown(true)
		f.offered(trip, trisha, rafiq)
		f.ok(f.Accept(ctx, trip, rafiq))
		time.Sleep(time.Minute)
		require.ErrorIs(t, errOf(f.Arrive(ctx, trip, rafiq)), tripfsm.ErrFull)
		require.Equal(t, tripfsm.Accepted, f.ok(f.Get(ctx, trip)).State)

		f.log.setDown(false)
		time.Sleep(time.Minute)
		f.ok(f.Arrive(ctx, trip, rafiq))
		synctest.Wait()
		require.Len(t, f.published(), 4)

		// Stopping in the middle of a backoff still drains.
		f.log.setDown(true)
		f.ok(f.Start(ctx, trip, rafiq))
		synctest.Wait()
		f.log.setDown(false)
		stop()
		require.NoError(t, <-done)
		require.Equal(t, f.history(trip), f.published())
		require.Zero(t, f.store.Stats().Pending)
	})
}

func TestRunReportsUnpublishedEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setup(t, tripfsm.MemoryStoreOptions{})
		f.log.setDown(true)
		f.offered(trip, trisha, rafiq)
		ended, stop := context.WithCancel(t.Context())
		stop()
		err := f.store.Run(ended)
		require.ErrorIs(t, err, errDown)
		require.ErrorContains(t, err, "2 events")

		// A publisher that returns during the drain still gets them.
		time.AfterFunc(time.Second, func() { f.log.setDown(false) })
		require.NoError(t, f.store.Run(ended))
		require.Equal(t, f.history(trip), f.published())
	})
}

func TestFullStoreRefusesUntilPruned(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{MaxTrips: 2}), t.Context()
	f.offered(1, 1, rafiq)
	f.offered(2, 2, jamal)
	require.ErrorIs(t, errOf(f.Request(ctx, request(3, 3))), tripfsm.ErrFull)
	ended := f.ok(f.Cancel(ctx, 1, 1))
	require.Zero(t, f.store.Prune(ended.UpdatedAt))
	require.Equal(t, 1, f.store.Prune(ended.UpdatedAt.Add(time.Hour)))
	f.ok(f.Request(ctx, request(3, 3)))
	require.Equal(t, tripfsm.MemoryStoreStats{Trips: 2, Matching: 2, Pending: 6}, f.store.Stats())
}

func TestCallersCannotEditTheStore(t *testing.T) {
	f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
	f.offered(trip, trisha, rafiq).Asked[0] = jamal
	f.history(trip)[0].Fare = 0
	seen := f.ok(f.Decline(ctx, trip, rafiq))
	seen.Fare, seen.Asked[0] = 0, 0
	got := f.ok(f.Offer(ctx, seen, jamal, offerFor, ""))
	require.Equal(t, []int64{rafiq, jamal}, got.Asked)
	require.EqualValues(t, 57600, got.Fare)
	require.EqualValues(t, 57600, f.history(trip)[0].Fare)
}

func TestEventFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setup(t, tripfsm.MemoryStoreOptions{})
		f.offered(trip, trisha, rafiq)
		e, err := f.history(trip)[1].Event()
		require.NoError(t, err)
		require.Equal(t, []string{"trip-9007199254740993-2", "trips", "9007199254740993", "trip.offered"}, []string{e.ID, e.Topic, e.Key, e.Type})
		require.JSONEq(t, `{"format":1,"trip_id":"9007199254740993","version":2,"action":"offer",
			"from":"MATCHING","to":"MATCHING","rider_id":"9007199254740995","driver_id":"9007199254740997",
			"pickup":{"lat":23.7937,"lng":90.4043},"dropoff":{"lat":23.7461,"lng":90.3742},"fare":57600,
			"deadline":"2000-01-01T00:00:15Z","reason":"nearest","at":"2000-01-01T00:00:00Z"}`, string(e.Data))

		for old, bad := range map[string]string{
			`"format":1`: `"format":2`, `"to":"MATCHING"`: `"to":"COMPLETED"`, `"offer"`: `"expire"`, `"version":2`: `"version":0`, `{`: `[`,
		} {
			broken := e
			broken.Data = []byte(strings.Replace(string(e.Data), old, bad, 1))
			require.ErrorIs(t, errOf(tripfsm.ParseEvent(broken)), events.ErrPermanent, bad)
		}
		require.ErrorIs(t, errOf(tripfsm.Change{Action: 200}.Event()), tripfsm.ErrInvalid)
	})
}
