package main_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// The tests compare Location headers. They never visit a long URL.

func TestMain(m *testing.M) { servicetest.Main(m, ".") }

type (
	deployment = servicetest.Deployment
	client     = servicetest.Client
	object     = servicetest.JSON
)

const (
	urls          = "/api/v1/urls"
	pastes        = "/api/v1/pastes"
	target        = "https://example.com/hackathon"
	baseURL       = "https://short.example"
	operatorToken = "operator-token-of-the-tests"
	// settle is far more than a cache or a count may lag, for the sake of slow machines.
	settle = 30 * time.Second
)

func newToken(t *testing.T, c client) string {
	t.Helper()
	return c.Post(t, "/api/v1/users", object{"email": servers.Prefix() + "@example.com"}).Want(http.StatusCreated).Field("token")
}

// newUser signs up, and returns a client of the first instance.
func newUser(t *testing.T, d *deployment) client {
	t.Helper()
	return d.At(0).As(newToken(t, d.At(0).Client))
}

func shorten(t *testing.T, user client, longURL string) (code string) {
	t.Helper()
	return user.Post(t, urls, object{"long_url": longURL}).Want(http.StatusCreated).Field("code")
}

func location(t *testing.T, in *servicetest.Instance, code string) string {
	t.Helper()
	return in.Get(t, "/"+code).Want(http.StatusFound).Header.Get("Location")
}

// becomes waits until every instance answers a path with status.
func becomes(t *testing.T, d *deployment, path string, status int) {
	t.Helper()
	for _, in := range d.Instances {
		servicetest.Eventually(t, settle, path+" is "+http.StatusText(status), func() bool { return in.Get(t, path).Status == status })
	}
}

type clickStats struct {
	Total  int `json:"total_clicks"`
	Today  int
	Series []struct{ Clicks int }
}

func statsOf(t *testing.T, user client, code, query string) clickStats {
	t.Helper()
	return servicetest.Decode[clickStats](user.Get(t, urls+"/"+code+"/stats"+query).Want(http.StatusOK))
}

// counted waits for at least n clicks, and requires that there are no more.
func counted(t *testing.T, user client, code string, n int) {
	t.Helper()
	servicetest.Eventually(t, 2*settle, "the clicks are counted", func() bool { return statsOf(t, user, code, "").Total >= n })
	if total := statsOf(t, user, code, "").Total; total != n {
		t.Fatalf("%d clicks were counted as %d", n, total)
	}
}

// together calls do for 0 to n-1, from 16 goroutines, until the test fails.
func together(t *testing.T, n int, do func(i int)) {
	var workers sync.WaitGroup
	for first := range 16 {
		workers.Go(func() {
			for i := first; i < n && !t.Failed(); i += 16 {
				do(i)
			}
		})
	}
	workers.Wait()
	if t.Failed() {
		t.FailNow()
	}
}
