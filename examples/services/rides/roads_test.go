package main_test

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/testkit/publicdata"
)

// Places on the generated map. The lake lies between Trisha and Jamal.
var (
	trishaAt = geo.Point{Lat: 23.7937, Lng: 90.4043}
	jamalAt  = geo.Point{Lat: 23.7940, Lng: 90.4072}
	rafiqAt  = geo.Point{Lat: 23.7940, Lng: 90.3960}
	gulshan  = geo.Point{Lat: 23.7925, Lng: 90.4150}
)

type drawnMap struct {
	Generated   bool
	Attribution string
	Center      geo.Point
	Roads       []struct {
		Name   string
		Points [][2]float64
	}
}

type speed struct{ Kmh, Ratio float64 }

func TestBanani(t *testing.T) {
	onBoth(t, func(t *testing.T, d *servicetest.Deployment) {
		trisha := signUp(t, d.At(0), "তৃষা", "rider")
		jamal, rafiq := signUp(t, d.At(0), "Jamal", "driver"), signUp(t, d.At(1), "Rafiq", "driver")
		jamal.ping(t, jamalAt)
		rafiq.ping(t, rafiqAt)
		toTrisha, toRafiq := trisha.listen(t), rafiq.on(d.At(0)).listen(t)

		// Jamal is nearest, but Rafiq arrives first.
		trisha.sees(t, trishaAt, geo.Distance(trishaAt, jamalAt), geo.Distance(trishaAt, rafiqAt))
		asked := trisha.request(t, between(trishaAt, gulshan))
		assert.Equal(t, "MATCHING", asked.State)
		require.Equal(t, 1, offered(t, asked.ID, jamal, rafiq))
		toRafiq.await(t, "offer", func(got trip) bool { return got.ID == asked.ID })
		rafiq.do(t, asked.ID, "accept")

		coming := trisha.trip(t, asked.ID)
		assert.Equal(t, []string{rafiq.id, "Rafiq", plate}, []string{coming.DriverID, coming.Driver.Name, coming.Driver.CarNo})
		assert.Positive(t, coming.Driver.Rating)
		assert.Less(t, geo.Distance(coming.Driver.Location, rafiqAt), 1.0)
		assert.NotEmpty(t, coming.Path)
		assert.NotEmpty(t, coming.Reason)
		assert.NotRegexp(t, "Jamal|"+jamal.id, coming.Reason)

		closer := geo.Point{Lat: 23.7938, Lng: 90.4020}
		rafiq.ping(t, closer)
		toTrisha.await(t, "trip", func(got trip) bool { return geo.Distance(got.Driver.Location, closer) < 1 && got.ETA < coming.ETA })
		wholeTrip(t, trisha, rafiq, toTrisha, asked.ID)

		// Rafiq is back where he was, and only other cars' pings tell of the jam ahead.
		rafiq.ping(t, rafiqAt)
		crawl(t, d, read[drawnMap](t, trisha, "/v1/map"))
		for _, in := range d.Instances {
			servicetest.Eventually(t, maxLag, "the jam on each instance", func() bool {
				seconds := func(from geo.Point) float64 { return trisha.on(in).quote(t, between(from, trishaAt)).Seconds }
				return seconds(rafiqAt) > seconds(jamalAt)
			})
		}
		assert.Equal(t, 0, offered(t, trisha.request(t, between(trishaAt, gulshan)).ID, jamal, rafiq))

		layers := read[servicetest.JSON](t, trisha, fmt.Sprintf("/v1/map/layers?lat=%v&lng=%v&show=cars,cells,leaves,surge,speeds", trishaAt.Lat, trishaAt.Lng))
		assert.Len(t, layers["cells"], 9)
		speeds := read[struct{ Speeds []speed }](t, trisha, "/v1/map/layers?lat=23.794&lng=90.4&show=speeds").Speeds
		assert.Contains(t, speeds, speed{45, 1}, "a road at its usual speed")
		assert.True(t, slices.ContainsFunc(speeds, func(s speed) bool { return s.Ratio < 0.5 }), "the jam")
	}, "-offer-time", "2m", "-traffic-interval", "200ms", "-driver-ttl", "5m")
}

// crawl has a car every 50 m of Rafiq's avenue report half a minute at 2.5 m/s, and
// then go offline.
func crawl(t *testing.T, d *servicetest.Deployment, m drawnMap) {
	require.True(t, m.Generated)
	var avenue []geo.Point
	for _, road := range m.Roads {
		for _, p := range road.Points {
			if road.Name == "Kemal Ataturk Avenue" {
				avenue = append(avenue, geo.Point{Lat: p[0], Lng: p[1]})
			}
		}
	}
	slices.SortFunc(avenue, func(a, b geo.Point) int { return cmp.Compare(a.Lng, b.Lng) })
	const step = 25.0 / 101_750 // degrees of longitude
	for i := 0; rafiqAt.Lng+float64(i+3)*step < trishaAt.Lng; i += 2 {
		driver, now := signUp(t, d.At(i/2), "Crawler", "driver"), time.Now()
		for j := range 4 {
			lng := rafiqAt.Lng + float64(i+j)*step
			next := slices.IndexFunc(avenue, func(p geo.Point) bool { return p.Lng > lng })
			a, b := avenue[next-1], avenue[next]
			at := geo.Point{Lat: a.Lat + (b.Lat-a.Lat)*(lng-a.Lng)/(b.Lng-a.Lng), Lng: lng}
			driver.pingAt(t, at, now.Add(time.Duration(j-3)*10*time.Second)).Want(http.StatusNoContent)
		}
		driver.goOffline(t)
	}
}

func TestRealMap(t *testing.T) {
	t.Parallel()
	in := servicetest.Embedded(t, "-map", publicdata.Path(t, "roads/monaco.osm.gz")).Start()
	rider, driver := signUp(t, in, "Trisha", "rider"), signUp(t, in, "Rafiq", "driver")
	m := read[drawnMap](t, rider, "/v1/map")
	assert.False(t, m.Generated)
	assert.Contains(t, m.Attribution, "OpenStreetMap")
	in.With("If-None-Match", in.Get(t, "/v1/map").Header.Get("ETag")).Get(t, "/v1/map").Want(http.StatusNotModified)

	port, casino := geo.Point{Lat: 43.7350, Lng: 7.4210}, geo.Point{Lat: 43.7397, Lng: 7.4272}
	assert.Greater(t, rider.quote(t, between(port, casino)).Meters, geo.Distance(port, casino))
	assert.Contains(t, rider.Post(t, "/v1/quotes", between(trishaAt, gulshan)).Want(http.StatusBadRequest).Field("detail"), "road")
	driver.ping(t, casino)
	id := rider.request(t, between(port, casino)).ID
	offered(t, id, driver)
	assert.Positive(t, driver.do(t, id, "accept").ETA)
}

func TestBrokenMap(t *testing.T) {
	t.Parallel()
	whole, err := os.ReadFile(writeRoad(t, 1))
	require.NoError(t, err)
	d, dir := servicetest.Embedded(t), t.TempDir()
	for name, text := range map[string]string{"cut.osm": string(whole[:len(whole)-9]), "empty.osm": "", "words.osm.pbf": "not a map"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		assert.Contains(t, d.Refused(t, "-map", filepath.Join(dir, name)), name)
	}
	assert.Contains(t, d.Refused(t, "-map", filepath.Join(dir, "absent.osm")), "absent.osm")
}
