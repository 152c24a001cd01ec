package main_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

func TestRetention(t *testing.T) {
	t.Parallel()
	for name, choose := range map[string]func(*servicetest.Deployment) *servicetest.Deployment{
		"SQLite":   func(d *servicetest.Deployment) *servicetest.Deployment { return d },
		"Postgres": (*servicetest.Deployment).WithPostgres,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testRetention(t, choose(servicetest.Embedded(t)))
		})
	}
}

func testRetention(t *testing.T, d *servicetest.Deployment) {
	in := d.Start()
	rider, driver := signUp(t, in, "Trisha", "rider"), signUp(t, in, "Rafiq", "driver")
	driver.ping(t, rafiqAt)
	take := func(key string, steps ...string) string {
		id := person{Client: rider.With("Idempotency-Key", key)}.request(t, between(trishaAt, gulshan)).ID
		offered(t, id, driver)
		return driver.do(t, id, append([]string{"accept", "arrive", "start"}, steps...)...).ID
	}
	old, recent, underWay := take("old", "complete"), take("recent", "complete"), take("under way")
	notified := func(n int) bool {
		return len(read[struct{ Notifications []trip }](t, rider, "/v1/notifications").Notifications) == n
	}
	archived := func() (objects int) {
		for _, err := range d.Blobs(t).List(t.Context(), "pings") {
			require.NoError(t, err)
			objects++
		}
		return objects
	}
	servicetest.Eventually(t, maxLag, "notifications and pings", func() bool { return notified(4+4+3) && archived() > 0 })
	rider.paid(t, 2)

	in.Kill()
	db, monthAgo := d.DB(t), time.Now().AddDate(0, -1, 0).UnixMicro()
	for _, id := range []string{old, underWay} {
		for _, update := range []string{
			`gathuni_trips SET updated_us = $1 WHERE id = `, `trip_keys SET created_us = $1 WHERE trip_id = `,
			`notifications SET created_us = $1 WHERE trip_id = `,
		} {
			_, err := db.ExecContext(t.Context(), "UPDATE "+update+id, monthAgo)
			require.NoError(t, err)
		}
	}
	d.Flags["keep-trips"], d.Flags["keep-notifications"], d.Flags["keep-pings"] = "1s", "7d", "1s"
	in.Restart(t)
	servicetest.Eventually(t, maxLag, "the old data to go", func() bool {
		return rider.Get(t, "/v1/trips/"+old).Status == http.StatusNotFound && notified(4) && archived() == 0
	})
	assert.Equal(t, "COMPLETED", rider.trip(t, recent).State, "a request may still be resent")
	driver.do(t, underWay, "complete")
	rider.paid(t, 3)
	assert.NotEqual(t, old, rider.With("Idempotency-Key", "old").Post(t, "/v1/trips", between(trishaAt, gulshan)).Field("trip_id"))
}
