package main_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/geo"
)

func oldAndFuturePings(t *testing.T, w town) {
	rider, driver := w.rider(t), w.driver(t, 300)
	before := time.Now().Add(-20 * time.Second)
	for _, ts := range []any{before, before.Unix(), before.UnixMilli(), before.AddDate(-1, 0, 0)} {
		driver.on(w.At(0)).pingAt(t, w.east(900), ts).Want(http.StatusNoContent)
	}
	driver.pingAt(t, w.east(900), time.Now().Add(time.Hour)).Want(http.StatusBadRequest)
	rider.sees(t, w.center, 300)

	// The refused time does not shut out the pings that follow.
	driver.ping(t, w.east(500))
	rider.sees(t, w.center, 500)
}

func phonesWithNoFix(t *testing.T, w town) {
	rider, driver := w.rider(t), w.driver(t, 300)
	ping := latLng(w.east(500))
	ping["ts"], ping["speed"], ping["heading"] = time.Now().Add(time.Millisecond), -1, -1
	driver.Post(t, "/v1/drivers/location", ping).Want(http.StatusNoContent)
	assert.Contains(t, driver.pingAt(t, geo.Point{}, time.Now().Add(time.Second)).Want(http.StatusBadRequest).Field("detail"), "no fix")
	rider.sees(t, w.center, 500)
}

func onlyFreeDrivers(t *testing.T, w town) {
	rider, busy, offline := w.rider(t), w.driver(t, 200), w.driver(t, 100)
	w.driver(t, -700)
	w.driver(t, 2500)
	rider.sees(t, w.center, 100, 200, 700)
	assert.Len(t, rider.nearby(t, w.center, "&radius=3km"), 4)
	assert.Len(t, rider.nearby(t, w.center, "&radius=500m"), 2)

	late := time.Now().Add(-5 * time.Millisecond)
	offline.goOffline(t)
	offline.pingAt(t, w.east(100), late).Want(http.StatusNoContent)

	// With Redis, the cell was just cached with the offline driver in it. Matching does not use that.
	id := rider.request(t, w.ride()).ID
	require.Equal(t, 0, offered(t, id, busy, offline))
	busy.do(t, id, "accept")
	busy.ping(t, w.east(150))
	rider.sees(t, w.center, 700)
	assert.Len(t, rider.nearby(t, w.center, "&limit=1"), 1, "a busy driver takes no place")

	busy.do(t, id, "arrive", "start", "complete")
	offline.ping(t, w.east(50))
	rider.sees(t, w.center, 50, 150, 700)
}

func cachedCell(t *testing.T, w town) {
	rider := w.rider(t)
	places := []float64{-1950, -40, 35, 2030}
	for _, east := range places {
		w.driver(t, east)
	}
	// Askers a few steps apart share a cell, yet differ in order and in who is within 2 km.
	for east := -103.0; east < 100; east += 20 {
		asker := w.east(east)
		var want, got []float64
		for _, place := range places {
			if meters := geo.Distance(asker, w.east(place)); meters <= 2000 {
				want = append(want, meters)
			}
		}
		for _, c := range rider.nearby(t, asker, "&radius=2km") {
			got = append(got, c.Meters)
		}
		slices.Sort(want)
		require.Len(t, got, len(want), "%v m east", east)
		assert.InDeltaSlice(t, want, got, 0.05, "%v m east", east)
	}
}

func archive(t *testing.T, w town) {
	driver := w.driver(t, 0)
	blobs := w.Blobs(t)
	servicetest.Eventually(t, maxLag, "the ping in object storage", func() bool {
		for info, err := range blobs.List(t.Context(), "pings") {
			require.NoError(t, err)
			object, _, err := blobs.Open(t.Context(), info.Key)
			require.NoError(t, err)
			text, err := io.ReadAll(object)
			require.NoError(t, err)
			require.NoError(t, object.Close())
			if strings.Contains(string(text), `"`+driver.id+`"`) {
				return true
			}
		}
		time.Sleep(500 * time.Millisecond)
		return false
	})
}
