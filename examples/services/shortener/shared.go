package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/internal/batch"
)

const (
	// sharedTTL is how long Redis keeps a link.
	sharedTTL = 10 * time.Minute
	// redisTimeout is how long a visit waits before Redis counts as down.
	redisTimeout = 250 * time.Millisecond
	// Links that were read from a database go to Redis together, at each fillInterval.
	// No more than maxFills wait.
	fillInterval = 100 * time.Millisecond
	maxFills     = 4096
)

// putNewer is safe to run twice. A version is small enough for a Lua number.
const putNewer = `
local old = redis.call('GET', KEYS[1])
if not old or cjson.decode(old).version < tonumber(ARGV[2]) then
	redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[3])
end
return 0`

// A sharedCache keeps links in Redis. A nil one keeps nothing.
//
// After one failure, requests leave Redis alone until it takes writes again.
type sharedCache struct {
	client redis.UniversalClient
	prefix string
	reads  batch.Batcher[*lookup]
	fills  chan link
	down   atomic.Bool
}

func newSharedCache(a *app.App) *sharedCache {
	if a.Redis == nil {
		return nil
	}
	c := &sharedCache{client: a.RedisClient, prefix: a.Namespace + ":link:v1:", fills: make(chan link, maxFills)}
	c.reads = batch.Batcher[*lookup]{Send: c.getAll, MaxSize: maxLoadCodes, MaxInFlight: 1, Timeout: redisTimeout}
	a.Every("fill Redis", fillInterval, c.sendFills)
	a.Every("wait for Redis to come back", pollInterval, func(ctx context.Context) error {
		if c.down.Load() && a.Redis.Ping(ctx) == nil {
			c.down.Store(false)
			slog.InfoContext(ctx, "Redis is back")
		}
		return nil
	})
	return c
}

func (c *sharedCache) isUp() bool { return c != nil && !c.down.Load() }

// key names an alias in any spelling, or one generated code. The braces put both in
// one slot of a cluster, so that one command reads them.
func (c *sharedCache) key(code string, alias bool) string {
	if alias {
		return c.prefix + "{" + fold(code) + "}"
	}
	return c.prefix + "{" + fold(code) + "}" + code
}

// get shares a round trip with the other visits that are waiting for Redis.
func (c *sharedCache) get(ctx context.Context, code string) (link, bool) {
	wanted := &lookup{code: code}
	if !c.isUp() || c.reads.Do(ctx, "", wanted) != nil {
		return link{}, false
	}
	return wanted.link, wanted.found
}

func (c *sharedCache) getAll(ctx context.Context, lookups []*lookup) error {
	pipe := c.client.Pipeline()
	replies := make([]*redis.SliceCmd, len(lookups))
	for i, wanted := range lookups {
		replies[i] = pipe.MGet(ctx, c.key(wanted.code, true), c.key(wanted.code, false))
	}
	_, err := pipe.Exec(ctx)
	c.note(err)
	for i, wanted := range lookups {
		for _, value := range replies[i].Val() {
			if text, ok := value.(string); ok && !wanted.found {
				wanted.found = json.Unmarshal([]byte(text), &wanted.link) == nil
			}
		}
	}
	return nil
}

// fill offers Redis links that were read from a database, without waiting for it.
func (c *sharedCache) fill(links []link) {
	if !c.isUp() {
		return
	}
	for _, l := range links {
		select {
		case c.fills <- l:
		default:
		}
	}
}

// sendFills replaces nothing, since a change may have come after the read.
func (c *sharedCache) sendFills(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	pipe := c.client.Pipeline()
	for range len(c.fills) {
		l := <-c.fills
		pipe.SetNX(ctx, c.key(l.Code, l.Alias), l.encode(), sharedTTL)
	}
	_, err := pipe.Exec(ctx)
	c.note(err)
	return nil
}

// put stores a link that was just written.
func (c *sharedCache) put(ctx context.Context, l link) {
	if !c.isUp() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	c.note(c.client.Eval(ctx, putNewer, []string{c.key(l.Code, l.Alias)}, l.encode(), l.Version, sharedTTL.Milliseconds()).Err())
}

func (l *link) encode() []byte {
	value, _ := json.Marshal(l) // a link has only strings, numbers and booleans
	return value
}

// note takes Redis out of use after an error.
func (c *sharedCache) note(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && !c.down.Swap(true) {
		slog.Warn("Redis is failing; reading links from the database", "error", err)
	}
}
