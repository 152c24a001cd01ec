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
)

const (
	// sharedTTL is how long Redis keeps a link.
	sharedTTL = 10 * time.Minute
	// redisTimeout is how long a visit waits before Redis counts as down.
	redisTimeout = 250 * time.Millisecond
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
	client  redis.UniversalClient
	ping    func(context.Context) error
	prefix  string
	changes recentChanges
	down    atomic.Bool
}

func newSharedCache(ctx context.Context, a *app.App, s *store) (*sharedCache, error) {
	if a.Redis == nil {
		return nil, nil
	}
	c := &sharedCache{
		client: a.RedisClient, ping: a.Redis.Ping, prefix: a.Namespace + ":link:v1:",
		changes: recentChanges{store: s, latest: map[string]change{}},
	}
	a.Every("follow changes to links", pollInterval, c.poll)
	a.Every("forget old changes to links", reloadInterval, c.changes.prune)
	return c, c.changes.poll(ctx)
}

// key names an alias in any spelling, or one generated code. The braces put both in
// one slot of a cluster, so that one command reads them.
func (c *sharedCache) key(code string, alias bool) string {
	if alias {
		return c.prefix + "{" + fold(code) + "}"
	}
	return c.prefix + "{" + fold(code) + "}" + code
}

func (c *sharedCache) get(ctx context.Context, code string) (l link, ok bool) {
	if c == nil || c.down.Load() {
		return l, false
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	values, err := c.client.MGet(ctx, c.key(code, true), c.key(code, false)).Result()
	c.note(err)
	for _, value := range values {
		if text, found := value.(string); found {
			err := json.Unmarshal([]byte(text), &l)
			return l, err == nil && !c.changes.isOutdated(l)
		}
	}
	return l, false
}

func (c *sharedCache) put(ctx context.Context, l link) {
	if c == nil || c.down.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	value, _ := json.Marshal(l) // a link has only strings, numbers and booleans
	c.note(c.client.Eval(ctx, putNewer, []string{c.key(l.Code, l.Alias)}, value, l.Version, sharedTTL.Milliseconds()).Err())
}

// changed is put for a new version of a link.
func (c *sharedCache) changed(ctx context.Context, l link) {
	if c != nil {
		c.changes.add(l)
		c.put(ctx, l)
	}
}

// note takes Redis out of use after an error.
func (c *sharedCache) note(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && !c.down.Swap(true) {
		slog.Warn("Redis is failing; reading links from the database", "error", err)
	}
}

// poll follows the changes, and brings Redis back into use once it is well. A database
// that is down does not keep Redis out of use, since Redis is then all that there is.
func (c *sharedCache) poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	recovered := c.down.Load() && c.ping(ctx) == nil
	err := c.changes.poll(ctx)
	if recovered {
		c.down.Store(false)
		slog.Info("Redis is back")
	}
	return err
}
