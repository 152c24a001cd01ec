package main_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// impatient makes a client give up when its context ends.
type impatient struct {
	testing.TB
	ctx context.Context
}

func (i impatient) Context() context.Context { return i.ctx }

func TestAResentPostWaitsForTheStandby(t *testing.T) {
	t.Parallel()
	primary, d := servers.StartPostgres(t), servicetest.Embedded(t)
	d.Flags["postgres"] = primary.URL
	author := newMember(t, d.Start()).With("Idempotency-Key", "once")
	standby := servers.StartReplica(t, primary)
	require.NoError(t, primary.RequireStandby(t.Context()))
	standby.Kill()

	post, db := servicetest.JSON{"caption": "hello"}, d.DB(t)
	sendInVain := func() {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		response, err := author.Try(impatient{t, ctx}, http.MethodPost, "/v1/posts", post)
		require.ErrorIs(t, err, context.DeadlineExceeded, response)
	}
	for onPrimary := false; !onPrimary; {
		sendInVain()
		require.NoError(t, db.QueryRow(`SELECT count(*) > 0 FROM feed.posts`).Scan(&onPrimary))
	}
	sendInVain()

	require.NoError(t, standby.Start(t.Context()))
	id := author.Post(t, "/v1/posts", post).Want(http.StatusCreated).Field("post_id")
	require.NoError(t, servers.FailOver(t.Context(), primary, standby))
	d.At(0).Kill()
	d.At(0).Restart(t)
	author.Get(t, "/v1/posts/"+id).Want(http.StatusOK)
}
