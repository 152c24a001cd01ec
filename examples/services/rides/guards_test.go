package main_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/geo"
)

func guards(t *testing.T, w town) {
	rider, driver := w.rider(t), w.driver(t, 200)
	id := rider.request(t, w.ride()).ID
	offered(t, id, driver)
	before := driver.do(t, id, "accept")
	otherRider, otherDriver := w.rider(t), w.driver(t, 400)

	type guarded struct {
		body    servicetest.JSON
		refused []person
	}
	routes := map[string]guarded{
		"GET /v1/me":                           {},
		"GET /v1/drivers/nearby?lat=23&lng=80": {},
		"GET /v1/map/layers?lat=23&lng=80":     {},
		"GET /v1/updates":                      {},
		"GET /v1/notifications":                {},
		"GET /v1/payments":                     {},
		"PUT /v1/demo/rain":                    {},
		"DELETE /v1/demo/rain":                 {},
		"POST /v1/drivers/location":            {servicetest.JSON{"lat": 23, "lng": 80, "ts": time.Now()}, []person{rider}},
		"DELETE /v1/drivers/location":          {nil, []person{rider}},
		"GET /v1/drivers/offer":                {nil, []person{rider}},
		"POST /v1/quotes":                      {w.ride(), []person{driver}},
		"POST /v1/trips":                       {w.ride(), []person{driver}},
		"GET /v1/trips/" + id:                  {nil, []person{otherRider, otherDriver}},
		"POST /v1/trips/" + id + "/cancel":     {nil, []person{otherRider, otherDriver, driver}},
	}
	for _, action := range []string{"accept", "decline", "arrive", "start", "complete", "withdraw"} {
		routes["POST /v1/trips/"+id+"/"+action] = guarded{nil, []person{otherRider, otherDriver, rider}}
	}
	for route, g := range routes {
		method, path, _ := strings.Cut(route, " ")
		w.At(0).Do(t, method, path, g.body).Want(http.StatusUnauthorized)
		w.At(0).As("unknown").Do(t, method, path, g.body).Want(http.StatusUnauthorized)
		for _, p := range g.refused {
			p.Do(t, method, path, g.body).Want(http.StatusForbidden)
		}
	}
	assert.Equal(t, before.Version, rider.trip(t, id).Version)
	rider.Do(t, http.MethodPut, "/v1/demo/rain", nil).Want(http.StatusNotFound)

	// Lists and streams hold only their own user's trips.
	live := otherRider.listen(t)
	driver.do(t, id, "arrive", "start", "complete")
	rider.paid(t, 1)
	for _, p := range []person{otherRider, otherDriver} {
		assert.Empty(t, p.paid(t, 0))
		assert.Empty(t, read[servicetest.JSON](t, p, "/v1/notifications")["notifications"])
	}
	assert.Empty(t, live.seen("trip"))
	assert.Empty(t, live.seen("notification"))
	assert.NotContains(t, w.Logs(), rider.token)
}

func badInput(t *testing.T, w town) {
	rider, driver := w.rider(t), w.driver(t, 0)
	for _, body := range []string{
		``, `{`, `{"role":"rider"}`, `{"name":"Trisha"}`, `{"name":"Trisha","role":"pilot"}`, `{"name":"a\u0000b","role":"rider"}`,
		`{"name":"` + strings.Repeat("ত", 1000) + `","role":"rider"}`,
	} {
		w.At(0).Post(t, "/v1/users", body).Want(http.StatusBadRequest)
	}
	for _, bad := range []servicetest.JSON{
		{"lat": 91}, {"lng": -181}, {"lat": nil}, {"lng": "east"}, {"ts": nil}, {"ts": "noon"}, {"ts": 1e300}, {"speed": 151}, {"heading": 361},
	} {
		ping := servicetest.JSON{"lat": w.center.Lat, "lng": w.center.Lng, "ts": time.Now()}
		maps.Copy(ping, bad)
		assert.Equal(t, http.StatusBadRequest, driver.Post(t, "/v1/drivers/location", ping).Status, bad)
	}
	for _, query := range []string{"", "lat=23", "lat=NaN&lng=80", "lat=91&lng=80"} {
		rider.Get(t, "/v1/drivers/nearby?"+query).Want(http.StatusBadRequest)
	}
	for _, query := range []string{"radius=far", "radius=-1", "radius=NaN", "radius=51km", "limit=0", "limit=501"} {
		rider.Get(t, "/v1/drivers/nearby?lat=23&lng=80&"+query).Want(http.StatusBadRequest)
	}
	field := geo.Point{Lat: w.center.Lat + 0.1, Lng: w.center.Lng}
	for _, path := range []string{"/v1/quotes", "/v1/trips"} {
		rider.Post(t, path, servicetest.JSON{"pickup": latLng(w.center)}).Want(http.StatusBadRequest)
		assert.Contains(t, rider.Post(t, path, between(field, w.center)).Want(http.StatusBadRequest).Field("detail"), "road")
		assert.Equal(t, "dropoff", rider.Post(t, path, between(w.center, w.east(20))).Want(http.StatusBadRequest).Field("field"))
	}
	rider.Get(t, fmt.Sprint("/v1/map/road?lat=", field.Lat, "&lng=", field.Lng)).Want(http.StatusNotFound)
	road := read[geo.Point](t, rider, fmt.Sprint("/v1/map/road?lat=", w.center.Lat+0.002, "&lng=", w.center.Lng))
	assert.Less(t, geo.Distance(road, w.center), 1.0)
	rider.Post(t, "/v1/trips", quoted{ID: "made-up"}.on(w.ride())).Want(http.StatusBadRequest)
	rider.Get(t, "/v1/trips/1").Want(http.StatusNotFound)
	driver.try(t, "1", "accept").Want(http.StatusNotFound)
}
