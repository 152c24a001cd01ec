package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/gathuni/gathuni/timeline"
)

// MaxCopies limits [TimelinesOptions.Copies].
const MaxCopies = 64

// listsPerScript keeps one script from holding up a server for over a millisecond or so.
const listsPerScript = 128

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
	// Users fall into buckets, each a hash tag, so that on a cluster too one script
	// serves several lists. These hold the start of each bucket's and copy's keys.
	buckets, copies []string
	// serverKeys has a key of server_id.lua for each partition: one for a single
	// node, and one for each bucket on a cluster.
	serverKeys []string
	memo       headMemo
}

var _ timeline.Cache = (*Timelines)(nil)

// Timelines returns the store's timeline cache. One prefix serves one feed.
func (s *Store) Timelines(opts *TimelinesOptions) (*Timelines, error) {
	copies := cmp.Or(cmp.Or(opts, &TimelinesOptions{}).Copies, 4)
	if copies < 0 || copies > MaxCopies {
		return nil, fmt.Errorf("%w: Copies is %d, and must be 1 to %d", ErrInvalid, copies, MaxCopies)
	}
	t := &Timelines{store: s}
	for i, tag := range spreadTags("timeline", "", spreadArcs) {
		t.buckets = append(t.buckets, s.key("timeline", tag))
		if i == 0 || !s.oneNode() {
			t.serverKeys = append(t.serverKeys, s.key("timeline", tag, "server"))
		}
		if i < copies && !s.oneNode() {
			t.copies = append(t.copies, s.key("timeline", tag, "copy", ""))
		}
	}
	return t, nil
}

// userBucket mixes by a multiplication, as Snowflake ids share their low bits.
func userBucket(user int64) int {
	return int(uint64(user) * 0x9e3779b97f4a7c15 / (1 << 64 / spreadArcs))
}

func (t *Timelines) name(key timeline.Key) string {
	kind := ":home:"
	if key.Kind == timeline.AuthorList {
		kind = ":author:"
	}
	return t.buckets[userBucket(key.User)] + kind + strconv.FormatInt(key.User, 10)
}

// partition returns the index of a list's server key. One script can reach all the
// lists of a partition.
func (t *Timelines) partition(key timeline.Key) int {
	return userBucket(key.User) % len(t.serverKeys)
}

// groups splits indexes into keys so that one script call can serve each group.
func (t *Timelines) groups(keys []timeline.Key, indexes []int) [][]int {
	var groups [][]int
	filling := map[int]int{} // for each partition, its last group
	for _, i := range indexes {
		partition := t.partition(keys[i])
		g, found := filling[partition]
		if !found || len(groups[g]) == listsPerScript {
			g = len(groups)
			filling[partition] = g
			groups = append(groups, nil)
		}
		groups[g] = append(groups[g], i)
	}
	return groups
}

// appendNames appends the Redis keys of the lists in a group.
func (t *Timelines) appendNames(names []string, keys []timeline.Key, group []int) []string {
	names = slices.Grow(names, len(group))
	for _, i := range group {
		names = append(names, t.name(keys[i]))
	}
	return names
}

// A listReads gathers calls of timeline_read.lua, and the group that each one reads.
type listReads struct {
	calls  []scriptCall
	groups [][]int
}

func (t *Timelines) addReads(reads *listReads, keys []timeline.Key, indexes []int, span timeline.Span) {
	if len(indexes) == 0 {
		return
	}
	var before []byte
	if span.Before != 0 {
		before = packWord(span.Before)
	}
	args := []any{before, span.N, listExpiry(span.Idle)}
	for _, group := range t.groups(keys, indexes) {
		serverKey := t.serverKeys[t.partition(keys[group[0]])]
		reads.calls = append(reads.calls, scriptCall{t.appendNames([]string{serverKey}, keys, group), args})
		reads.groups = append(reads.groups, group)
	}
}

// Servers implements [timeline.Cache]. It fails if any node is down or out of memory.
func (t *Timelines) Servers(ctx context.Context) ([]string, error) {
	calls := make([]scriptCall, len(t.serverKeys))
	for i := range calls {
		calls[i].keys = t.serverKeys[i : i+1]
	}
	cmds, err := t.store.evalAll(ctx, "identify the timelines' servers", listServer, calls)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(cmds))
	for i, cmd := range cmds {
		ids[i], _ = cmd.Val().(string)
	}
	return ids, nil
}

// Read implements [timeline.Cache]. The first key is always read from its list, so
// authors see their own posts at once, from any process. Later author lists may
// come from a copy up to two seconds old.
func (t *Timelines) Read(ctx context.Context, keys []timeline.Key, span timeline.Span) ([]timeline.Window, error) {
	if err := span.Validate(); err != nil {
		return nil, err
	}
	packed := make([]packedWindow, len(keys))
	var exact, shared []int
	for i, key := range keys {
		if i > 0 && key.Kind == timeline.AuthorList {
			shared = append(shared, i)
		} else {
			exact = append(exact, i)
		}
	}
	missing, ticket := t.memo.get(keys, shared, packed)
	uncopied := t.readCopies(ctx, keys, missing, packed)

	var reads listReads
	t.addReads(&reads, keys, exact, span)
	t.addReads(&reads, keys, uncopied, timeline.Span{N: headIDs, Idle: span.Idle})
	if err := t.readLists(ctx, reads, packed); err != nil {
		return nil, err
	}
	t.writeCopies(ctx, keys, t.memo.put(keys, uncopied, packed, ticket), packed)
	t.memo.put(keys, missing, packed, ticket)

	windows := make([]timeline.Window, len(keys))
	for i, p := range packed {
		windows[i] = p.unpack(span)
	}
	// A span that runs past the end of a head needs the list itself.
	deep := slices.DeleteFunc(shared, func(i int) bool {
		return len(windows[i].IDs) == span.N || packed[i].count() < headIDs
	})
	if len(deep) > 0 {
		reads = listReads{}
		t.addReads(&reads, keys, deep, span)
		if err := t.readLists(ctx, reads, packed); err != nil {
			return nil, err
		}
		for _, i := range deep {
			windows[i] = packed[i].unpack(span)
		}
	}
	for i := range windows {
		if windows[i].Ready {
			windows[i].Partition = t.partition(keys[i])
		}
	}
	return windows, nil
}

func (t *Timelines) readLists(ctx context.Context, reads listReads, packed []packedWindow) error {
	cmds, err := t.store.evalAll(ctx, "read timelines", listRead, reads.calls)
	if err != nil {
		return err
	}
	for c, cmd := range cmds {
		replies, err := cmd.StringSlice()
		if err != nil {
			return fmt.Errorf("redisstore: read timelines: %w", err)
		}
		for j, reply := range replies {
			packed[reads.groups[c][j]] = packedWindow(reply)
		}
	}
	return nil
}

// Push implements [timeline.Cache], in one round trip to each node.
func (t *Timelines) Push(ctx context.Context, keys []timeline.Key, id int64) error {
	if id <= 0 { // no list takes such an id
		return ctx.Err()
	}
	defer t.changed(ctx, keys...)
	all := make([]int, len(keys))
	for i := range all {
		all[i] = i
	}
	args := []any{packWord(id)}
	var calls []scriptCall
	for _, group := range t.groups(keys, all) {
		calls = append(calls, scriptCall{t.appendNames(nil, keys, group), args})
	}
	_, err := t.store.evalAll(ctx, "push to timelines", listPush, calls)
	return err
}

// Begin implements [timeline.Cache].
func (t *Timelines) Begin(ctx context.Context, key timeline.Key, b timeline.Build) (bool, error) {
	if err := b.Validate(nil); err != nil {
		return false, err
	}
	defer t.changed(ctx, key)
	names := []string{t.serverKeys[t.partition(key)], t.name(key)}
	return t.store.eval(ctx, "begin a timeline", listBegin, names, packWord(int64(b.Token)),
		packWord(b.Version^signBit), packWord(b.Started.UnixMilli()), b.Cap, listExpiry(b.Timeout)).Bool()
}

// Finish implements [timeline.Cache].
func (t *Timelines) Finish(ctx context.Context, key timeline.Key, b timeline.Build, ids []int64, floor int64) error {
	if err := b.Validate(ids); err != nil {
		return err
	}
	return t.store.eval(ctx, "finish a timeline", listFinish, []string{t.name(key)},
		packWord(int64(b.Token)), packIDs(ids), packWord(max(floor, 0)), listExpiry(b.Idle)).Err()
}

// Drop implements [timeline.Cache].
func (t *Timelines) Drop(ctx context.Context, key timeline.Key) error {
	defer t.changed(ctx, key)
	_, err := call(ctx, t.store, "drop a timeline", func(ctx context.Context) (struct{}, error) {
		return struct{}{}, retryResharding(ctx, func() error { return t.store.client.Del(ctx, t.name(key)).Err() })
	})
	return err
}
