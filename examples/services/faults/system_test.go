package faults_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
)

// patience is how long the system may take to settle. It needs far less, unless the
// machine is slow.
const patience = 2 * time.Minute

// What a process may hold. Its heap starts with 64 MiB of ballast, and doubles between
// collections.
const (
	maxHeapBytes       = 256 << 20
	maxExtraGoroutines = 40
)

func TestMain(m *testing.M) { servicetest.Main(m, "../shortener", "../feed", "../rides") }

// An actor is one client. Each call does one thing and notes the answer.
type actor func(*rand.Rand)

func TestServicesSurviveFaults(t *testing.T) {
	seed := faultrun.Seed(t)
	w := newWorld(t)
	links, social, trips := newLinks(w), newSocial(w), newTrips(w)
	stop := startActors(t, seed, links.actors(), social.actors(), trips.actors())
	defer stop()

	w.awaitService()
	goroutines := map[*process]float64{}
	for _, p := range w.processes {
		goroutines[p] = p.Metric(t, "go_goroutines")
	}
	n := &nemesis{world: w, rng: rand.New(rand.NewPCG(seed, 0))}
	for range faultrun.Length(1, 2) {
		n.round()
	}
	if faultrun.Long() {
		n.deal(fault{"postgres silent past the deadline", n.hangPastDeadline})
	}
	w.awaitService()
	stop()

	w.settles("links and pastes", links.kept)
	w.settles("posts, follows, likes and feeds", social.settled)
	w.settles("trips", trips.settled)
	w.settles("clicks", links.counted)
	assert.NoError(t, links.unique())
	assert.NoError(t, social.unique())
	assert.NoError(t, trips.unique())
	for _, p := range w.processes {
		servicetest.Eventually(t, patience, p.name+" ends the goroutines that the faults started", func() bool {
			return p.Metric(t, "go_goroutines") <= goroutines[p]+maxExtraGoroutines
		})
		t.Logf("%s: %v goroutines before and %v after", p.name, goroutines[p], p.Metric(t, "go_goroutines"))
	}
	w.checkProcesses()
	for what, n := range w.tally.snapshot() {
		faultrun.Count(t, what, n)
	}
}

// startActors gives each actor a goroutine and a random source. Stop waits for the
// calls in flight.
func startActors(t *testing.T, seed uint64, groups ...[]actor) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	seeds := rand.New(rand.NewPCG(seed, 1))
	for _, group := range groups {
		for _, act := range group {
			rng := rand.New(rand.NewPCG(seeds.Uint64(), 0))
			running.Go(func() {
				for ctx.Err() == nil {
					act(rng)
					time.Sleep(between(rng, 20*time.Millisecond, 180*time.Millisecond))
				}
			})
		}
	}
	return func() { cancel(); running.Wait() }
}

// awaitService waits until every kind of write succeeds anew, and every process that
// takes requests has served some.
func (w *world) awaitService() {
	before := w.tally.snapshot()
	for _, op := range []string{opLink, opPaste, opClick, opPost, opFollow, opLike, opComplete} {
		servicetest.Eventually(w.t, patience, op, func() bool { return w.tally.snapshot()[op] > before[op] })
	}
	for _, p := range w.processes {
		served := p.served.Load()
		servicetest.Eventually(w.t, patience, p.name+" serves", func() bool { return p == w.worker || p.served.Load() > served })
	}
	w.logf("in service")
}

// settles repeats a check until it passes, and reports its last finding if it never does.
func (w *world) settles(what string, check func() error) {
	err := check()
	for end := time.Now().Add(patience); err != nil && time.Now().Before(end); err = check() {
		time.Sleep(time.Second)
	}
	require.NoError(w.t, err, what)
	w.logf("%s are right", what)
}

// checkProcesses requires that no process has ended of itself or outgrown its bound.
func (w *world) checkProcesses() {
	for _, p := range w.processes {
		require.True(w.t, p.Running(), "%s exited", p.name)
		assert.Less(w.t, p.Metric(w.t, "go_memstats_heap_inuse_bytes"), float64(maxHeapBytes), p.name)
	}
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

func between(rng *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(rng.Int64N(int64(most-least)))
}
