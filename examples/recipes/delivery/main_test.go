package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// The bike is 111 m from the open kitchen, and the car 1.1 km.
const story = `the nearest open kitchen is 701 m away
an order for a car: ETA 3m5s from 1.1 km away, the only suitable free driver within 2.0 km
too late for the customer to cancel: true
an operator ends it as CANCELLED: the courier vanished
an order for a bike: ETA 19s from 111 m away, the only suitable free driver within 2.0 km
quoted 6000, billed 7500
`

func checkRun(t *testing.T, postgres, redis string) {
	var out strings.Builder
	run(t.Context(), &out, postgres, redis)
	require.Equal(t, story, out.String())
}

func TestWithNoSetup(t *testing.T) { checkRun(t, "", "") }

func TestTwiceOnPostgresAndRedis(t *testing.T) {
	postgres, _ := servers.Postgres(t)
	checkRun(t, postgres, servers.Redis(t))
	checkRun(t, postgres, servers.Redis(t))
}
