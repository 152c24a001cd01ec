package main_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestTripOutlivesRedis(t *testing.T) {
	t.Parallel()
	redis, d := servers.StartRedis(t), servicetest.Embedded(t)
	d.Flags["redis"] = redis.URL
	in := d.Start()
	rider, driver := signUp(t, in, "Trisha", "rider"), signUp(t, in, "Rafiq", "driver")
	driver.ping(t, rafiqAt)
	id := rider.request(t, between(trishaAt, gulshan)).ID
	offered(t, id, driver)

	redis.Kill()
	driver.pingAt(t, rafiqAt, time.Now()).Want(http.StatusServiceUnavailable)
	rider.Get(t, "/v1/drivers/nearby?lat=23.79&lng=90.40").Want(http.StatusServiceUnavailable)
	done := driver.do(t, id, "accept", "arrive", "start", "complete")
	assert.Equal(t, []payment{{id, done.Fare}}, rider.paid(t, 1))
	id = rider.request(t, between(trishaAt, gulshan)).ID

	require.NoError(t, redis.Start(t.Context()))
	servicetest.Eventually(t, maxLag, "a ping", func() bool { return driver.pingAt(t, rafiqAt, time.Now()).Status == http.StatusNoContent })
	offered(t, id, driver)
}
