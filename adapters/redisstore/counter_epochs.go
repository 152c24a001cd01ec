package redisstore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/gathuni/gathuni/counter"
)

// onShards runs counter_epochs.lua on every shard, in one round trip to each node.
func (c *Counters) onShards(ctx context.Context, op string, args ...any) ([]*redis.Cmd, error) {
	calls := make([]scriptCall, len(c.shards))
	for i, shard := range c.shards {
		calls[i] = scriptCall{keys: shard.epochKeys, args: args}
	}
	return c.store.evalAll(ctx, op, counterEpochs, calls)
}

// Read implements [counter.Store].
func (c *Counters) Read(ctx context.Context, keys []string) ([]counter.Tally, error) {
	if err := counter.ValidateKeys(keys...); err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, ctx.Err()
	}
	args := []any{"read"}
	for _, key := range keys {
		args = append(args, key)
	}
	cmds, err := c.onShards(ctx, "read counters", args...)
	if err != nil {
		return nil, err
	}
	var tallies []counter.Tally
	for _, cmd := range cmds {
		hashes, _ := cmd.Val().([]any)
		for _, hash := range hashes {
			found, err := parseHash(fieldsRead(hash, keys))
			if err != nil {
				return nil, err
			}
			tallies = append(tallies, found...)
		}
	}
	return tallies, nil
}

// fieldsRead turns a reply of the script's readHash back into the fields of a hash.
func fieldsRead(reply any, keys []string) map[string]string {
	parts, _ := reply.([]any)
	if len(parts) == 0 {
		return nil
	}
	epochs, _ := parts[0].(string)
	fields := map[string]string{"": epochs}
	for position, part := range parts[1:] {
		line := position / 2 // each epoch has two lists, and the second is of subtractions
		prefix := ""
		if position%2 == 1 {
			prefix = minus
		}
		values, _ := part.([]any)
		for i, value := range values {
			if count, found := value.(string); found {
				fields[epochField(line, prefix+keys[i])] = count
			}
		}
	}
	return fields
}

// Seal implements [counter.Store].
func (c *Counters) Seal(ctx context.Context) error {
	_, err := c.onShards(ctx, "seal counters", "seal")
	return err
}

// Sealed implements [counter.Store]. It reads each shard separately, so that a dead
// node hides no other.
func (c *Counters) Sealed(ctx context.Context) ([]counter.Tally, error) {
	tallies := make([][]counter.Tally, len(c.shards))
	errs := make([]error, len(c.shards))
	var wg sync.WaitGroup
	for i, shard := range c.shards {
		wg.Go(func() { tallies[i], errs[i] = c.scanSealed(ctx, shard) })
	}
	wg.Wait()
	return slices.Concat(tallies...), cmp.Or(errs...)
}

// scanSealed reads a shard's sealed hash in pages, so that a large one does not hold
// up the server. It starts again if another flusher drops an epoch meanwhile.
func (c *Counters) scanSealed(ctx context.Context, shard counterShard) ([]counter.Tally, error) {
	const start = "0" // also the cursor that ends a scan
	fields := map[string]string{}
	cursor := start
	for {
		cmd := c.store.eval(ctx, "read sealed counters", counterEpochs, shard.epochKeys, "scan", cursor)
		reply, err := cmd.StringSlice()
		if err != nil || len(reply) < 3 {
			return nil, err
		}
		pairs, trailer := reply[:len(reply)-3], reply[len(reply)-3:]
		epochs, size, next := trailer[0], trailer[1], trailer[2]
		if cursor != start && epochs != fields[""] {
			clear(fields)
			cursor = start
			continue
		}
		fields[""] = epochs
		for pair := range slices.Chunk(pairs, 2) {
			fields[pair[0]] = pair[1]
		}
		cursor = next
		if cursor != start {
			continue
		}
		if size != strconv.Itoa(len(fields)) { // a cursor means nothing to another server
			return nil, errors.New("redisstore: read sealed counters: the server changed during the read")
		}
		return parseHash(fields)
	}
}

// Drop implements [counter.Store].
func (c *Counters) Drop(ctx context.Context, epoch counter.Epoch) error {
	number, _, _ := strings.Cut(epoch.Source, ".")
	shard, err := strconv.Atoi(number)
	if err != nil || shard < 0 || shard >= len(c.shards) { // not an epoch of this store
		return ctx.Err()
	}
	keys := c.shards[shard].epochKeys
	return c.store.eval(ctx, "drop sealed counters", counterEpochs, keys, "drop", epochName(epoch)).Err()
}
