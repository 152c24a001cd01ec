package redisstore

import (
	"cmp"
	"context"
	crand "crypto/rand"
	_ "embed" // for the scripts
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/counter"
)

var (
	//go:embed counter_add.lua
	counterAddLua string
	//go:embed counter_epochs.lua
	counterEpochsLua string

	counterAdd    = redis.NewScript(serverIDLua + counterAddLua)
	counterEpochs = redis.NewScript(counterEpochsLua)
)

// CountersOptions configure [Counters]. Zero fields mean the defaults.
type CountersOptions struct {
	// Shards is the number of shards, up to [counter.MaxShards]. The default is
	// [counter.DefaultShards]. A process reads and flushes only its own shards, so
	// before lowering it, flush once more with the old number.
	Shards int
	// MaxKeys bounds the keys that a shard takes between flushes. A key that goes both
	// up and down counts twice. The default is 1,000,000.
	MaxKeys int
}

// Counters is a [counter.Store] whose shards are spaced evenly over a cluster's
// slots. Make one with [Store.Counters].
//
// A crash or failover of Redis never counts an add twice. It loses only unflushed
// adds that the snapshot or replica did not have.
type Counters struct {
	store   *Store
	shards  []counterShard
	maxKeys int

	mu   sync.Mutex
	idle []*counterWriter
}

// A counterShard holds the KEYS of counter_add.lua and of counter_epochs.lua.
type counterShard struct{ addKeys, epochKeys []string }

// A counterWriter numbers its adds and has one in flight at a time. So Redis can
// recognise a resend from one number for each writer, not one record for each add.
type counterWriter struct {
	id   string
	adds int64
}

var _ counter.Store = (*Counters)(nil)

// Counters returns the shards of the counter with the given name, which is any text
// of 1 to [counter.MaxKeyBytes] bytes. All users of a name must share one sink.
func (s *Store) Counters(name string, opts *CountersOptions) (*Counters, error) {
	o := cmp.Or(opts, &CountersOptions{})
	switch {
	case name == "" || len(name) > counter.MaxKeyBytes:
		return nil, fmt.Errorf("%w: a counter's name must have 1 to %d bytes", ErrInvalid, counter.MaxKeyBytes)
	case o.Shards < 0 || o.Shards > counter.MaxShards:
		return nil, fmt.Errorf("%w: Shards is %d, and must be 1 to %d", ErrInvalid, o.Shards, counter.MaxShards)
	case o.MaxKeys < 0:
		return nil, fmt.Errorf("%w: MaxKeys is negative", ErrInvalid)
	}
	c := &Counters{store: s, maxKeys: cmp.Or(o.MaxKeys, 1_000_000)}
	for _, tag := range spreadTags("counter", name, cmp.Or(o.Shards, counter.DefaultShards)) {
		key := func(role string) string { return s.key("counter", tag, role) }
		c.shards = append(c.shards, counterShard{
			addKeys:   []string{key("open"), key("state"), key("marks"), key("oldmarks"), key("server")},
			epochKeys: []string{key("open"), key("sealed")},
		})
	}
	return c, nil
}

// Add implements [counter.Store], on a shard chosen at random.
func (c *Counters) Add(ctx context.Context, key string, delta int64) error {
	if err := counter.ValidateAdd(key, delta); err != nil {
		return err
	}
	// The client resends only until the timeout, so a writer's mark must outlast that.
	keepMarks := 2 * max(c.store.timeout, 10*time.Minute)
	added, err := call(ctx, c.store, "add to a counter", func(ctx context.Context) (bool, error) {
		w := c.takeWriter()
		defer c.returnWriter(w)
		w.adds++
		shard := rand.IntN(len(c.shards))
		maxCount := counter.MaxShardCount - max(delta, -delta) // the most that still leaves room
		return c.store.runScript(ctx, counterAdd, c.shards[shard].addKeys,
			key, delta, w.id, w.adds, maxCount, c.maxKeys, keepMarks.Microseconds(), shard).Bool()
	})
	if err == nil && !added {
		return fmt.Errorf("redisstore: no room in a shard for %.40q: %w", key, counter.ErrFull)
	}
	return err
}

func (c *Counters) takeWriter() *counterWriter {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return &counterWriter{id: crand.Text()}
	}
	w := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return w
}

func (c *Counters) returnWriter(w *counterWriter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, w)
}
