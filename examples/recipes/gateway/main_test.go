package main

import (
	"database/sql"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
)

const story = `on a plan of 3: 200, 2 left, Retry-After ""
the upstream fails: 502, 2 left, Retry-After ""
another is in flight: 429, 2 left, Retry-After "1"
that one has ended: 200, 1 left, Retry-After ""
downgraded to 2: 429, 0 left, Retry-After "%d"
upgraded to 5: 200, 2 left, Retry-After ""
support resets the quota: 200, 4 left, Retry-After ""
`

func checkRun(t *testing.T, store ratelimit.Store) {
	now := time.Now().In(must(time.LoadLocation("Asia/Dhaka")))
	monthLeft := time.Date(now.Year(), now.Month()+1, 1, 0, 0, 0, 0, now.Location()).Sub(now)
	if monthLeft < time.Minute {
		t.Skip("the month is about to end")
	}
	var out strings.Builder
	run(t.Context(), &out, store)
	match := regexp.MustCompile(`downgraded.*"(\d+)"`).FindStringSubmatch(out.String())
	require.NotNil(t, match, out.String())
	retryAfter := must(strconv.Atoi(match[1]))
	require.InDelta(t, monthLeft.Seconds(), retryAfter, 60)
	require.Equal(t, fmt.Sprintf(story, retryAfter), out.String())
}

func TestWithNoSetup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { checkRun(t, nil) })
}

func TestOnPostgres(t *testing.T) {
	url, _ := servers.Postgres(t)
	db := must(sql.Open("pgx", url))
	defer db.Close()
	checkRun(t, must(must(sqlstore.New(db, sqlstore.Postgres, nil)).Limits(t.Context())))
}

func TestOnRedis(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: servers.StartRedis(t).Addr})
	defer client.Close()
	checkRun(t, must(must(redisstore.New(client, nil)).Limits(nil)))
}
