package main_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

func TestEveryRouteChecksItsToken(t *testing.T) {
	t.Parallel()
	d := servicetest.Embedded(t, "-map", writeRoad(t, 1), "-operator-token", operatorToken)
	in, w := d.Start(), town{Deployment: d}
	w.center.Lat, w.center.Lng = roadLat, roadWest+townDegrees/2
	rider := w.rider(t)
	id := rider.request(t, w.ride()).ID
	servicetest.TryEveryRoute(t, in, servicetest.Access{
		Stranger: w.rider(t).token,
		Params:   map[string]string{"{id}": id, "{action}": "cancel"},
		Statuses: map[string]int{
			"GET /v1/trips/{id}": 403, "POST /v1/trips/{id}/{action}": 403, "GET /v1/stats": 403,
			"POST /v1/trips/{id}/abort": 403,
			"POST /v1/drivers/location": 403, "DELETE /v1/drivers/location": 403, "GET /v1/drivers/offer": 403,
			// The rest are public, or about the token's own user.
			"GET /v1/me": 200, "GET /v1/updates": 200, "GET /v1/notifications": 200, "GET /v1/payments": 200, "GET /v1/map": 200,
			"POST /v1/users": 400, "POST /v1/quotes": 400, "POST /v1/trips": 400, "GET /v1/drivers/nearby": 400, "GET /v1/map/layers": 400,
			"GET /v1/map/road": 400, "PUT /v1/demo/rain": 404, "DELETE /v1/demo/rain": 404,
		},
	})
	assert.Equal(t, "MATCHING", rider.trip(t, id).State)
	in.As(operatorToken).Get(t, "/v1/stats").Want(http.StatusOK)
}

func TestStatedBounds(t *testing.T) {
	t.Parallel()
	in := servicetest.Embedded(t, "-map", writeRoad(t, 1)).Start()
	in.As("").Get(t, "/v1/stats").Want(http.StatusForbidden) // there is no -operator-token
	join := func(name, carNo int) *servicetest.Response {
		return in.Post(t, "/v1/users", servicetest.JSON{"role": "driver", "name": strings.Repeat("ত", name), "car_no": strings.Repeat("ঢ", carNo)})
	}
	driver := in.As(join(100, 40).Want(http.StatusCreated).Field("token"))
	assert.Contains(t, join(10_000, 40).Want(http.StatusBadRequest).Field("detail"), "100")
	assert.Contains(t, join(100, 10_000).Want(http.StatusBadRequest).Field("detail"), "40")
	for speed, status := range map[float64]int{150: http.StatusNoContent, 1e300: http.StatusBadRequest} {
		driver.Post(t, "/v1/drivers/location", servicetest.JSON{"lat": 23, "lng": 80, "ts": 1e9, "speed": speed}).Want(status)
	}
	const nearby = "/v1/drivers/nearby?lat=23&lng=80&"
	for _, path := range []string{nearby + "radius=50000", nearby + "limit=500", "/v1/payments?limit=100", "/v1/notifications?limit=100"} {
		driver.Get(t, path).Want(http.StatusOK)
		driver.Get(t, path+"000000").Want(http.StatusBadRequest)
	}
}

func TestOnlyOneInstanceRunsTheDemo(t *testing.T) {
	t.Parallel()
	d := servicetest.OnServers(t, "-demo-drivers=2", "-demo-speed=20")
	first := d.Start("-demo")
	assert.Contains(t, d.Refused(t, "-demo"), "-demo: another instance")
	d.Start()
	first.Kill()
	d.Start("-demo").Get(t, "/v1/map").Want(http.StatusOK)
}
