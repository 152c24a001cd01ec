package timeline_test

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

// appTables is an application's own posts and follows, as a Source that scans them.
type appTables struct {
	mu          sync.Mutex
	slow        slowFeed
	versions    map[[2]int64]int64 // of the follows
	clock       int64
	unversioned bool
}

func newAppTables() *appTables {
	return &appTables{slow: newSlowFeed(), versions: map[[2]int64]int64{}}
}

// post commits a post, or with the author 0 deletes it.
func (a *appTables) post(author, id int64) timeline.Post {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.slow.authors[id] = author
	if author == 0 {
		delete(a.slow.authors, id)
	}
	return timeline.Post{ID: id, Author: author}
}

func (a *appTables) follow(user, author int64, follows bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edge := [2]int64{user, author}
	if follows && !a.slow.follows[edge] && !a.unversioned {
		a.clock++
		a.versions[edge] = a.clock
	}
	a.slow.follows[edge] = follows
}

func (a *appTables) scan(n int, keep func(id, author int64) bool) (posts []timeline.Post, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(a.slow.authors))) {
		if len(posts) < n && keep(id, a.slow.authors[id]) {
			posts = append(posts, timeline.Post{ID: id, Author: a.slow.authors[id]})
		}
	}
	return posts, nil
}

func (a *appTables) Get(_ context.Context, ids []int64) ([]timeline.Post, error) {
	return a.scan(len(ids), func(id, _ int64) bool { return slices.Contains(ids, id) })
}

func (a *appTables) Recent(_ context.Context, authors []int64, maxID int64, n int) ([]timeline.Post, error) {
	return a.scan(n, func(id, author int64) bool { return id <= maxID && slices.Contains(authors, author) })
}

func (a *appTables) Latest(_ context.Context, maxID int64, n int) ([]timeline.Post, error) {
	return a.scan(n, func(id, _ int64) bool { return id <= maxID })
}

func (a *appTables) Following(_ context.Context, user int64) (all []timeline.Follow, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for edge, follows := range a.slow.follows {
		if follows && edge[0] == user {
			all = append(all, timeline.Follow{Author: edge[1], Version: a.versions[edge]})
		}
	}
	return all, nil
}

func (a *appTables) Followers(_ context.Context, author, after int64, n int) (all []int64, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for edge, follows := range a.slow.follows {
		if follows && edge[1] == author && edge[0] > after {
			all = append(all, edge[0])
		}
	}
	slices.Sort(all)
	return all[:min(n, len(all))], nil
}

const (
	// warmUp is long enough for a new cache's lists to be trusted.
	warmUp = 75 * time.Second
	// settleTime covers a scan, and then the default Recheck.
	settleTime = 3500 * time.Millisecond
)

// A process is a feed over a Source, with its own connection to a cache.
type process struct {
	rig
	// crash ends Run, with no chance to drain.
	crash func()
}

func sourceProcess(t *testing.T, source timeline.Source, cache timeline.Cache, opts timeline.Options) process {
	connection := &flakyCache{Cache: cache, reads: new(atomic.Int64)}
	feed, err := timeline.NewFromSource(source, connection, &opts)
	require.NoError(t, err)
	return process{rig: rig{Feed: feed, t: t, cache: connection}}
}

func (p process) run(t *testing.T) process {
	running, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { _ = p.Run(running) })
	p.crash = func() {
		p.cache.down.Store(true)
		cancel()
	}
	t.Cleanup(func() { p.crash(); wg.Wait() })
	return p
}

func newCache(t *testing.T) *timeline.MemoryCache {
	cache, err := timeline.NewMemoryCache(nil)
	require.NoError(t, err)
	return cache
}

func pass(d time.Duration) { time.Sleep(d); synctest.Wait() }

// warmProcess returns a running process in which user 1, who follows 2, has a trusted list.
func warmProcess(t *testing.T, app *appTables, cache timeline.Cache, opts timeline.Options) process {
	app.follow(1, 2, true)
	p := sourceProcess(t, app, cache, opts).run(t)
	pass(warmUp)
	p.home(1)
	return p
}

func TestSourcePostsArePushedWithOrWithoutTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := newAppTables()
		p := warmProcess(t, app, newCache(t), timeline.Options{MaxAge: time.Hour})
		require.Empty(t, p.home(2))
		rebuilds := p.Stats().Rebuilds

		require.NoError(t, p.Posted(ctx, app.post(2, 10)))
		require.Equal(t, []int64{10}, p.home(2), "the author sees it at once")
		pass(100 * time.Millisecond)
		require.Equal(t, []int64{10}, p.home(1))

		app.post(2, 13) // the application crashes before its call
		pass(1100 * time.Millisecond)
		require.Equal(t, []int64{13, 10}, p.home(1))

		pass(55 * time.Second)
		app.post(2, 9) // a slow transaction, and again no call
		pass(10 * time.Minute)
		require.Equal(t, []int64{13, 10, 9}, p.home(1))

		require.NoError(t, p.Posted(ctx, app.post(2, 3))) // an old draft
		pass(100 * time.Millisecond)
		require.Equal(t, []int64{13, 10, 9, 3}, p.home(1))
		require.Equal(t, rebuilds, p.Stats().Rebuilds)
		require.EqualValues(t, 4, p.Stats().Delivered)

		app.post(2, 2) // too late to be found, so only MaxAge helps
		pass(time.Minute)
		require.NotContains(t, p.home(1), int64(2))
	})
}

func TestLatePostShowsWithinTenMinutesWithNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := newAppTables()
		p := warmProcess(t, app, newCache(t), timeline.Options{})
		app.post(2, 10)
		pass(3 * time.Minute)
		require.Equal(t, []int64{10}, p.home(1))

		app.post(2, 3) // an old draft, and the application crashes before its call
		pass(10 * time.Minute)
		require.Equal(t, []int64{10, 3}, p.home(1))
	})
}

func TestRestoredPostIsDeliveredAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := newAppTables()
		p := warmProcess(t, app, newCache(t), timeline.Options{})
		app.post(2, 5)
		pass(settleTime)
		app.post(0, 5)
		p.FollowsChanged(ctx, 1)
		require.Empty(t, p.home(1))
		require.NoError(t, p.Posted(ctx, app.post(2, 5)))
		pass(settleTime)
		require.Equal(t, []int64{5}, p.home(1))
	})
}

func TestRestartCatchesUpFromTheCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, cache := newAppTables(), newCache(t)
		first := warmProcess(t, app, cache, timeline.Options{})
		app.post(2, 1)
		pass(3 * time.Minute)
		first.crash()
		for _, id := range down(200, 2) {
			app.post(2, id)
		}
		pass(time.Hour)
		second := sourceProcess(t, app, cache, timeline.Options{MaxAge: 2 * time.Hour}).run(t)
		pass(settleTime)
		require.Equal(t, down(200, 1), second.home(1))
		require.EqualValues(t, 199, second.Stats().Delivered)
		require.Zero(t, second.Stats().Rebuilds)
	})
}

func TestProcessesShareTheWorkOnlyIfTheyShareTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, cache := newAppTables(), newCache(t)
		a := warmProcess(t, app, cache, timeline.Options{})
		pass(350 * time.Millisecond)
		b := warmProcess(t, app, cache, timeline.Options{})
		alone := warmProcess(t, app, newCache(t), timeline.Options{})
		for id := range int64(20) {
			app.post(2, id+1)
			pass(700 * time.Millisecond)
		}
		pass(settleTime)
		for _, p := range []process{a, b, alone} {
			require.Equal(t, down(20, 1), p.home(1))
		}
		require.EqualValues(t, 20, a.Stats().Delivered+b.Stats().Delivered)
		require.EqualValues(t, 20, alone.Stats().Delivered)
	})
}

func TestPagesStayRightWithNoWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, cache := newAppTables(), newCache(t)
		worker := warmProcess(t, app, cache, timeline.Options{})
		reader := sourceProcess(t, app, cache, timeline.Options{})
		worker.crash()
		app.post(2, 1)
		require.Empty(t, reader.home(1))
		pass(12 * time.Second)
		require.Equal(t, []int64{1}, reader.home(1))
		app.post(2, 2)
		pass(settleTime)
		require.Equal(t, []int64{2, 1}, reader.home(1))
	})
}

func TestSourceAuthorCrossesTheThreshold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, cache, opts := newAppTables(), newCache(t), timeline.Options{Threshold: 2}
		worker := warmProcess(t, app, cache, opts)
		reader := sourceProcess(t, app, cache, opts)
		for i, step := range []struct {
			user    int64
			follows bool
			pushes  int64 // in all
		}{{3, true, 2}, {4, true, 2}, {4, false, 2}} {
			app.follow(step.user, 2, step.follows)
			pass(time.Minute)
			reader.home(1)
			app.post(2, int64(i+1))
			pass(settleTime)
			require.Equal(t, down(int64(i+1), 1), reader.home(1))
			require.Equal(t, step.pushes, worker.Stats().Pushes)
		}
	})
}

func TestUnannouncedUnfollowAndFollowLoseNoPost(t *testing.T) {
	for unversioned, wait := range map[bool]time.Duration{false: settleTime, true: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			app := newAppTables()
			app.unversioned = unversioned
			p := warmProcess(t, app, newCache(t), timeline.Options{})
			app.follow(1, 2, false)
			app.post(2, 1)
			pass(settleTime)
			app.follow(1, 2, true)
			pass(wait)
			require.Equal(t, []int64{1}, p.home(1))
		})
	}
}

// bulkSource has one post by user 2 for each id up to newest.
type bulkSource struct {
	*appTables
	newest *atomic.Int64
}

func (s bulkSource) Latest(_ context.Context, maxID int64, n int) (posts []timeline.Post, _ error) {
	for id := min(maxID, s.newest.Load()); id > 0 && len(posts) < n; id-- {
		posts = append(posts, timeline.Post{ID: id, Author: 2})
	}
	return posts, nil
}

func TestBulkImportRebuildsInPlaceOfFanOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := bulkSource{newAppTables(), new(atomic.Int64)}
		source.follow(1, 2, true)
		p := sourceProcess(t, source, newCache(t), timeline.Options{}).run(t)
		pass(warmUp)
		require.Empty(t, p.home(1))
		source.newest.Store(1e9)
		source.post(2, 1e9)
		pass(settleTime)
		require.Equal(t, []int64{1e9}, p.home(1))
		require.Zero(t, p.Stats().Delivered)
	})
}

// A lossyCache can lose any of the lists that it has begun, the feed's state among them.
// Its server can be replaced by one that has the same lists.
type lossyCache struct {
	timeline.Cache
	mu     sync.Mutex
	keys   []timeline.Key
	server string
}

func (c *lossyCache) Begin(ctx context.Context, key timeline.Key, b timeline.Build) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.keys, key) {
		c.keys = append(c.keys, key)
	}
	return c.Cache.Begin(ctx, key, b)
}

func (c *lossyCache) Servers(context.Context) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return []string{c.server}, nil
}

func (c *lossyCache) fault(random *rand.Rand) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if random.IntN(10) == 0 {
		c.server += "+"
	} else if len(c.keys) > 0 {
		_ = c.Drop(ctx, c.keys[random.IntN(len(c.keys))])
	}
}

func TestAnyHistoryOverASourceSettlesOnThePullOnlyFeed(t *testing.T) {
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			random, app := rand.New(rand.NewPCG(seed, 1)), newAppTables()
			opts := timeline.Options{Cap: 3 + random.IntN(50), Threshold: 1 + random.Int64N(3), Batch: 1 + random.IntN(2)}
			caches := []*lossyCache{{Cache: newCache(t), server: "a"}, {Cache: newCache(t), server: "b"}}
			start := func(i int) process { return sourceProcess(t, app, caches[i/2], opts).run(t) }
			processes := []process{start(0), start(1), start(2)} // the first two share a cache
			check := func() {
				for i, p := range processes {
					for _, user := range down(historyUsers, 1) {
						require.Equal(t, app.slow.home(user), p.home(user), "seed %d, process %d", seed, i)
						require.Equal(t, app.slow.user(user), p.scroll(p.User, user, timeline.Query{Limit: 20}))
					}
				}
			}
			for round := range int64(4) {
				pass(warmUp)
				check()
				for _, offset := range random.Perm(30) { // so ids commit out of order
					i := random.IntN(len(processes))
					p, calls := processes[i], random.IntN(2) == 0
					user, other := 1+random.Int64N(historyUsers), 1+random.Int64N(historyUsers)
					switch op := random.IntN(30); {
					case op < 14:
						post := app.post(user, 1+30*round+int64(offset))
						if calls {
							_ = p.Posted(ctx, post) // the cache may be down
						}
					case op < 21:
						app.follow(user, other, op < 19)
						if calls {
							p.FollowsChanged(ctx, user)
						}
					case op == 21:
						app.post(0, 1+random.Int64N(30*round+30))
					case op == 22:
						caches[i/2].fault(random)
					case op == 23:
						p.cache.down.Store(true)
					case op == 24:
						p.crash()
						processes[i] = start(i)
					default:
						p.home(user)
					}
					pass(time.Duration(random.IntN(1000)) * time.Millisecond)
				}
				for _, p := range processes {
					p.cache.down.Store(false)
					pass(time.Second)
					require.NoError(t, p.Drain(ctx))
				}
				pass(settleTime)
				check()
			}
		})
	}
}

// disorderedSource answers as if its queries had no WHERE on the cursor.
type disorderedSource struct{ *appTables }

func (disorderedSource) Followers(_ context.Context, _, _ int64, n int) ([]int64, error) {
	return slices.Repeat([]int64{1}, n), nil
}

func (disorderedSource) Recent(context.Context, []int64, int64, int) ([]timeline.Post, error) {
	return []timeline.Post{{ID: 1, Author: 1}, {ID: 2, Author: 1}}, nil
}

func TestSourceFeedRefusesWritesAndDisorder(t *testing.T) {
	p := sourceProcess(t, disorderedSource{newAppTables()}, newCache(t), timeline.Options{})
	_, errPost := p.Post(ctx, 1, 1)
	_, errSubmit := p.Submit(ctx, 1, 1)
	for _, err := range []error{errPost, errSubmit, p.Delete(ctx, 1, 1), p.Follow(ctx, 1, 2), p.Unfollow(ctx, 1, 2)} {
		require.ErrorIs(t, err, errors.ErrUnsupported)
	}
	_, err := p.Home(ctx, 1, timeline.Query{})
	require.ErrorContains(t, err, "Source.Recent")
	require.NoError(t, p.Posted(ctx, timeline.Post{ID: 1, Author: 1}))
	require.ErrorContains(t, p.Drain(ctx), "Source.Followers")
	_, err = timeline.NewFromSource(nil, newCache(t), nil)
	require.ErrorIs(t, err, timeline.ErrInvalid)
}
