package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/gathuni/gathuni/internal/batch"
	"github.com/gathuni/gathuni/internal/localcache"
	"github.com/gathuni/gathuni/timeline"
)

// MaxCopies limits [TimelinesOptions.Copies].
const MaxCopies = 64

const (
	// timelineBuckets is the number of hash tags that users are spread over. With a tag
	// for each user, a script on a cluster could serve only one list.
	timelineBuckets = slotRanges
	// listsPerScript keeps one script from holding up a server for over a millisecond or so.
	listsPerScript = 128
)

// TimelinesOptions configure [Timelines]. Zero fields mean the defaults.
type TimelinesOptions struct {
	// Copies is how many places on a cluster share the reads of a celebrity's
	// list. The default is 4.
	Copies int
}

// Timelines is a [timeline.Cache] that packs each list into one Redis string, at
// about 9 bytes an id. Make one with [Store.Timelines].
//
// A list is trusted only by the server that built it. After a restart or failover,
// which can lose pushes, lists read as absent and the feed rebuilds them.
type Timelines struct {
	store *Store
	// These hold the start of the keys in each bucket, and in each slot of copies.
	bucketPrefixes, copyPrefixes []string
	// serverKeys has a key of server_id.lua for each partition. A single node is one
	// partition, and on a cluster each bucket is one.
	serverKeys []string
	heads      *localcache.Cache[int64, packedWindow] // by author

	read, begin, finish *sharedScript
}

var _ timeline.Cache = (*Timelines)(nil)

// Timelines returns the store's timeline cache. One prefix serves one feed.
func (s *Store) Timelines(opts *TimelinesOptions) (*Timelines, error) {
	o := cmp.Or(opts, &TimelinesOptions{})
	if o.Copies < 0 || o.Copies > MaxCopies {
		return nil, fmt.Errorf("%w: Copies is %d, and must be 1 to %d", ErrInvalid, o.Copies, MaxCopies)
	}
	t := &Timelines{store: s, heads: localcache.New[int64, packedWindow](headTTL, maxLocalHeads, nil)}
	t.read = newSharedScript(s, "read timelines", timelineRead)
	t.begin = newSharedScript(s, "begin a timeline", timelineBegin)
	t.finish = newSharedScript(s, "finish a timeline", timelineFinish)
	tags := spreadTags("timeline", "", timelineBuckets)
	for _, tag := range tags {
		t.bucketPrefixes = append(t.bucketPrefixes, s.key("timeline", tag))
	}
	if s.oneNode() {
		t.serverKeys = []string{s.key("timeline", tags[0], "server")}
		return t, nil
	}
	for _, tag := range tags {
		t.serverKeys = append(t.serverKeys, s.key("timeline", tag, "server"))
	}
	for _, tag := range tags[:cmp.Or(o.Copies, 4)] {
		t.copyPrefixes = append(t.copyPrefixes, s.key("timeline", tag, "copy", ""))
	}
	return t, nil
}

// userBucket is Fibonacci hashing: the high bits of the product depend on every bit of
// the id. A remainder would not do, since Snowflake ids share their low bits.
func userBucket(user int64) int {
	const goldenRatio = 0x9e3779b97f4a7c15 // 2^64 divided by 1.618…
	const hashesPerBucket = 1 << 64 / timelineBuckets
	return int(uint64(user) * goldenRatio / hashesPerBucket)
}

// name returns the Redis key of a list.
func (t *Timelines) name(key timeline.Key) string {
	var kind string
	switch key.Kind {
	case timeline.HomeList:
		kind = ":home:"
	case timeline.AuthorList:
		kind = ":author:"
	case timeline.StateList:
		kind = ":state:"
	}
	return t.bucketPrefixes[userBucket(key.User)] + kind + strconv.FormatInt(key.User, 10)
}

func (t *Timelines) partition(key timeline.Key) int { return userBucket(key.User) % len(t.serverKeys) }

func (t *Timelines) serverKey(key timeline.Key) string { return t.serverKeys[t.partition(key)] }

// groupLists splits lists into groups that one script call can serve.
func groupLists[L any](lists []L, partition func(L) int) [][]L {
	return batch.Group(lists, listsPerScript, partition)
}

// Servers implements [timeline.Cache]. It fails if any node is down or out of memory.
func (t *Timelines) Servers(ctx context.Context) ([]string, error) {
	calls := make([]scriptCall, len(t.serverKeys))
	for i, key := range t.serverKeys {
		calls[i].keys = []string{key}
	}
	cmds, err := t.store.evalAll(ctx, "identify the timelines' servers", timelineServer, calls)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(cmds))
	for i, cmd := range cmds {
		ids[i], _ = cmd.Val().(string)
	}
	return ids, nil
}

// Push implements [timeline.Cache], in one round trip to each node.
func (t *Timelines) Push(ctx context.Context, keys []timeline.Key, id int64) error {
	if id <= 0 { // no list takes such an id
		return ctx.Err()
	}
	defer t.invalidateHeads(ctx, keys...)
	args := []any{packWord(id)}
	var calls []scriptCall
	for _, group := range groupLists(keys, t.partition) {
		names := make([]string, len(group))
		for i, key := range group {
			names[i] = t.name(key)
		}
		calls = append(calls, scriptCall{names, args})
	}
	_, err := t.store.evalAll(ctx, "push to timelines", timelinePush, calls)
	return err
}

// Begin implements [timeline.Cache].
func (t *Timelines) Begin(ctx context.Context, key timeline.Key, b timeline.Build) (bool, error) {
	if err := b.Validate(nil); err != nil {
		return false, err
	}
	defer t.invalidateHeads(ctx, key)
	keepSince := ""
	if !b.KeepSince.IsZero() {
		keepSince = strconv.FormatInt(b.KeepSince.UnixMilli(), 10)
	}
	cmds, err := t.begin.run(ctx, scriptCall{[]string{t.serverKey(key), t.name(key)}, []any{
		packWord(int64(b.Token)), packWord(b.Version ^ signBit), packWord(b.Started.UnixMilli()), b.Cap, listExpiry(b.Timeout),
		keepSince,
	}})
	if err != nil {
		return false, err
	}
	return cmds[0].Bool()
}

// Finish implements [timeline.Cache].
func (t *Timelines) Finish(ctx context.Context, key timeline.Key, b timeline.Build, ids []int64, floor int64) error {
	if err := b.Validate(ids); err != nil {
		return err
	}
	_, err := t.finish.run(ctx, scriptCall{[]string{t.name(key)}, []any{
		packWord(int64(b.Token)), packIDs(ids), packWord(max(floor, 0)), listExpiry(b.Idle),
	}})
	return err
}

// Drop implements [timeline.Cache].
func (t *Timelines) Drop(ctx context.Context, key timeline.Key) error {
	defer t.invalidateHeads(ctx, key)
	_, err := call(ctx, t.store, "drop a timeline", func(ctx context.Context) (struct{}, error) {
		return struct{}{}, retryResharding(ctx, func() error { return t.store.client.Del(ctx, t.name(key)).Err() })
	})
	return err
}
