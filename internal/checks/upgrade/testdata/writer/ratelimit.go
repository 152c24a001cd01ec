package main

import (
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/ratelimit"
)

// writeRedisBudgets spends 3 units of several keys, under each shape of policy. The keys
// are the same on a cluster.
func writeRedisBudgets() {
	client := redis.NewClient(must(redis.ParseURL(os.Getenv("GATHUNI_REDIS"))))
	limits := must(must(redisstore.New(client, &redisstore.Options{Prefix: scratchName})).Limits(nil))
	century := func(count int) ratelimit.Limit { return ratelimit.Limit{Count: count, Per: ratelimit.MaxPer} }
	rules := []ratelimit.Rule{
		{Name: "bucket", Limit: century(7)},
		{Name: "sliding", Limit: century(7), Algorithm: ratelimit.SlidingWindow},
		{Name: "fixed", Limit: century(7), Algorithm: ratelimit.FixedWindow},
	}
	options := &ratelimit.Options{Name: "api", Store: limits, Also: rules[1:], Timeout: time.Minute}
	limiter := must(ratelimit.New(century(7), options))
	group := must(ratelimit.NewGroup(rules, &ratelimit.GroupOptions{Name: "group", Store: limits, Timeout: time.Minute}))
	for _, key := range []string{"lowered", "refunded", "reset", "edited", "{a:b}?"} {
		must(limiter.AllowN(ctx, key, 3))
		must(group.AllowN(ctx, 3, key, key+"2", key+"3"))
	}
	must(must(ratelimit.New(century(5), options)).AllowN(ctx, "other plan", 3))
	saveJSON("redis-budgets.json", redisFacts{Keys: takeKeys(client)})
}
