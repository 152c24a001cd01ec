package main_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestLinksThatAFailoverLostHideNoNewOnes(t *testing.T) {
	t.Parallel()
	ctx, primary := t.Context(), servers.StartPostgres(t)
	d := servicetest.Embedded(t).WithRedis()
	d.Flags["postgres"] = primary.URL
	running := d.Start()
	user := newUser(t, d)
	retarget := func(code, longURL string) {
		user.Do(t, http.MethodPatch, urls+"/"+code, object{"long_url": longURL}).Want(http.StatusOK)
	}
	edited := shorten(t, user, target)

	replica := servers.StartReplica(t, primary)
	require.NoError(t, replica.CatchUp(ctx, primary))
	replica.Kill()
	lost := shorten(t, d.Start().As(newToken(t, running.Client)), target+"/lost")
	user.Post(t, urls, object{"long_url": target + "/lost", "custom_alias": "poster"}).Want(http.StatusCreated)
	retarget("poster", target+"/lost-again")
	retarget(edited, target+"/lost")
	bystander := d.Start()
	location(t, bystander, "poster")
	require.NoError(t, servers.FailOver(ctx, primary, replica))

	fresh := d.Start()
	code := shorten(t, fresh.As(newToken(t, fresh.Client)), target+"/new")
	assert.NotEqual(t, lost, code)
	servicetest.Eventually(t, settle, "the alias is made again", func() bool {
		return user.Post(t, urls, object{"long_url": target + "/new", "custom_alias": "poster"}).Status == http.StatusCreated
	})
	servicetest.Eventually(t, settle, "the link is changed again", func() bool {
		return user.Do(t, http.MethodPatch, urls+"/"+edited, object{"long_url": target + "/new"}).Status == http.StatusOK
	})
	for _, code := range []string{code, "poster", edited} {
		assert.Equal(t, target+"/new", location(t, fresh, code), code)
		assert.Equal(t, target+"/new", location(t, running, code), code)
	}
	servicetest.Eventually(t, settle, "no memory holds the lost alias", func() bool { return location(t, bystander, "poster") == target+"/new" })
}

func TestAStandbyIsNotTakenForThePrimary(t *testing.T) {
	t.Parallel()
	ctx, primary := t.Context(), servers.StartPostgres(t)
	standby, d := servers.StartReplica(t, primary), servicetest.Embedded(t).WithRedis()
	d.Flags["postgres"] = strings.Replace(primary.URL, primary.Addr, primary.Addr+","+standby.Addr, 1)
	in := d.Start()
	user := newUser(t, d)
	require.NoError(t, standby.CatchUp(ctx, primary))
	primary.Kill()

	// The standby has no such link, but cannot know that the primary has none.
	for range 20 { // enough to use up the dead connections
		in.Get(t, "/poster").Want(http.StatusServiceUnavailable)
		user.Post(t, urls, object{"long_url": target}).Want(http.StatusServiceUnavailable)
	}
	require.NoError(t, primary.Start(ctx))
	servicetest.Eventually(t, settle, "writes reach the primary again", func() bool {
		return user.Post(t, urls, object{"long_url": target}).Status == http.StatusCreated
	})
}
