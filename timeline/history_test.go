package timeline_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/internal/testkit/publicdata"
	"github.com/gathuni/gathuni/timeline"
)

const historyUsers = 5

// A history is two processes on one set of stores, beside the pull-only feed.
type history struct {
	t      *rapid.T
	feeds  [2]rig
	slow   slowFeed
	used   map[int64]bool
	jobs   []timeline.Job // every job ever made, so any can be redelivered
	nested bool
}

func TestAnyHistorySettlesOnThePullOnlyFeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			r := newRig(t, timeline.Options{
				Cap:       rapid.SampledFrom([]int{100, 8, 3, 1}).Draw(t, "cap"),
				Threshold: rapid.Int64Range(1, 4).Draw(t, "threshold"),
				Batch:     rapid.IntRange(1, 3).Draw(t, "batch"),
			})
			h := &history{t: t, feeds: [2]rig{r, r.process()}, slow: newSlowFeed(), used: map[int64]bool{}}
			r.posts.afterRecent = func() { h.interrupt(func() { h.tolerate(r.Drain(ctx)) }) }
			r.follows.afterFollowers = func() { h.interrupt(func() { h.readAll(r) }) }
			for range 3 {
				for range 30 {
					h.act()
				}
				h.settle()
			}
		})
	})
}

// pick draws uniformly, which rapid's own generators do not.
func (h *history) pick(n int) int {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(h.t, "choice"), uint64(len(h.used)))).IntN(n)
}

// interrupt changes things in the middle of a rebuild or a fan-out step, and
// then sometimes runs the other of the two.
func (h *history) interrupt(race func()) {
	if !h.nested {
		h.nested = true
		for range h.pick(8) {
			h.act()
		}
		if h.pick(2) == 0 {
			race()
		}
		h.nested = false
	}
}

func (h *history) readAll(r rig) {
	for _, user := range down(historyUsers, 1) {
		r.page(user, timeline.Query{})
	}
}

func (h *history) act() {
	r := h.feeds[h.pick(2)]
	user, other := int64(1+h.pick(historyUsers)), int64(1+h.pick(historyUsers))
	id := int64(1 + len(h.used) + h.pick(10)) // roughly in order
	crash := h.pick(3) == 0                   // right after the durable write
	switch op := h.pick(24); {
	case op < 7 && !h.used[id]:
		h.used[id], h.slow.authors[id] = true, user
		p := r.commit(user, id)
		h.jobs = append(h.jobs, timeline.NewJob(p))
		if !crash {
			h.tolerate(r.Posted(ctx, p))
		}
	case op < 11 && len(h.jobs) > 0:
		next, done, err := r.Step(ctx, h.jobs[max(0, len(h.jobs)-1-h.pick(8))])
		if h.tolerate(err); !done {
			h.jobs = append(h.jobs, next)
		}
	case op < 16 && user != other:
		add, change := r.Follow, r.Unfollow
		if crash {
			add, change = r.follows.Follow, r.follows.Unfollow
		}
		follow := op < 14
		if follow {
			change = add
		}
		h.slow.follows[[2]int64{user, other}] = follow
		require.NoError(h.t, change(ctx, user, other))
	case op == 16 && len(h.jobs) > 0:
		p, remove := h.jobs[h.pick(len(h.jobs))].Post, r.Delete
		if crash {
			remove = r.posts.Delete
		}
		delete(h.slow.authors, p.ID)
		require.NoError(h.t, remove(ctx, p.Author, p.ID))
	case op == 17:
		require.NoError(h.t, r.cache.Cache.Drop(ctx, timeline.Key{Kind: timeline.Kind(h.pick(2)), User: user}))
	case op == 18:
		r.cache.down.Store(crash)
	case !h.nested:
		all := r.scroll([]pager{r.Home, r.Home, r.User}[h.pick(3)], user, timeline.Query{Limit: 10})
		for i := 1; i < len(all); i++ {
			require.Less(h.t, all[i], all[i-1])
		}
	}
}

func (h *history) tolerate(err error) {
	if err != nil {
		require.ErrorIs(h.t, err, errDown)
	}
}

func (h *history) settle() {
	h.nested = true
	h.feeds[0].cache.down.Store(false)
	require.NoError(h.t, h.feeds[0].Drain(ctx))
	time.Sleep(2 * time.Second) // the default Recheck
	for _, r := range h.feeds {
		q := timeline.Query{Limit: 1 + h.pick(12)}
		for _, user := range down(historyUsers, 1) {
			require.Equal(h.t, h.slow.home(user), r.scroll(r.Home, user, q), "home of %d", user)
			require.Equal(h.t, h.slow.user(user), r.scroll(r.User, user, q), "posts of %d", user)
		}
	}
	h.nested = false
}

func TestConcurrentUsersSeeTheirOwnChangesAndSettle(t *testing.T) {
	const users = 8
	r := newRig(t, timeline.Options{Cap: 10, Threshold: 3, Batch: 2, Recheck: time.Hour})
	slow := newSlowFeed()
	var mu sync.Mutex
	var wg sync.WaitGroup
	for _, user := range down(users, 1) {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(user)))
			for i := range int64(150) {
				id, other, follow := i*users+user, 1+random.Int64N(users), random.IntN(2) == 0
				change := r.Unfollow
				if follow {
					change = r.Follow
				}
				if i%4 == 0 {
					assert.NoError(t, change(ctx, user, other))
				}
				_, err := r.Post(ctx, user, id)
				assert.NoError(t, err)
				page, err := r.Home(ctx, user, timeline.Query{Before: id + 1, Limit: 1})
				assert.NoError(t, err)
				assert.Equal(t, []int64{id}, ids(page))

				mu.Lock()
				slow.authors[id] = user
				if i%4 == 0 {
					slow.follows[[2]int64{user, other}] = follow
				}
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	for _, user := range down(users, 1) {
		require.Equal(t, slow.home(user), r.home(user))
	}
}

func TestSlashdotGraphMatchesThePullOnlyFeed(t *testing.T) {
	const users = 1000 // the densest corner of the graph
	r, slow := newRig(t, timeline.Options{Cap: 50, Threshold: 100, Batch: 32}), newSlowFeed()
	lines := bufio.NewScanner(publicdata.Open(t, "graph/soc-Slashdot0902.txt.gz"))
	for lines.Scan() {
		var user, author int64
		if _, err := fmt.Sscan(lines.Text(), &user, &author); err != nil || author >= users {
			continue
		}
		if user >= users {
			break
		}
		r.follow(user+1, author+1)
		slow.follows[[2]int64{user + 1, author + 1}] = true
	}
	require.NoError(t, lines.Err())
	for user := int64(1); user <= users; user += 20 {
		require.Empty(t, r.home(user))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, id := range slices.Backward(down(2000, 1)) {
		slow.authors[id] = 1 + random.Int64N(users)
		r.post(slow.authors[id], id)
	}
	pulled, err := r.posts.Pulled(ctx, down(users, 1))
	require.NoError(t, err)
	require.NotEmpty(t, pulled)
	for user := int64(1); user <= users; user += 20 {
		require.Equal(t, slow.home(user), r.home(user))
	}
}
