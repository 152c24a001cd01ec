package storetest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

// cacheCase is one cache under test, with shorthands that fail the test on error.
type cacheCase struct {
	*testing.T
	cache timeline.Cache
}

var cachedHome = timeline.Key{Kind: timeline.HomeList, User: pastFloat}

func listBuild(token uint64, version int64, limit int) timeline.Build {
	return timeline.Build{
		Token: math.MaxUint64 - token, Version: version, Started: time.UnixMilli(1_700_000_000_123),
		Cap: limit, Timeout: time.Hour, Idle: time.Hour,
	}
}

func (c cacheCase) begin(key timeline.Key, b timeline.Build) bool {
	c.Helper()
	return call(c.cache.Begin(c.Context(), key, b)).ok(c.T)
}

func (c cacheCase) finish(key timeline.Key, b timeline.Build, floor int64, ids ...int64) {
	c.Helper()
	require.NoError(c, c.cache.Finish(c.Context(), key, b, ids, floor))
}

func (c cacheCase) fill(key timeline.Key, b timeline.Build, ids ...int64) {
	c.Helper()
	require.True(c, c.begin(key, b))
	c.finish(key, b, 0, ids...)
}

func (c cacheCase) push(id int64, keys ...timeline.Key) {
	c.Helper()
	require.NoError(c, c.cache.Push(c.Context(), keys, id))
}

func (c cacheCase) read(before int64, n int, keys ...timeline.Key) []timeline.Window {
	c.Helper()
	windows := call(c.cache.Read(c.Context(), keys, timeline.Span{Before: before, N: n, Idle: time.Hour})).ok(c.T)
	require.Len(c, windows, len(keys))
	return windows
}

func (c cacheCase) whole(key timeline.Key) timeline.Window {
	c.Helper()
	return c.read(0, math.MaxInt32, key)[0]
}

// TimelineCache checks a [timeline.Cache].
func TimelineCache(t *testing.T, open func(t *testing.T) timeline.Cache) {
	for _, test := range []struct {
		name string
		run  func(cacheCase)
	}{
		{"PushCreatesNothing", cacheCase.pushCreatesNothing},
		{"BuildsTakeTurns", cacheCase.buildsTakeTurns},
		{"ARecentListIsKept", cacheCase.recentListIsKept},
		{"PushDuringABuildIsKept", cacheCase.pushDuringBuild},
		{"ConsecutiveLargeIDsAllPage", cacheCase.paging},
		{"WholeAboveTheFloor", cacheCase.wholeAboveFloor},
		{"ManyLists", cacheCase.manyLists},
		{"RacingPushesAndABuild", cacheCase.races},
		{"OnlyReadsRenew", cacheCase.expiry},
		{"ServersStayTheSame", cacheCase.servers},
		{"BadArguments", cacheCase.badArguments},
		{"EndedContext", cacheCase.ended},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(cacheCase{t, open(t)}) })
	}
	t.Run("ServesAFeedOverASource", func(t *testing.T) { feedAgreesWithAScan(t, newSlowTables(), open(t)) })
}

func (c cacheCase) pushCreatesNothing() {
	c.push(1, cachedHome)
	require.Zero(c, c.whole(cachedHome))
	c.fill(cachedHome, listBuild(1, 0, 5))
	require.True(c, c.whole(cachedHome).Ready, "an empty list exists")
	c.push(2, cachedHome)
	require.Equal(c, []int64{2}, c.whole(cachedHome).IDs)
	for range 2 {
		require.NoError(c, c.cache.Drop(c.Context(), cachedHome))
	}
	c.push(3, cachedHome)
	require.Zero(c, c.whole(cachedHome))
}

func (c cacheCase) buildsTakeTurns() {
	first, later := listBuild(1, pastFloat-1, 5), listBuild(2, pastFloat, 5)
	require.True(c, c.begin(cachedHome, first))
	require.False(c, c.begin(cachedHome, listBuild(3, first.Version, 5)))
	require.False(c, c.begin(cachedHome, listBuild(3, 255, 5)))
	require.True(c, c.begin(cachedHome, later))
	c.finish(cachedHome, first, 0, 1)
	require.Zero(c, c.whole(cachedHome))

	c.finish(cachedHome, later, 0, 2)
	c.finish(cachedHome, later, 2, 3)
	require.True(c, c.begin(cachedHome, later))
	w := c.whole(cachedHome)
	require.Equal(c, []int64{2}, w.IDs)
	require.Equal(c, later.Version, w.Version)
	require.True(c, w.Started.Equal(later.Started))

	require.True(c, c.begin(cachedHome, first), "any build without KeepSince replaces a ready list")
	require.NoError(c, c.cache.Drop(c.Context(), cachedHome))
	c.finish(cachedHome, first, 0, 1)
	require.Zero(c, c.whole(cachedHome))
}

func (c cacheCase) recentListIsKept() {
	const version = 5
	for _, test := range []struct {
		version    int64
		afterStart time.Duration
		replaces   bool
	}{
		{version, -time.Second, false},
		{version, 999 * time.Microsecond, false},
		{version, time.Millisecond, true},
		{version - 1, -time.Second, true},
		{version + 1, -time.Second, true},
	} {
		ready, next := listBuild(1, version, 5), listBuild(2, test.version, 5)
		next.KeepSince = ready.Started.Add(test.afterStart)
		require.NoError(c, c.cache.Drop(c.Context(), cachedHome))
		c.fill(cachedHome, ready, 1)
		require.Equal(c, test.replaces, c.begin(cachedHome, next), "%+v", test)
		require.Equal(c, !test.replaces, c.whole(cachedHome).Ready, "%+v", test)
	}
}

func (c cacheCase) pushDuringBuild() {
	b := listBuild(1, 0, 10)
	require.True(c, c.begin(cachedHome, b))
	for _, id := range []int64{50, 30, 5, 25} {
		c.push(id, cachedHome)
	}
	require.True(c, c.begin(cachedHome, b))
	c.finish(cachedHome, b, 10, 40, 30, 20)
	c.push(10, cachedHome)
	w := c.whole(cachedHome)
	require.Equal(c, []int64{50, 40, 30, 25, 20}, w.IDs)
	require.EqualValues(c, 10, w.Floor)
}

func (c cacheCase) paging() {
	var want []int64
	for i := range int64(600) {
		want = append(want, math.MaxInt64-i)
	}
	author := timeline.Key{Kind: timeline.AuthorList, User: cachedHome.User}
	c.fill(cachedHome, listBuild(1, 0, 800), want...)
	c.fill(author, listBuild(1, 0, 800), want...)
	var before int64
	for page := range slices.Chunk(want, 37) {
		for _, w := range c.read(before, 37, cachedHome, author) {
			require.Equal(c, page, w.IDs)
		}
		before = page[len(page)-1]
	}
	require.Empty(c, c.read(before, 37, cachedHome, author)[1].IDs)
}

// wholeAboveFloor pushes new, late, repeated and ancient ids, some during the build.
func (c cacheCase) wholeAboveFloor() {
	for _, limit := range []int{1, 2, 7, 40} {
		rng := rand.New(rand.NewPCG(1, uint64(limit)))
		b, finishAt := listBuild(uint64(limit), 0, limit), rng.IntN(3*limit)
		require.True(c, c.begin(cachedHome, b))
		var given []int64
		for step := range 250 {
			// The ids cross a multiple of 2^32, and hold bytes of every kind.
			id := pastFloat + int64(step-100-rng.IntN(1+rng.IntN(3)*limit))*0x01010101
			c.push(id, cachedHome)
			if given = append(given, id); step < finishAt {
				continue
			} else if step == finishAt {
				given = append(given, id-1)
				c.finish(cachedHome, b, 0, id-1)
			}
			slices.Sort(given)
			given = slices.Compact(given)
			w := c.whole(cachedHome)
			above, _ := slices.BinarySearch(given, w.Floor+1)
			slices.Reverse(w.IDs)
			require.Equal(c, given[above:], w.IDs, "cap %d, step %d", limit, step)
			require.GreaterOrEqual(c, len(w.IDs), min(limit, len(given)))
			require.LessOrEqual(c, len(w.IDs), limit+limit/4+8)
		}
	}
}

func (c cacheCase) manyLists() {
	var keys []timeline.Key
	for i := range int64(300) {
		keys = append(keys, timeline.Key{Kind: timeline.Kind(i % 3), User: pastFloat + i/3})
		if i%7 != 0 {
			c.fill(keys[i], listBuild(1, 0, 5), i)
		}
	}
	c.push(pastFloat, append(keys, keys...)...)
	c.push(1)
	for range 2 {
		for i, w := range c.read(0, 5, keys...) {
			if i%7 == 0 {
				require.Zero(c, w)
			} else {
				require.Equal(c, []int64{pastFloat, int64(i)}, w.IDs)
				clear(w.IDs) // they are the caller's
			}
		}
	}
	c.read(0, 5)
}

func (c cacheCase) races() {
	b := listBuild(1, 0, 800)
	require.True(c, c.begin(cachedHome, b))
	eightWorkers(c.T, func(worker int) error {
		for i := range 40 {
			if err := c.cache.Push(c.Context(), []timeline.Key{cachedHome}, pastFloat+int64(8*i+worker)); err != nil {
				return err
			}
			if i == 20 {
				if err := c.cache.Finish(c.Context(), cachedHome, b, []int64{pastFloat, pastFloat - 1}, 0); err != nil {
					return err
				}
			}
		}
		return nil
	})
	ids := c.whole(cachedHome).IDs
	require.Len(c, ids, 321)
	for i, id := range ids {
		require.Equal(c, pastFloat+319-int64(i), id)
	}
}

func (c cacheCase) expiry() {
	const brief = 100 * time.Millisecond
	short, abandoned := listBuild(1, 0, 5), listBuild(1, 0, 5)
	short.Idle, abandoned.Timeout = brief, brief
	key := func(user int64) timeline.Key { return timeline.Key{User: user} }
	c.fill(key(1), short)
	require.True(c, c.begin(key(2), abandoned))
	c.fill(key(3), listBuild(1, 0, 5))
	call(c.cache.Read(c.Context(), []timeline.Key{key(3)}, timeline.Span{N: 1, Idle: brief})).ok(c.T)
	c.fill(key(4), listBuild(1, 0, 5))
	for id := range int64(20) {
		time.Sleep(brief / 10)
		c.push(id+1, key(1), key(2), key(3), key(4))
	}
	windows := c.read(0, 1, key(1), key(3), key(4))
	require.Equal(c, []bool{false, false, true}, []bool{windows[0].Ready, windows[1].Ready, windows[2].Ready})
	require.True(c, c.begin(key(2), listBuild(2, 0, 5)))
}

func (c cacheCase) servers() {
	servers := call(c.cache.Servers(c.Context())).ok(c.T)
	require.NotEmpty(c, servers)
	require.NotContains(c, servers, "")
	c.fill(cachedHome, listBuild(1, 0, 5))
	c.push(1, cachedHome)
	require.Less(c, c.whole(cachedHome).Partition, len(servers))
	call(c.cache.Servers(c.Context())).is(c.T, servers)
	call(c.cache.Servers(endedContext(c.T))).fails(c.T, context.Canceled)
}

func (c cacheCase) badArguments() {
	ctx, b := c.Context(), listBuild(1, 0, 5)
	require.True(c, c.begin(cachedHome, b))
	for _, span := range []timeline.Span{{}, {N: -1}, {N: 1, Before: -1}} {
		call(c.cache.Read(ctx, []timeline.Key{cachedHome}, span)).fails(c.T, timeline.ErrInvalid)
	}
	for _, limit := range []int{-1, 0, timeline.MaxCap + 1} {
		call(c.cache.Begin(ctx, cachedHome, listBuild(2, 1, limit))).fails(c.T, timeline.ErrInvalid)
		require.ErrorIs(c, c.cache.Finish(ctx, cachedHome, listBuild(1, 0, limit), nil, 0), timeline.ErrInvalid)
	}
	require.ErrorIs(c, c.cache.Finish(ctx, cachedHome, b, make([]int64, timeline.MaxCap+1), 0), timeline.ErrInvalid)
	c.push(0, cachedHome)
	c.push(-1, cachedHome)
	c.finish(cachedHome, b, -1, 7, 0, -1)
	require.Equal(c, []int64{7}, c.whole(cachedHome).IDs, "ids that are not positive are ignored")
}

func (c cacheCase) ended() {
	ctx, keys, b := endedContext(c.T), []timeline.Key{cachedHome}, listBuild(1, 0, 5)
	call(c.cache.Read(ctx, keys, timeline.Span{N: 1})).fails(c.T, context.Canceled)
	call(c.cache.Begin(ctx, cachedHome, b)).fails(c.T, context.Canceled)
	require.ErrorIs(c, c.cache.Push(ctx, keys, 1), context.Canceled)
	require.ErrorIs(c, c.cache.Finish(ctx, cachedHome, b, nil, 0), context.Canceled)
	require.ErrorIs(c, c.cache.Drop(ctx, cachedHome), context.Canceled)
}
