package main_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// These test internal/app, which all three services are built on.

func testSharedRoutes(t *testing.T, d *deployment) {
	in := d.At(1)
	assert.Equal(t, "ok", in.Get(t, "/healthz").Want(http.StatusOK).Field("status"))
	assert.Equal(t, "up", in.Get(t, "/readyz").Want(http.StatusOK).Field("database-1"))
	assert.Positive(t, in.Metric(t, "http_request_duration_seconds_count"))
	assert.Contains(t, string(in.Get(t, "/openapi.yaml").Want(http.StatusOK).Body), "openapi: 3")
	assert.Contains(t, in.Get(t, "/api/v9/no/such").Want(http.StatusNotFound).Field("detail"), "no route")
	wrongMethod := in.Do(t, http.MethodPut, urls, nil).Want(http.StatusMethodNotAllowed)
	assert.Equal(t, "application/problem+json", wrongMethod.Header.Get("Content-Type"))
	assert.Contains(t, wrongMethod.Header.Get("Allow"), http.MethodPost)
}

func TestEnvironment(t *testing.T) {
	d := servicetest.Embedded(t)
	d.Env = []string{"SHORTENER_BASE_URL=" + baseURL, "SHORTENER_OPERATOR_TOKEN=overruled-by-the-flag"}
	in := d.Start("-operator-token", operatorToken)
	assert.Contains(t, newUser(t, d).Post(t, urls, object{"long_url": target}).Field("short_url"), baseURL)
	in.As(operatorToken).Get(t, reports).Want(http.StatusOK)
	in.Kill()
	d.Env = []string{"SHORTENER_RATE_LIMITS=perhaps"}
	assert.Contains(t, d.Refused(t), "SHORTENER_RATE_LIMITS")
}

func TestUnsharedStateIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		deploy func(*deployment) *deployment
		second []string
	}{
		"SQLite":           {deploy: func(d *deployment) *deployment { return d }},
		"no Redis":         {deploy: (*deployment).WithPostgres},
		"two blob folders": {func(d *deployment) *deployment { return d.WithPostgres().WithRedis() }, []string{"-data", t.TempDir()}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := c.deploy(servicetest.Embedded(t))
			first := d.Start()
			assert.Contains(t, d.Refused(t, c.second...), "another instance")
			first.Get(t, "/readyz").Want(http.StatusOK)
		})
	}
}

func TestBadSettings(t *testing.T) {
	closed, err := servers.FreeAddr()
	require.NoError(t, err)
	broken := faultproxy.New(t, closed)
	broken.Refuse()
	for _, c := range []struct{ flag, value, want string }{
		{"-postgres", "postgres://me:hush@" + broken.Addr() + "/db", "database 1"},
		{"-postgres", "postgres://me:hush@127.0.0.1:port/db", "database 1"},
		{"-postgres-replica", "postgres://me:hush@" + broken.Addr() + "/db", "-postgres-replica"},
		{"-redis", "redis://me:hush@" + broken.Addr(), "-redis"},
		{"-redis", "redis://me:hush@127.0.0.1:port", "-redis"},
		{"-kafka", broken.Addr(), "-kafka"},
		{"-s3", "http://me:hush@" + broken.Addr() + "/bucket", "-s3"},
		{"-s3", "s3://me:hush@" + broken.Addr(), "-s3"},
		{"-keys", "dice", "keys"},
		{"-role", "judge", "role"},
		{"-base-url", "nowhere", "base-url"},
		{"-blocklist", "no-such-file", "no-such-file"},
	} {
		printed := servicetest.Embedded(t).Refused(t, c.flag, c.value)
		assert.Contains(t, printed, c.want)
		assert.NotContains(t, printed, "hush")
	}
}

func TestDatabaseOutage(t *testing.T) {
	d := servicetest.Embedded(t).WithPostgres()
	address, err := url.Parse(d.Flags["postgres"])
	require.NoError(t, err)
	proxy := faultproxy.New(t, address.Host)
	address.Host = proxy.Addr()
	in := d.Start("-postgres", address.String())
	user := newUser(t, d)

	proxy.Refuse()
	in.Get(t, "/healthz").Want(http.StatusOK)
	in.Get(t, "/readyz").Want(http.StatusServiceUnavailable)
	in.Get(t, "/unread").Want(http.StatusServiceUnavailable) // not 404, as nobody knows
	assert.Contains(t, string(in.With("Accept", "text/html").Get(t, "/unread").Want(http.StatusServiceUnavailable).Body), "Try again")
	user.Post(t, urls, object{"long_url": target, "custom_alias": "outage"}).Want(http.StatusServiceUnavailable)
	proxy.Heal()
	becomes(t, d, "/readyz", http.StatusOK)
	// Each idle connection that the outage broke may fail one more request.
	servicetest.Eventually(t, settle, "writes work again", func() bool {
		return user.Post(t, urls, object{"long_url": target, "custom_alias": "outage"}).Status == http.StatusCreated
	})
	assert.Equal(t, target, location(t, in, "outage"))
}
