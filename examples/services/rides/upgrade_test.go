package main_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/released"
)

func TestReleasedDataFolder(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		old := released.Facts[map[string]string](t, data, "rides")
		d := servicetest.Embedded(t)
		d.Flags["data"] = data.Unpack(t, "rides")
		in := d.Start()
		rider, driver := in.As(old["rider"]), in.As(old["driver"])

		assert.Equal(t, "COMPLETED", rider.Get(t, "/v1/trips/"+old["completed"]).Want(http.StatusOK).Field("state"))
		live := rider.Get(t, "/v1/trips/"+old["live"]).Want(http.StatusOK)
		assert.Equal(t, "ON_TRIP", live.Field("state"))
		assert.Equal(t, old["fare"], fmt.Sprint(servicetest.Decode[servicetest.JSON](live)["fare"]))
		assert.Contains(t, string(live.Body), "DHA-1234")

		journey := servicetest.JSON{
			"pickup":  servicetest.JSON{"lat": 23.7937, "lng": 90.4043},
			"dropoff": servicetest.JSON{"lat": 23.7925, "lng": 90.415},
		}
		rider.Post(t, "/v1/trips", journey).Want(http.StatusConflict)
		assert.Equal(t, "COMPLETED", driver.Post(t, "/v1/trips/"+old["live"]+"/complete", nil).Want(http.StatusOK).Field("state"))
		next := rider.Post(t, "/v1/trips", journey).Want(http.StatusCreated).Field("trip_id")
		assert.NotContains(t, []string{old["completed"], old["live"]}, next)
	})
}
