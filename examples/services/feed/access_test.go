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
	in := servicetest.Embedded(t, "-operator-token", suiteOperator).Start()
	author := newMember(t, in)
	id := author.say(t, "mine")
	servicetest.TryEveryRoute(t, in, servicetest.Access{
		Stranger: newMember(t, in).token,
		Params:   map[string]string{"{id}": id, "{post_id}": id, "{name}": author.name, "{key}": "unsigned", "{file}": "thumbnail.jpg"},
		Statuses: map[string]int{
			"DELETE /v1/posts/{id}": 403, "PUT /v1/media/uploads/{key}": 403,
			"PUT /v1/admin/sponsored/{post_id}": 403, "DELETE /v1/admin/sponsored/{post_id}": 403,
			// The rest are public, or about the token's own user.
			"GET /v1/me": 200, "GET /v1/feed": 200, "GET /v1/posts/{id}": 200,
			"GET /v1/users": 200, "GET /v1/users/{name}": 200, "GET /v1/users/{name}/posts": 200,
			"PUT /v1/users/{name}/follow": 204, "DELETE /v1/users/{name}/follow": 204,
			"PUT /v1/posts/{id}/like": 204, "DELETE /v1/posts/{id}/like": 204,
			"GET /v1/posts": 400, "POST /v1/users": 400, "POST /v1/posts": 400, "POST /v1/media/upload-url": 400, "GET /media/{id}/{file}": 404,
		},
	})
	assert.Contains(t, string(author.Get(t, "/v1/posts/"+id).Want(http.StatusOK).Body), "mine")
}

func TestStatedBounds(t *testing.T) {
	t.Parallel()
	user := newMember(t, servicetest.Embedded(t).Start())
	for size, status := range map[int]int{255: http.StatusCreated, 4000: http.StatusBadRequest} {
		user.With("Idempotency-Key", strings.Repeat("k", size)).Post(t, "/v1/posts", servicetest.JSON{"caption": "once"}).Want(status)
	}
	user.Post(t, "/v1/media/upload-url", servicetest.JSON{"size": 20 << 20}).Want(http.StatusOK)
	assert.Contains(t, []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge},
		user.Post(t, "/v1/media/upload-url", servicetest.JSON{"size": int64(1) << 50}).Status)
	for _, path := range []string{"/v1/feed?limit=100", "/v1/users?limit=100", "/v1/users/" + user.name + "/posts?limit=100"} {
		user.Get(t, path).Want(http.StatusOK)
		user.Get(t, path+"000000").Want(http.StatusBadRequest)
	}
}
