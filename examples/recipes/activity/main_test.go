package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/servers"
)

const story = `Asha's feed, from the old rows: 1
after the new posts: 30 29 28
with one author muted: 3 2 1
unread: 9, more: true, muting: false
unread: 2, more: false, muting: true
score of post 2: 2
trending: [{#lunch 27} {#cricket 2}]
`

func checkRun(t *testing.T, postgres, redis string) {
	var out strings.Builder
	run(t.Context(), &out, postgres, redis)
	require.Equal(t, story, out.String())
}

func TestWithNoSetup(t *testing.T) { checkRun(t, "", "") }

func TestTwiceOnPostgresAndRedis(t *testing.T) {
	postgres, _ := servers.Postgres(t)
	for range 2 {
		checkRun(t, postgres, servers.Redis(t))
	}
}
