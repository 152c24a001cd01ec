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

func TestAnOldSnapshotRevivesNoLink(t *testing.T) {
	t.Parallel()
	cache := servers.StartRedis(t)
	d := servicetest.Embedded(t, "-operator-token", operatorToken).WithPostgres()
	d.Flags["redis"] = cache.URL
	in := d.Start()
	user := newUser(t, d)
	deleted, blocked, edited := shorten(t, user, target), shorten(t, user, target), shorten(t, user, target)
	_, err := servers.RedisCommand(t.Context(), cache.Addr, "SAVE")
	require.NoError(t, err)
	user.Do(t, http.MethodDelete, urls+"/"+deleted, nil).Want(http.StatusNoContent)
	in.As(operatorToken).Do(t, http.MethodPut, blocks+blocked, nil).Want(http.StatusNoContent)
	user.Do(t, http.MethodPatch, urls+"/"+edited, object{"long_url": target + "/2"}).Want(http.StatusOK)

	// The changes were made five minutes ago, and the instance has had time to see that.
	db := openPostgres(t, d.Flags["postgres"])
	_, err = db.ExecContext(t.Context(), `UPDATE links SET changed_at = changed_at - 300000000`)
	require.NoError(t, err)
	time.Sleep(2500 * time.Millisecond)

	cache.Kill()
	require.NoError(t, cache.Start(t.Context()))
	for _, in := range []*servicetest.Instance{in, d.Start()} {
		in.Get(t, "/"+deleted).Want(http.StatusGone)
		in.Get(t, "/"+blocked).Want(http.StatusGone)
		assert.Equal(t, target+"/2", location(t, in, edited))
	}
}

func TestMemoryKeepsALinkUntilItChanges(t *testing.T) {
	t.Parallel()
	cache := servers.StartRedis(t)
	d := servicetest.Embedded(t).WithPostgres()
	d.Flags["redis"] = cache.URL
	d.Start()
	other := d.Start()
	user := newUser(t, d)
	kept, deleted := shorten(t, user, target), shorten(t, user, target)
	location(t, other, kept)
	location(t, other, deleted)
	user.Do(t, http.MethodDelete, urls+"/"+deleted, nil).Want(http.StatusNoContent)
	time.Sleep(2 * time.Second)
	other.Get(t, "/"+deleted).Want(http.StatusGone)

	// Only memory has the link now. A busy machine may delay a poll, and the link is read again.
	servicetest.Eventually(t, settle, "a link outlasts two seconds in memory", func() bool {
		_, err := servers.RedisCommand(t.Context(), cache.Addr, "FLUSHALL")
		require.NoError(t, err)
		before := other.Metric(t, "shortener_link_loads_total")
		location(t, other, kept)
		if other.Metric(t, "shortener_link_loads_total") == before {
			return true
		}
		time.Sleep(2 * time.Second)
		return false
	})
}

func TestRedisIsFullAndItsUserRestricted(t *testing.T) {
	t.Parallel()
	cache := servers.StartRedis(t, "--user", "app", "on", ">secret", "~*", "&*", "+@all", "-@dangerous")
	d := servicetest.Embedded(t).WithPostgres()
	d.Flags["redis"] = "redis://app:secret@" + cache.Addr
	in, other := d.Start(), d.Start()
	user := newUser(t, d)
	code := shorten(t, user, target)
	location(t, other, code)
	assert.Zero(t, other.Metric(t, "shortener_link_loads_total"), "the link came from Redis")
	assert.Equal(t, "up", in.Get(t, "/readyz").Field("redis"))

	require.NoError(t, servers.FillRedis(t.Context(), cache))
	assert.Equal(t, "down", in.Get(t, "/readyz").Want(http.StatusOK).Field("redis"))
	user.Do(t, http.MethodDelete, urls+"/"+code, nil).Want(http.StatusNoContent)
	becomes(t, d, "/"+code, http.StatusGone)
	assert.Equal(t, target, location(t, other, shorten(t, user, target)))
}
