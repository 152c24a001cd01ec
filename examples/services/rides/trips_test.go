package main_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

// Offers and matching outlast these tests, so an offer that moves on was made to.
func TestService(t *testing.T) {
	inTowns(t, map[string]func(*testing.T, town){
		"decline and withdraw":  declineAndWithdraw,
		"accept races cancel":   acceptRacesCancel,
		"one trip for a driver": oneTripForADriver,
		"one trip for a rider":  oneTripForARider,
		"operator aborts":       operatorAborts,
		"drivers go offline":    driversGoOffline,
		"phones with no fix":    phonesWithNoFix,
		"resends":               resends,
		"old and future pings":  oldAndFuturePings,
		"only free drivers":     onlyFreeDrivers,
		"cached cell":           cachedCell,
		"archive":               archive,
		"quote holds":           quoteHolds,
		"guards":                guards,
		"bad input":             badInput,
	}, "-offer-time", "2m", "-match-timeout", "10m", "-surge-interval", "200ms", "-quote-life", "5m")
}

func TestDeadlines(t *testing.T) {
	inTowns(t, map[string]func(*testing.T, town){
		"offer times out": offerTimesOut,
		"no driver":       noDriver,
		"quote expires":   quoteExpires,
	}, "-offer-time", "3s", "-match-timeout", "10s", "-quote-life", "2s")
}

func declineAndWithdraw(t *testing.T, w town) {
	rider := w.rider(t)
	drivers := []person{w.driver(t, 200), w.driver(t, -600), w.driver(t, 3000)}
	id := rider.request(t, w.ride()).ID

	require.Equal(t, 0, offered(t, id, drivers...))
	assert.Empty(t, drivers[1].offer(t), "one offer at a time")
	assert.Equal(t, "MATCHING", drivers[0].do(t, id, "decline").State)
	require.Equal(t, 1, offered(t, id, drivers...))
	drivers[0].try(t, id, "accept").Want(http.StatusConflict)

	assert.Equal(t, "MATCHING", drivers[1].do(t, id, "accept", "arrive", "withdraw").State)
	assert.Empty(t, rider.trip(t, id).DriverID)
	require.Equal(t, 2, offered(t, id, drivers...), "the radius widens")
	assert.Equal(t, drivers[2].id, drivers[2].do(t, id, "accept").DriverID)

	// A driver who was asked earlier does not get to follow the one who came.
	assert.NotContains(t, string(drivers[0].try(t, id, "decline").Body), drivers[2].id)
	drivers[0].Get(t, "/v1/trips/"+id).Want(http.StatusForbidden)
	assert.Equal(t, "MATCHING", drivers[1].do(t, id, "withdraw").State, "a resend does not show the next driver's progress")
	drivers[1].try(t, id, "accept").Want(http.StatusConflict)
	drivers[1].try(t, id, "arrive").Want(http.StatusConflict)

	// Both leases ended at once.
	for _, driver := range drivers[:2] {
		offered(t, w.rider(t).request(t, w.ride()).ID, driver)
	}
}

func operatorAborts(t *testing.T, w town) {
	rider, driver := w.rider(t), w.driver(t, 200)
	abort := func(id, reason string) *servicetest.Response {
		return rider.As(operatorToken).Post(t, "/v1/trips/"+id+"/abort", servicetest.JSON{"reason": reason})
	}
	id := rider.request(t, w.ride()).ID
	offered(t, id, driver)
	driver.do(t, id, "accept", "arrive", "start")
	assert.Equal(t, "the trip has already started", rider.try(t, id, "cancel").Want(http.StatusConflict).Field("detail"))

	abort(id, " ").Want(http.StatusBadRequest)
	for range 2 {
		assert.Equal(t, "CANCELLED", abort(id, "no signal").Want(http.StatusOK).Field("state"))
	}
	assert.Equal(t, "no signal", rider.trip(t, id).Reason)
	driver.try(t, id, "complete").Want(http.StatusConflict)
	rider.told(t, "We had to end your trip.")
	servicetest.Eventually(t, maxLag, "the totals", func() bool { return rider.totals(t).Trips.Cancelled > 0 })

	// Both are free again, and only the second trip is charged.
	next := rider.request(t, w.ride()).ID
	offered(t, next, driver)
	fare := driver.do(t, next, "accept", "arrive", "start", "complete").Fare
	assert.Equal(t, []payment{{next, fare}}, rider.paid(t, 1))
	abort(next, "too late").Want(http.StatusConflict)
}

func offerTimesOut(t *testing.T, w town) {
	rider, slow, next := w.rider(t), w.driver(t, 200), w.driver(t, 600)
	id := rider.request(t, w.ride()).ID
	require.Equal(t, 0, offered(t, id, slow, next))
	offered(t, id, next)
	assert.Equal(t, "MATCHING", slow.try(t, id, "accept").Want(http.StatusConflict).Field("state"))
	assert.Equal(t, next.id, next.do(t, id, "accept").DriverID)
}

func noDriver(t *testing.T, w town) {
	rider := w.rider(t)
	w.driver(t, 200) // never answers
	id := rider.request(t, w.ride()).ID
	servicetest.Eventually(t, maxLag, "NO_DRIVER", func() bool { return rider.trip(t, id).State == "NO_DRIVER" })
	assert.Equal(t, "NO_DRIVER", rider.try(t, id, "cancel").Want(http.StatusConflict).Field("state"))
	servicetest.Eventually(t, maxLag, "the count", func() bool { return rider.totals(t).Trips.NoDriver > 0 })
	assert.Empty(t, rider.paid(t, 0))
	rider.request(t, w.ride())
}

func acceptRacesCancel(t *testing.T, w town) {
	rider, driver := w.rider(t), w.driver(t, 200)
	for range 8 {
		id := rider.request(t, w.ride()).ID
		offered(t, id, driver)
		answers := together(
			func() *servicetest.Response { return driver.try(t, id, "accept") },
			func() *servicetest.Response { return rider.try(t, id, "cancel") },
		)
		if accept := answers[0]; accept.Status != http.StatusOK {
			assert.Equal(t, "CANCELLED", accept.Want(http.StatusConflict).Field("state"))
		}
		answers[1].Want(http.StatusOK)
		assert.Equal(t, "CANCELLED", rider.trip(t, id).State)
		assert.NotContains(t, read[servicetest.JSON](t, driver, "/v1/me"), "active_trip_id")
	}
}

func oneTripForADriver(t *testing.T, w town) {
	driver := w.driver(t, 200)
	riders := map[string]person{}
	for i := range 4 {
		rider := w.rider(t).on(w.At(i))
		riders[rider.request(t, w.ride()).ID] = rider
	}
	for len(riders) > 1 {
		servicetest.Eventually(t, maxLag, "an offer", func() bool { return driver.offer(t) != "" })
		var accepts []func() *servicetest.Response
		for id := range riders {
			driver := driver.on(w.At(len(accepts)))
			accepts = append(accepts, func() *servicetest.Response { return driver.try(t, id, "accept") })
		}
		won := slices.DeleteFunc(together(accepts...), func(r *servicetest.Response) bool { return r.Status != http.StatusOK })
		require.Len(t, won, 1)
		assert.Empty(t, driver.offer(t))
		for id, rider := range riders {
			assert.Equal(t, id == won[0].Field("trip_id"), rider.trip(t, id).DriverID == driver.id)
		}
		delete(riders, driver.do(t, won[0].Field("trip_id"), "arrive", "start", "complete").ID)
	}
}

func oneTripForARider(t *testing.T, w town) {
	rider := w.rider(t)
	answers := together(
		func() *servicetest.Response { return rider.Post(t, "/v1/trips", w.ride()) },
		func() *servicetest.Response {
			return rider.on(w.At(1)).Post(t, "/v1/trips", between(w.center, w.east(900)))
		},
	)
	assert.ElementsMatch(t, []int{http.StatusCreated, http.StatusConflict}, []int{answers[0].Status, answers[1].Status})
}

func resends(t *testing.T, w town) {
	rider, driver := w.rider(t), w.driver(t, 200)
	id := rider.request(t, w.ride()).ID
	offered(t, id, driver)
	var last trip
	for _, action := range []string{"accept", "arrive", "start", "complete"} {
		last = driver.do(t, id, action)
		assert.Equal(t, last.Version, driver.on(w.At(0)).do(t, id, action).Version, action)
	}
	assert.Equal(t, last.Version, driver.do(t, id, "accept").Version, "however late")
	assert.Equal(t, []payment{{id, last.Fare}}, rider.paid(t, 1))

	keyed := rider.With("Idempotency-Key", "again")
	id = keyed.Post(t, "/v1/trips", w.ride()).Want(http.StatusCreated).Field("trip_id")
	assert.Equal(t, id, keyed.Post(t, "/v1/trips", w.ride()).Want(http.StatusCreated).Field("trip_id"))
	keyed.Post(t, "/v1/trips", between(w.center, w.east(900))).Want(http.StatusConflict)
	assert.Equal(t, rider.do(t, id, "cancel").Version, rider.do(t, id, "cancel").Version)
}

type totals struct {
	Trips struct {
		Requested, Completed, Cancelled int64
		NoDriver                        int64 `json:"no_driver"`
	}
	Revenue int64
}

// wholeTrip drives an accepted trip to its end, on a deployment that has had no other.
func wholeTrip(t *testing.T, rider, driver person, live *stream, id string) {
	fare := rider.trip(t, id).Fare
	assert.Equal(t, "ACCEPTED", driver.try(t, id, "complete").Want(http.StatusConflict).Field("state"))
	for _, step := range [][2]string{{"arrive", "ARRIVED"}, {"start", "ON_TRIP"}, {"complete", "COMPLETED"}} {
		assert.Equal(t, step[1], driver.do(t, id, step[0]).State)
		live.await(t, "trip", func(got trip) bool { return got.ID == id && got.State == step[1] })
		if step[0] != "arrive" {
			assert.Equal(t, step[1], rider.try(t, id, "cancel").Want(http.StatusConflict).Field("state"))
		}
	}
	assert.True(t, slices.IsSortedFunc(live.seen("trip"), func(a, b trip) int { return int(a.Version - b.Version) }))
	live.await(t, "notification", func(got trip) bool { return got.ID == id })

	want := totals{Revenue: fare}
	want.Trips.Requested, want.Trips.Completed = 1, 1
	servicetest.Eventually(t, maxLag, "the totals", func() bool { return rider.totals(t) == want })
	assert.Equal(t, []payment{{id, fare}}, rider.paid(t, 1))

	type note struct{ Text string }
	var notes []note
	servicetest.Eventually(t, maxLag, "accepted, arrived and completed", func() bool {
		notes = read[struct{ Notifications []note }](t, rider, "/v1/notifications").Notifications
		return len(notes) >= 3
	})
	assert.Len(t, slices.Compact(slices.Clone(notes)), len(notes), "none comes twice")
}

func TestMatchingResumesAfterKill(t *testing.T) {
	inTowns(t, map[string]func(*testing.T, town){"every instance": func(t *testing.T, w town) {
		rider, first, second := w.rider(t), w.driver(t, 200), w.driver(t, 600)
		id := rider.request(t, w.ride()).ID
		require.Equal(t, 0, offered(t, id, first, second))
		for _, in := range w.Instances {
			in.Kill()
		}
		w.At(0).Restart(t)

		first, second = first.on(w.At(0)), second.on(w.At(0))
		first.ping(t, w.east(200))
		second.ping(t, w.east(600))
		offered(t, id, second)
		done := second.do(t, id, "accept", "arrive", "start", "complete")

		w.At(0).Restart(t)
		assert.Equal(t, []payment{{id, done.Fare}}, rider.paid(t, 1))
	}}, "-offer-time", "3s", "-match-timeout", "5m")
}
