package redisstore

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/internal/batch"
)

// limitBatchSize bounds how long one script holds Redis, and keeps its keys well within
// what Lua's unpack takes.
const limitBatchSize = 128

// A limitTake is one call of Take. It shares no memory with its caller.
type limitTake struct {
	slotTag string // equal for takes that one run of the script can decide together
	keys    []string
	cost    int

	reply string
	err   error
}

// send sends a take in a batch with others, and returns once it has its reply.
func (l *limitLedger) send(ctx context.Context, t *limitTake) error {
	try := func(ctx context.Context) error {
		if err := l.batcher.Do(ctx, l.nodeOf(ctx, t.keys[0]), t); err != nil {
			return err
		}
		return t.err
	}
	err := try(ctx)
	if isResharding(err) {
		// The take waits by itself, so that a moving slot delays no other.
		ctx, cancel := context.WithTimeout(ctx, l.store.timeout)
		defer cancel()
		err = retryResharding(ctx, func() error { return try(ctx) })
	}
	return err
}

// nodeOf names the node of a key, without I/O. The client still does the routing, so
// a wrong guess costs only time.
func (l *limitLedger) nodeOf(ctx context.Context, key string) string {
	if cluster, ok := l.store.client.(*redis.ClusterClient); ok && l.slotsKnown.Load() {
		if node, err := cluster.MasterForKey(ctx, key); err == nil {
			return node.Options().Addr
		}
	}
	return ""
}

// sendBatch gives each take its reply or error, in one round trip unless a node has
// yet to load the script.
func (l *limitLedger) sendBatch(ctx context.Context, takes []*limitTake) error {
	groups := [][]*limitTake{takes}
	if !l.store.oneNode() {
		groups = batch.Group(takes, limitBatchSize, func(t *limitTake) string { return t.slotTag })
	}
	_, err := call(ctx, l.store, "take from limit", func(ctx context.Context) (struct{}, error) {
		if unloaded := l.runScript(ctx, "evalsha", limitSHA, groups); len(unloaded) > 0 {
			l.runScript(ctx, "eval", limitSource, unloaded)
		}
		return struct{}{}, nil
	})
	return err
}

// sentOnce is a command that go-redis does not resend after a lost reply. It
// still follows a cluster's redirects, which come before a script runs.
type sentOnce struct{ *redis.StringCmd }

func (sentOnce) NoRetry() bool { return true }

// runScript runs the script once for each group, and returns those that got NOSCRIPT.
func (l *limitLedger) runScript(ctx context.Context, verb, script string, groups [][]*limitTake) [][]*limitTake {
	pipe := l.store.client.Pipeline()
	cmds := make([]sentOnce, len(groups))
	for i, takes := range groups {
		cmds[i] = l.command(ctx, verb, script, takes)
		_ = pipe.Process(ctx, &cmds[i]) // only queues it
	}
	_, pipeErr := pipe.Exec(ctx)

	var unloaded [][]*limitTake
	replySize := len(l.rules) * limitReplySize
	for i, takes := range groups {
		reply, err := cmds[i].Result()
		if redis.HasErrorPrefix(err, "NOSCRIPT") {
			unloaded = append(unloaded, takes)
			continue
		}
		if err == nil && len(reply) != len(takes)*replySize {
			// A command that was never answered holds no error of its own.
			err = cmp.Or(pipeErr, fmt.Errorf("reply of %d bytes to %d takes", len(reply), len(takes)))
		}
		if err != nil {
			for _, t := range takes {
				t.err = fmt.Errorf("redisstore: take from limit: %w", err)
			}
			continue
		}
		l.slotsKnown.Store(true)
		for j, t := range takes {
			t.reply = reply[j*replySize:]
			t.err = nil
		}
	}
	return unloaded
}

func (l *limitLedger) command(ctx context.Context, verb, script string, takes []*limitTake) sentOnce {
	keys := len(takes) * len(l.rules)
	args := append(make([]any, 0, keys+5), verb, script, keys)
	prices := make([]byte, 0, 16*keys)
	for _, t := range takes {
		for i, key := range t.keys {
			price := l.rules[i].price(t.cost)
			args = append(args, key)
			prices = appendDoubles(prices, price.whole, price.fraction)
		}
	}
	cmd := redis.NewStringCmd(ctx, append(args, l.constants, prices)...)
	cmd.SetFirstKeyPos(3)
	return sentOnce{cmd}
}
