package main_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/geo"
)

// maxLag is far more than an offer or an event may lag, for the sake of slow machines.
const maxLag = 45 * time.Second

const operatorToken = "operator-token-of-the-tests"

// onBoth runs test embedded, and with two instances on Postgres, Redis, Kafka and S3.
func onBoth(t *testing.T, test func(*testing.T, *servicetest.Deployment), args ...string) {
	t.Parallel()
	servicetest.Deployments(t, func(t *testing.T, d *servicetest.Deployment) {
		t.Parallel()
		test(t, d)
	}, append(args, "-operator-token", operatorToken)...)
}

// A town is a stretch of one long road. Towns are 50 km apart, so tests that share a
// deployment never compete for a driver.
type town struct {
	*servicetest.Deployment
	center geo.Point
}

const roadLat, roadWest, townDegrees = 23.0, 80.0, 0.5

// inTowns runs the tests side by side, each in a town of its own.
func inTowns(t *testing.T, tests map[string]func(*testing.T, town), args ...string) {
	onBoth(t, func(t *testing.T, d *servicetest.Deployment) {
		center := geo.Point{Lat: roadLat, Lng: roadWest + townDegrees/2}
		for name, test := range tests {
			w := town{d, center}
			center.Lng += townDegrees
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, w)
			})
		}
	}, append(args, "-map", writeRoad(t, len(tests)), "-driver-ttl", "5m")...)
}

func writeRoad(t *testing.T, towns int) string {
	const nodesInTown = 50
	var nodes, refs strings.Builder
	for i := range towns*nodesInTown + 1 {
		fmt.Fprintf(&nodes, `<node id="%d" lat="%f" lon="%f"/>`, i+1, roadLat, roadWest+float64(i)*townDegrees/nodesInTown)
		fmt.Fprintf(&refs, `<nd ref="%d"/>`, i+1)
	}
	path := filepath.Join(t.TempDir(), "road.osm")
	text := fmt.Sprintf(`<?xml version="1.0"?><osm version="0.6">%s<way id="1">%s<tag k="highway" v="primary"/></way></osm>`, &nodes, &refs)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// east returns the point on the road that many metres east of the town's centre.
func (w town) east(meters float64) geo.Point {
	degree := geo.Distance(w.center, geo.Point{Lat: roadLat, Lng: w.center.Lng + 0.01}) * 100
	return geo.Point{Lat: roadLat, Lng: w.center.Lng + meters/degree}
}

// Riders call the first instance and drivers the second.

func (w town) rider(t *testing.T) person { return signUp(t, w.At(0), "Trisha", "rider") }

func (w town) driver(t *testing.T, east float64) person {
	driver := signUp(t, w.At(1), "Rafiq", "driver")
	driver.ping(t, w.east(east))
	return driver
}

// ride is 2 km from the town's centre.
func (w town) ride() servicetest.JSON { return between(w.center, w.east(2000)) }

func between(pickup, dropoff geo.Point) servicetest.JSON {
	return servicetest.JSON{"pickup": latLng(pickup), "dropoff": latLng(dropoff)}
}

func latLng(p geo.Point) servicetest.JSON { return servicetest.JSON{"lat": p.Lat, "lng": p.Lng} }

// A person is a user, with a client of one instance.
type person struct {
	servicetest.Client
	id, token string
}

const plate = "ঢাকা মেট্রো-গ ১২-৩৪৫৬"

func signUp(t *testing.T, in *servicetest.Instance, name, role string) person {
	t.Helper()
	body := servicetest.JSON{"name": name, "role": role}
	if role == "driver" {
		body["car_no"] = plate
	}
	r := in.Post(t, "/v1/users", body).Want(http.StatusCreated)
	return person{in.As(r.Field("token")), r.Field("user_id"), r.Field("token")}
}

func (p person) on(in *servicetest.Instance) person { return person{in.As(p.token), p.id, p.token} }

func read[T any](t *testing.T, p person, path string) T {
	t.Helper()
	return servicetest.Decode[T](p.Get(t, path).Want(http.StatusOK))
}

// totals asks as the operator, at the person's instance.
func (p person) totals(t *testing.T) totals {
	t.Helper()
	return read[totals](t, person{Client: p.As(operatorToken)}, "/v1/stats")
}

func (p person) ping(t *testing.T, at geo.Point) {
	t.Helper()
	time.Sleep(2 * time.Millisecond) // times are kept to the millisecond
	p.pingAt(t, at, time.Now()).Want(http.StatusNoContent)
}

func (p person) pingAt(t *testing.T, at geo.Point, ts any) *servicetest.Response {
	t.Helper()
	return p.Post(t, "/v1/drivers/location", servicetest.JSON{"lat": at.Lat, "lng": at.Lng, "ts": ts})
}

type car struct{ Lat, Lng, Meters float64 }

func (p person) nearby(t *testing.T, at geo.Point, more string) []car {
	t.Helper()
	return read[struct{ Drivers []car }](t, p, fmt.Sprintf("/v1/drivers/nearby?lat=%v&lng=%v%s", at.Lat, at.Lng, more)).Drivers
}

// sees waits until the free drivers around a point are at just these distances.
func (p person) sees(t *testing.T, at geo.Point, meters ...float64) {
	t.Helper()
	servicetest.Eventually(t, maxLag, fmt.Sprint("drivers at ", meters), func() bool {
		return slices.EqualFunc(p.nearby(t, at, ""), meters, func(c car, want float64) bool {
			return c.Meters > want-1 && c.Meters < want+1
		})
	})
}

type trip struct {
	ID            string `json:"trip_id"`
	State, Reason string
	Version, Fare int64
	DriverID      string  `json:"driver_id"`
	ETA           float64 `json:"eta_seconds"`
	Path          [][2]float64
	MatchingAgain bool `json:"matching_again"`
	EndedEarly    bool `json:"ended_early"`
	Driver        struct {
		Name     string
		CarNo    string `json:"car_no"`
		Rating   float64
		Location geo.Point
	}
}

func (p person) request(t *testing.T, ride servicetest.JSON) trip {
	t.Helper()
	return servicetest.Decode[trip](p.Post(t, "/v1/trips", ride).Want(http.StatusCreated))
}

func (p person) trip(t *testing.T, id string) trip {
	t.Helper()
	return read[trip](t, p, "/v1/trips/"+id)
}

func (p person) try(t *testing.T, id, action string) *servicetest.Response {
	t.Helper()
	return p.Post(t, "/v1/trips/"+id+"/"+action, nil)
}

// do takes the actions in turn, and returns the trip after the last.
func (p person) do(t *testing.T, id string, actions ...string) (after trip) {
	t.Helper()
	for _, action := range actions {
		after = servicetest.Decode[trip](p.try(t, id, action).Want(http.StatusOK))
	}
	return after
}

// offer returns the id of the trip on offer to a driver, or "".
func (p person) offer(t *testing.T) string {
	t.Helper()
	r := p.Get(t, "/v1/drivers/offer")
	if r.Status == http.StatusNoContent {
		return ""
	}
	return r.Want(http.StatusOK).Field("trip_id")
}

// offered waits for the trip's offer to reach one of the drivers, and returns which.
func offered(t *testing.T, id string, drivers ...person) (i int) {
	t.Helper()
	servicetest.Eventually(t, maxLag, "an offer of trip "+id, func() bool {
		i = slices.IndexFunc(drivers, func(p person) bool { return p.offer(t) == id })
		return i >= 0
	})
	return i
}

type payment struct {
	TripID string `json:"trip_id"`
	Amount int64
}

// paid waits for a user's ledger to have n rows or more, and returns them.
func (p person) paid(t *testing.T, n int) (rows []payment) {
	t.Helper()
	servicetest.Eventually(t, maxLag, "the ledger", func() bool {
		rows = read[struct{ Payments []payment }](t, p, "/v1/payments").Payments
		return len(rows) >= n
	})
	return rows
}

// A stream collects a user's server-sent events.
type stream struct {
	mu     sync.Mutex
	events map[string][]trip // by name; offers and notifications fill in only the ID
}

func (p person) listen(t *testing.T) *stream {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.URL+"/v1/updates", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+p.token)
	response, err := new(http.Transport).RoundTrip(request) //nolint:bodyclose // the reader below closes it
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.Contains(t, response.Header.Get("Content-Type"), "text/event-stream")

	s := &stream{events: map[string][]trip{}}
	go func() {
		defer response.Body.Close()
		var name string
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			var data trip
			switch field, value, _ := strings.Cut(lines.Text(), ":"); {
			case field == "event":
				name = strings.TrimSpace(value)
			case field == "data" && json.Unmarshal([]byte(value), &data) == nil:
				s.mu.Lock()
				s.events[name] = append(s.events[name], data)
				s.mu.Unlock()
			}
		}
	}()
	return s
}

func (s *stream) seen(name string) []trip {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events[name])
}

func (s *stream) await(t *testing.T, name string, match func(trip) bool) {
	t.Helper()
	servicetest.Eventually(t, maxLag, "a live "+name, func() bool { return slices.ContainsFunc(s.seen(name), match) })
}

// together runs the calls at the same moment, and returns their answers in order.
func together(calls ...func() *servicetest.Response) []*servicetest.Response {
	answers := make([]*servicetest.Response, len(calls))
	var group sync.WaitGroup
	for i, call := range calls {
		group.Go(func() { answers[i] = call() })
	}
	group.Wait()
	return answers
}
