package main_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

func TestEveryRouteChecksItsToken(t *testing.T) {
	d := servicetest.Embedded(t, "-operator-token", operatorToken)
	in := d.Start()
	code := shorten(t, newUser(t, d), target)
	servicetest.TryEveryRoute(t, in, servicetest.Access{
		Stranger: newToken(t, in.Client),
		Params:   map[string]string{"{code}": code},
		Bodies:   map[string]servicetest.JSON{"PATCH /api/v1/urls/{code}": {"long_url": target + "/changed"}},
		Statuses: map[string]int{
			"PATCH /api/v1/urls/{code}": 403, "DELETE /api/v1/urls/{code}": 403, "GET /api/v1/urls/{code}/stats": 403,
			"GET /api/v1/admin/reports": 403, "DELETE /api/v1/admin/reports/{code}": 403,
			"GET /api/v1/admin/blocks": 403, "PUT /api/v1/admin/blocks/{code}": 403, "DELETE /api/v1/admin/blocks/{code}": 403,
			// The rest are public, or about the token's own user.
			"GET /api/v1/me": 200, "GET /api/v1/urls": 200, "GET /api/v1/urls/{code}/qr": 200, "GET /{code}": 302, "GET /{code}/": 302, "GET /{code}/raw": 404, "GET /operator": 200,
			"POST /api/v1/users": 400, "POST /api/v1/urls": 400, "POST /api/v1/pastes": 400, "POST /api/v1/reports": 400,
		},
	})
	assert.Equal(t, target, location(t, in, code))
}

func TestStatedBounds(t *testing.T) {
	d := servicetest.Embedded(t)
	d.Start()
	user := newUser(t, d)
	code := shorten(t, user, target)
	user.Post(t, "/api/v1/reports", object{"code": code, "reason": strings.Repeat("ত", 1000)}).Want(http.StatusAccepted)
	user.Post(t, "/api/v1/reports", object{"code": code, "reason": strings.Repeat("ত", 20_000)}).Want(http.StatusBadRequest)
	user.Get(t, urls+"?limit=100").Want(http.StatusOK)
	user.Get(t, urls+"?limit=100000000").Want(http.StatusBadRequest)
}
