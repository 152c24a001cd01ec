package counter_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gathuni/gathuni/counter"
)

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A rig is a counter whose flushes meet a fault, and a healthy one beside it.
type rig struct {
	*counter.Sharded
	other *counter.Sharded
	sink  *counter.MemorySink
	fault fault
}

func newRig(store counter.Store) *rig {
	r := &rig{sink: counter.NewMemorySink(), fault: healthy}
	r.Sharded = must(counter.New(faultySink{r.sink, &r.fault}, &counter.Options{Store: faultyStore{store, &r.fault}}))
	r.other = must(counter.New(r.sink, &counter.Options{Store: store}))
	return r
}

func (r *rig) add(t require.TestingT, n int) {
	for range n {
		require.NoError(t, r.Add(ctx, "k", 1))
	}
}

func (r *rig) stored(key string) int64 {
	totals, _, _ := r.sink.Read(ctx, []string{key}, nil)
	return totals[0]
}

// settles checks the count before a healthy flush, after it, and in the sink.
func (r *rig) settles(t require.TestingT, want int64) {
	r.fault = healthy
	require.Equal(t, want, must(r.Count(ctx, "k")))
	require.NoError(t, r.Flush(ctx))
	require.Equal(t, want, must(r.Count(ctx, "k")))
	require.Equal(t, want, r.stored("k"))
}

var stores = map[string]func() counter.Store{
	"memory": func() counter.Store { return must(counter.NewMemoryStore(nil)) },
	"shared": func() counter.Store { return &slowStore{} },
}

func TestFlushThatStopsAtAnyStep(t *testing.T) {
	for name, store := range stores {
		for _, op := range []string{"seal", "sealed", "merge", "drop"} {
			for kind, f := range map[string]fault{"fails": failBefore(op), "reply lost": loseReply(op)} {
				t.Run(name+"/"+op+" "+kind, func(t *testing.T) {
					r := newRig(store())
					r.add(t, 100)
					r.fault = f
					require.ErrorIs(t, r.Flush(ctx), errFault)
					require.EqualValues(t, 100, must(r.Count(ctx, "k")))
					r.add(t, 3)
					require.NoError(t, r.other.Flush(ctx))
					require.EqualValues(t, 103, r.stored("k"))
					r.settles(t, 103)
				})
			}
		}
	}
}

func TestFlusherOvertakenByAnother(t *testing.T) {
	for name, store := range stores {
		t.Run(name, func(t *testing.T) {
			r := newRig(store())
			r.add(t, 100)
			r.fault = func(op string, call func() error) error {
				if op == "merge" {
					r.fault = healthy
					r.add(t, 10)
					require.NoError(t, r.other.Flush(ctx))
				}
				return call()
			}
			require.NoError(t, r.Flush(ctx))
			r.settles(t, 110)
		})
	}
}

func TestTwoCrashingFlushersWithWritersAndReads(t *testing.T) {
	store, sink := must(counter.NewMemoryStore(&counter.MemoryStoreOptions{MaxKeys: 1})), counter.NewMemorySink()
	c := must(counter.New(sink, &counter.Options{Store: store}))
	var flushers, writers sync.WaitGroup
	var stop atomic.Bool
	for i := range uint64(2) {
		f := chaos(rand.New(rand.NewPCG(i, 1)).IntN)
		flusher := must(counter.New(faultySink{sink, &f}, &counter.Options{Store: faultyStore{store, &f}}))
		flushers.Go(func() {
			for !stop.Load() {
				_ = flusher.Flush(ctx) // with room for one key, every seal also evicts
			}
		})
	}
	var begun, done atomic.Int64
	for range 4 {
		writers.Go(func() {
			for range 5000 {
				begun.Add(1)
				assert.NoError(t, c.Add(ctx, "k", 1))
				least := done.Add(1)
				if n := must(c.Count(ctx, "k")); n < least || n > begun.Load() {
					t.Errorf("read %d with %d adds finished and %d begun", n, least, begun.Load())
					return
				}
			}
		})
	}
	writers.Wait()
	stop.Store(true)
	flushers.Wait()
	require.NoError(t, c.Flush(ctx))
	require.EqualValues(t, 20_000, must(must(counter.New(sink, nil)).Count(ctx, "k")))
}

// A key that a full store holds must find room again the moment that it is evicted.
func TestAnEvictedKeyKeepsItsRoom(t *testing.T) {
	store := must(counter.NewMemoryStore(&counter.MemoryStoreOptions{MaxKeys: 1}))
	c := must(counter.New(counter.NewMemorySink(), &counter.Options{Store: store}))
	var flusher sync.WaitGroup
	var stop atomic.Bool
	flusher.Go(func() {
		defer stop.Store(true)
		for range 2000 {
			assert.NoError(t, c.Flush(ctx))
		}
	})
	var adds int64
	for ; !stop.Load() && assert.NoError(t, c.Add(ctx, "k", 1)); adds++ {
	}
	flusher.Wait()
	require.Equal(t, adds, must(c.Count(ctx, "k")))
}

func TestLostStoreLosesOnlyTheUnflushed(t *testing.T) {
	store := &slowStore{}
	r := newRig(store)
	r.add(t, 100)
	r.settles(t, 100)
	r.add(t, 7)
	store.shards = [3]slowShard{}
	r.add(t, 3)
	r.settles(t, 103)
}

func TestRestoredStore(t *testing.T) {
	for name, tc := range map[string]struct {
		sealed      bool
		later, want int
	}{
		"open epoch":                       {false, 0, 110},
		"sealed epoch":                     {true, 0, 110},
		"old epoch loses until next flush": {false, 30, 130},
	} {
		t.Run(name, func(t *testing.T) {
			store := &slowStore{}
			r := newRig(store)
			r.add(t, 100)
			if tc.sealed {
				require.NoError(t, store.Seal(ctx))
			}
			snapshot := store.snapshot()
			r.settles(t, 100)
			r.add(t, tc.later)
			r.settles(t, int64(100+tc.later))
			store.shards = snapshot
			r.add(t, 10)
			r.settles(t, int64(tc.want))
			r.add(t, 5)
			r.settles(t, int64(tc.want+5))
		})
	}
}

func TestAnyHistoryAgreesWithAMap(t *testing.T) {
	for name, store := range stores {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			r, keys, want := newRig(store()), []string{"a", "b", "ক"}, make([]int64, 3)
			r.fault = chaos(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "roll") })
			t.Repeat(map[string]func(*rapid.T){
				"add": func(t *rapid.T) {
					i, n := rapid.IntRange(0, 2).Draw(t, "key"), rapid.Int64Range(-counter.MaxDelta, counter.MaxDelta).Draw(t, "n")
					require.NoError(t, r.Add(ctx, keys[i], n))
					want[i] += n
				},
				"faulty flush": func(*rapid.T) { _ = r.Flush(ctx) },
				"flush": func(t *rapid.T) {
					require.NoError(t, r.other.Flush(ctx))
					require.Equal(t, want, []int64{r.stored("a"), r.stored("b"), r.stored("ক")})
				},
				"": func(t *rapid.T) { require.Equal(t, want, must(r.Counts(ctx, keys))) },
			})
		}))
	}
}

func TestRestoresNeverDouble(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		store := &slowStore{}
		r, snapshot, added := newRig(store), store.snapshot(), int64(0)
		r.fault = chaos(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "roll") })
		t.Repeat(map[string]func(*rapid.T){
			"add":      func(t *rapid.T) { r.add(t, 2); added += 2 },
			"flush":    func(*rapid.T) { _ = r.Flush(ctx) },
			"snapshot": func(*rapid.T) { snapshot = store.snapshot() },
			"restore":  func(*rapid.T) { store.shards = cloneShards(snapshot) },
			"":         func(t *rapid.T) { require.LessOrEqual(t, must(r.Count(ctx, "k")), added) },
		})
		require.NoError(t, r.other.Flush(ctx))
		before := r.stored("k")
		r.add(t, 4)
		r.settles(t, before+4)
	})
}

func TestLargeEpochGetsThroughAFlakySink(t *testing.T) {
	r, keys, merges := newRig(stores["memory"]()), 2*counter.MaxBatch+1, 0
	for i := range keys {
		require.NoError(t, r.Add(ctx, strconv.Itoa(i), 2))
	}
	r.fault = func(op string, call func() error) error {
		if op == "merge" {
			if merges++; merges == 2 || merges == 4 {
				return errFault
			}
		}
		return call()
	}
	require.ErrorIs(t, r.Flush(ctx), errFault)
	require.Equal(t, []int64{2, 2}, must(r.Counts(ctx, []string{"0", "9999"})))
	require.ErrorIs(t, r.Flush(ctx), errFault)
	require.NoError(t, r.Flush(ctx))
	for i := range keys {
		require.EqualValues(t, 2, r.stored(strconv.Itoa(i)))
	}
}

func TestRestoredStoreUndoesNoSubtraction(t *testing.T) {
	for _, subtract := range []int64{3, 5, 8} {
		store := &slowStore{}
		r := newRig(store)
		require.NoError(t, r.Add(ctx, "k", 5))
		snapshot := store.snapshot()
		store.next-- // so that both adds land in one epoch
		require.NoError(t, r.Add(ctx, "k", -subtract))
		r.settles(t, 5-subtract)
		store.shards = snapshot
		r.settles(t, 5-subtract)
	}
}

func TestLargeEpochOfSubtractions(t *testing.T) {
	r := newRig(stores["memory"]())
	for i := range counter.MaxBatch + 2 {
		require.NoError(t, r.Add(ctx, strconv.Itoa(i), -3))
		require.NoError(t, r.Add(ctx, strconv.Itoa(i), int64(i%2)))
	}
	require.NoError(t, r.Flush(ctx))
	for i := range counter.MaxBatch + 2 {
		require.EqualValues(t, i%2-3, r.stored(strconv.Itoa(i)))
	}
}
