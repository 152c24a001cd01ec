package main_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/geo"
)

func (p person) goOffline(t *testing.T) {
	t.Helper()
	p.Do(t, http.MethodDelete, "/v1/drivers/location", nil).Want(http.StatusNoContent)
}

// told waits for a notification that contains text.
func (p person) told(t *testing.T, text string) {
	t.Helper()
	servicetest.Eventually(t, maxLag, text, func() bool { return strings.Contains(string(p.Get(t, "/v1/notifications").Body), text) })
}

func driversGoOffline(t *testing.T, w town) {
	rider := w.rider(t)
	asked, coming, driving := w.driver(t, 100), w.driver(t, 300), w.driver(t, 600)
	first := rider.request(t, w.ride())
	offered(t, first.ID, asked)
	asked.goOffline(t)
	assert.Empty(t, asked.offer(t))

	offered(t, first.ID, coming)
	coming.do(t, first.ID, "accept", "arrive")
	coming.goOffline(t)
	assert.True(t, rider.trip(t, first.ID).MatchingAgain)
	rider.told(t, "Your driver went offline. We are looking for another.")

	offered(t, first.ID, driving)
	driving.do(t, first.ID, "accept", "arrive", "start")
	driving.ping(t, w.east(1000))
	for range 2 {
		driving.goOffline(t)
	}
	ended := rider.trip(t, first.ID)
	assert.Equal(t, []any{"COMPLETED", true, first.Fare / 2}, []any{ended.State, ended.EndedEarly, ended.Fare})
	assert.Equal(t, []payment{{first.ID, ended.Fare}}, driving.paid(t, 1))
	rider.told(t, "You pay only for the part that was driven.")

	// Nothing is due for a trip that never left its pickup.
	driving.ping(t, w.center)
	id := rider.request(t, w.ride()).ID
	offered(t, id, driving)
	driving.do(t, id, "accept", "arrive", "start")
	driving.goOffline(t)
	assert.Equal(t, "CANCELLED", rider.trip(t, id).State)
	rider.told(t, "You were not charged.")
}

func TestSilentDriverLosesTheTrip(t *testing.T) {
	t.Parallel()
	in := servicetest.Embedded(t, "-driver-ttl", "3s").Start()
	rider, silent, next := signUp(t, in, "Trisha", "rider"), signUp(t, in, "Rafiq", "driver"), signUp(t, in, "Jamal", "driver")
	id := rider.request(t, between(trishaAt, gulshan)).ID
	pingUntilOffered := func(driver person, at geo.Point) {
		servicetest.Eventually(t, maxLag, "an offer", func() bool {
			driver.pingAt(t, at, time.Now()).Want(http.StatusNoContent)
			return driver.offer(t) == id
		})
	}
	pingUntilOffered(silent, trishaAt)
	silent.do(t, id, "accept")
	pingUntilOffered(next, jamalAt)
	require.Equal(t, "the trip is no longer yours", silent.try(t, id, "accept").Want(http.StatusConflict).Field("detail"))
	rider.told(t, "We are looking for another.")
	rider.sees(t, trishaAt) // and by now both are off the map
}
