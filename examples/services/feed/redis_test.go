package main_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

func TestRedisIsFull(t *testing.T) {
	t.Parallel()
	cache := servers.StartRedis(t)
	d := servicetest.Embedded(t).WithPostgres()
	d.Flags["redis"] = cache.URL
	in := d.Start()
	author, reader := newMember(t, in), newMember(t, in)
	reader.put(t, followPath(author))
	first := author.say(t, "there is room")
	reader.sees(t, first)

	require.NoError(t, servers.FillRedis(t.Context(), cache))
	second := author.say(t, "there is none")
	reader.sees(t, second, first)
	assert.Equal(t, "down", in.Get(t, "/readyz").Want(http.StatusOK).Field("redis"))
	assert.Positive(t, in.Metric(t, "feed_cache_errors_total"))
	servicetest.Eventually(t, maxLag, "the lag grows", func() bool { return in.Metric(t, "feed_fanout_lag_seconds") > 0.5 })

	require.NoError(t, servers.FreeRedis(t.Context(), cache))
	reader.sees(t, author.say(t, "there is room again"), second, first)
}
