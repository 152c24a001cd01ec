package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/internal/batch"
	"github.com/gathuni/gathuni/ratelimit"
)

// limitBatchSize bounds how long one script holds Redis, and keeps its keys well within
// what Lua's unpack takes.
const limitBatchSize = 128

// A limitOp is an operation, as limit.lua numbers them.
type limitOp int

const (
	limitTake limitOp = iota
	limitPeek
	limitRefund
)

// A limitCall is one call of a ledger. It shares no memory with its caller.
type limitCall struct {
	script  *limitScript
	slotTag string // equal for calls whose keys share a cluster slot
	op      limitOp
	keys    []string
	cost    int

	reply string
	err   error
}

// A limitSender sends the calls of a ledger, and of all those derived from it by With.
type limitSender struct {
	store      *Store
	batcher    batch.Batcher[*limitCall]
	slotsKnown atomic.Bool  // the client has had a reply, so it knows the cluster's slots
	clockAhead atomic.Int64 // roughly how far Redis's clock is ahead of ours; see limit_calendar.go
}

// send sends a call in a batch with others, and returns once it has its reply.
func (l *limitSender) send(ctx context.Context, c *limitCall) error {
	try := func(ctx context.Context) error {
		if err := l.batcher.Do(ctx, l.nodeOf(ctx, c.keys[0]), c); err != nil {
			return err
		}
		return c.err
	}
	err := try(ctx)
	if isResharding(err) {
		// The call waits by itself, so that a moving slot delays no other.
		ctx, cancel := context.WithTimeout(ctx, l.store.timeout)
		defer cancel()
		err = retryResharding(ctx, func() error { return try(ctx) })
	}
	return err
}

// nodeOf names the node of a key, without I/O. The client still does the routing, so
// a wrong guess costs only time.
func (l *limitSender) nodeOf(ctx context.Context, key string) string {
	if cluster, ok := l.store.client.(*redis.ClusterClient); ok && l.slotsKnown.Load() {
		if node, err := cluster.MasterForKey(ctx, key); err == nil {
			return node.Options().Addr
		}
	}
	return ""
}

// sendBatch gives each call its reply or error. That takes one round trip, unless a node
// has yet to load the script or its clock is not what a calendar rule expected.
func (l *limitSender) sendBatch(ctx context.Context, calls []*limitCall) error {
	groups := l.group(calls)
	_, err := call(ctx, l.store, "apply limit", func(ctx context.Context) (struct{}, error) {
		unrun := l.runScript(ctx, "evalsha", limitSHA, groups)
		for retries := 0; len(unrun) > 0 && retries < 2; retries++ { // one for each cause
			unrun = l.runScript(ctx, "eval", limitSource, unrun)
		}
		return struct{}{}, nil
	})
	return err
}

// group splits calls into those that one run of the script can decide together.
func (l *limitSender) group(calls []*limitCall) [][]*limitCall {
	if len(calls) == 0 {
		return nil
	}
	first := calls[0]
	oneNode := l.store.oneNode()
	allAlike := !slices.ContainsFunc(calls, func(c *limitCall) bool { return c.script != first.script || c.op != first.op })
	if len(calls) == 1 || allAlike && oneNode {
		return [][]*limitCall{calls}
	}
	if allAlike {
		return batch.Group(calls, limitBatchSize, func(c *limitCall) string { return c.slotTag })
	}
	type run struct {
		slotTag string
		op      limitOp
		rules   [ratelimit.MaxRules]ratelimit.Rule
	}
	return batch.Group(calls, limitBatchSize, func(c *limitCall) run {
		r := run{op: c.op}
		if !oneNode {
			r.slotTag = c.slotTag
		}
		copy(r.rules[:], c.script.policy.Rules)
		return r
	})
}

// sentOnce is a command that go-redis does not resend after a lost reply. It
// still follows a cluster's redirects, which come before a script runs.
type sentOnce struct{ *redis.StringCmd }

func (sentOnce) NoRetry() bool { return true }

// runScript runs the script once for each group. It returns the groups that Redis
// refused before it changed anything, and that may succeed if they are sent again.
func (l *limitSender) runScript(ctx context.Context, verb, script string, groups [][]*limitCall) [][]*limitCall {
	pipe := l.store.client.Pipeline()
	cmds := make([]sentOnce, len(groups))
	for i, calls := range groups {
		cmds[i] = l.command(ctx, verb, script, calls)
		_ = pipe.Process(ctx, &cmds[i]) // only queues it
	}
	_, pipeErr := pipe.Exec(ctx)

	var unrun [][]*limitCall
	for i, calls := range groups {
		reply, err := cmds[i].Result()
		if err == nil && !shareOutReply(reply, calls) {
			// A command that was never answered holds no error of its own.
			err = cmp.Or(pipeErr, fmt.Errorf("reply of %d bytes to %d calls", len(reply), len(calls)))
		}
		if err == nil {
			l.slotsKnown.Store(true)
			continue
		}
		for _, c := range calls {
			c.err = fmt.Errorf("redisstore: apply limit: %w", err)
		}
		clock, wrongClock := clockInError(err)
		if wrongClock {
			l.clockAhead.Store(int64(time.Until(clock)))
		}
		if wrongClock || redis.HasErrorPrefix(err, "NOSCRIPT") {
			unrun = append(unrun, calls)
		}
	}
	return unrun
}

// shareOutReply gives each call the reply from where its own part starts, and reports
// whether the reply had the right length.
func shareOutReply(reply string, calls []*limitCall) bool {
	for _, c := range calls {
		c.reply = reply
		c.err = nil
		for range c.keys {
			size := limitReplySize
			if len(reply) >= size && doubleAt(reply, 0) >= limitHasPace {
				size += limitPaceSize
			}
			if len(reply) < size {
				return false
			}
			reply = reply[size:]
		}
	}
	return reply == ""
}

func (l *limitSender) command(ctx context.Context, verb, source string, calls []*limitCall) sentOnce {
	script := calls[0].script
	keys := len(calls) * len(script.rules)
	constants := script.constants
	if script.hasCalendar {
		constants = script.packConstants(time.Now().Add(time.Duration(l.clockAhead.Load())))
	}

	args := append(make([]any, 0, keys+4), verb, source, keys)
	packed := make([]byte, 0, 2+len(constants)+3*8*keys+len(script.formerKeys))
	packed = append(packed, byte(calls[0].op), byte(len(script.rules)))
	packed = append(packed, constants...)
	for _, c := range calls {
		for i, key := range c.keys {
			var price mixedNumber
			if c.op != limitRefund { // the script prices a refund, at the key's own pace
				price = script.rules[i].price(c.cost)
			}
			args = append(args, key)
			packed = appendDoubles(packed, price.whole, price.fraction, uint64(c.cost))
		}
	}
	packed = append(packed, script.formerKeys...)
	cmd := redis.NewStringCmd(ctx, append(args, packed)...)
	cmd.SetFirstKeyPos(3)
	return sentOnce{cmd}
}
