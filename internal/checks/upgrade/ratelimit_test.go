package upgrade_test

import (
	"context"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/released"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/ratelimit"
)

func TestReleasedBudgetsOnRedisNode(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		client := redis.NewClient(must(redis.ParseURL(servers.Redis(t)))(t))
		defer client.Close()
		prefix := servers.Prefix()
		defer func() { assert.NoError(t, deleteKeys(t.Context(), client, prefix)) }()
		testBudgets(t, client, prefix, released.Facts[redisFacts](t, data, "redis-budgets"))
	})
}

func TestReleasedBudgetsOnRedisCluster(t *testing.T) {
	t.Parallel()
	released.Each(t, func(t *testing.T, data released.Data) {
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: servers.RedisCluster(t)})
		defer client.Close()
		prefix := servers.Prefix()
		defer func() {
			assert.NoError(t, client.ForEachMaster(t.Context(), func(ctx context.Context, node *redis.Client) error {
				return deleteKeys(ctx, node, prefix)
			}))
		}()
		testBudgets(t, client, prefix, released.Facts[redisFacts](t, data, "redis-budgets"))
	})
}

// The release spent 3 of 7 for each key, under each of three rules.
func testBudgets(t *testing.T, client redis.UniversalClient, prefix string, facts redisFacts) {
	ctx := t.Context()
	for _, key := range facts.Keys {
		require.NoError(t, client.Restore(ctx, prefix+key.Name, key.TTL, string(key.Dump)).Err())
	}
	limits := must(must(redisstore.New(client, &redisstore.Options{Prefix: prefix}))(t).Limits(nil))(t)
	rules := func(first string, count int) []ratelimit.Rule {
		limit := ratelimit.Limit{Count: count, Per: ratelimit.MaxPer}
		return []ratelimit.Rule{
			{Name: first, Limit: limit},
			{Name: "sliding", Limit: limit, Algorithm: ratelimit.SlidingWindow},
			{Name: "fixed", Limit: limit, Algorithm: ratelimit.FixedWindow},
		}
	}

	for _, p := range []ratelimit.Policy{{Name: "api", Rules: rules("api", 7), OneKey: true}, {Name: "group", Rules: rules("bucket", 7)}} {
		first := p.Rules[0].Name
		keys := func(key string) []string {
			if p.OneKey {
				return []string{key, key, key}
			}
			return []string{key, key + "2", key + "3"}
		}
		take := func(ledger ratelimit.Ledger, key string, cost int, allowed bool, remaining int) {
			t.Helper()
			out := make([]ratelimit.Decision, 3)
			require.NoError(t, ledger.Take(ctx, keys(key), cost, out))
			for i, d := range out {
				assert.Equal(t, allowed, d.Allowed, "%s, rule %d", p.Name, i)
				assert.Equal(t, remaining, d.Remaining, "%s, rule %d", p.Name, i)
			}
		}
		ledger := must(limits.Open(p))(t)
		take(ledger, "{a:b}?", 1, true, 3)
		take(ledger, "{a:b}?", 1, true, 2)

		take(must(ledger.With(rules(first, 3)))(t), "lowered", 1, false, 0)
		take(must(ledger.With(rules(first, 4)))(t), "lowered", 1, true, 0)

		require.NoError(t, ledger.Refund(ctx, keys("refunded"), 1))
		take(ledger, "refunded", 1, true, 4)
		require.NoError(t, ledger.Refund(ctx, keys("reset"), ratelimit.MaxCount))
		take(ledger, "reset", 1, true, 6)

		// A key that has been seen once, even by a denial, outlasts an edit of the program.
		take(ledger, "edited", 5, false, 4)
		p.Rules = rules(first, 9)
		take(must(limits.Open(p))(t), "edited", 1, true, 5)

		if p.OneKey { // a plan that had a limiter of its own
			out := make([]ratelimit.Decision, 3)
			require.NoError(t, must(ledger.With(rules(first, 5)[:1]))(t).Take(ctx, keys("other plan"), 1, out))
			assert.Equal(t, []int{1, 3, 3}, []int{out[0].Remaining, out[1].Remaining, out[2].Remaining})
		}
	}
}
