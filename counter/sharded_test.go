package counter_test

import (
	"context"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/counter"
)

func TestStripedResetLosesNothing(t *testing.T) {
	var c counter.Striped
	var taken atomic.Int64
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for i := range 10_000 {
				c.Add(3)
				c.Add(-1)
				if i%100 == 0 {
					taken.Add(c.Reset())
				}
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 160_000, taken.Load()+c.Value())
}

func TestKnownKeysDoNotAllocate(t *testing.T) {
	var striped counter.Striped
	c := must(counter.New(counter.NewMemorySink(), nil))
	r, now := must(counter.NewRecorder(newBuckets(), nil)), time.Now()
	require.Zero(t, testing.AllocsPerRun(100, func() {
		striped.Inc()
		_ = c.Add(ctx, "k", 2)
		_ = c.Add(ctx, "k", -1)
		_ = r.Record("k", now)
	}))
	require.EqualValues(t, 101, must(c.Count(ctx, "k")))
}

func TestMemoryIsBounded(t *testing.T) {
	store := must(counter.NewMemoryStore(&counter.MemoryStoreOptions{MaxKeys: 100}))
	r := newRig(store)
	fill := func(prefix string) {
		for i := range 100 {
			require.NoError(t, r.Add(ctx, prefix+strconv.Itoa(i), 1))
		}
	}
	r.fault = failBefore("merge")
	for _, prefix := range []string{"sealed", "open"} {
		fill(prefix)
		require.ErrorIs(t, r.Flush(ctx), errFault)
	}
	require.ErrorIs(t, r.Add(ctx, "new", 1), counter.ErrFull)
	require.NoError(t, r.Add(ctx, "open0", 1))
	require.Equal(t, counter.Stats{Failures: 2, Refused: 1}, r.Stats())

	r.fault = healthy
	require.NoError(t, r.Flush(ctx))
	require.Equal(t, []int64{1, 2, 0, 2}, must(r.Counts(ctx, []string{"sealed0", "open0", "new", "open0"})))
	r.add(t, 1)
	r.settles(t, 1)
	require.Equal(t, 1, store.Len())
	r.settles(t, 1)
	require.Zero(t, store.Len())

	source := must(store.Read(ctx, nil))[0].Epoch.Source
	_, latest, err := r.sink.Read(ctx, []string{"sealed0", "open0", "k"}, []string{source})
	require.NoError(t, err)
	require.Empty(t, latest[0].Counts)
}

func TestCountsNeverWrap(t *testing.T) {
	r := newRig(stores["memory"]())
	for range counter.MaxShardCount / counter.MaxDelta {
		require.NoError(t, r.Add(ctx, "k", counter.MaxDelta))
	}
	require.ErrorIs(t, r.Add(ctx, "k", counter.MaxDelta), counter.ErrFull)
	huge := counter.Tally{Epoch: counter.Epoch{Source: "s", Seq: 1}, Counts: map[string]int64{"k": math.MaxInt64 - 1}}
	require.NoError(t, r.sink.Merge(ctx, huge))
	r.settles(t, math.MaxInt64)
}

func start(run func(context.Context) error) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- run(ctx) }()
	return func() error { cancel(); return <-done }
}

func wait(d time.Duration) { time.Sleep(d); synctest.Wait() }

func TestRunFlushesSurvivesAndDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(stores["memory"]())
		var down atomic.Bool
		r.fault = func(_ string, call func() error) error {
			if down.Load() {
				return errFault
			}
			return call()
		}
		stop := start(r.Run)
		r.add(t, 1)
		wait(4 * time.Second)
		require.Zero(t, r.stored("k"))
		wait(time.Second)
		require.EqualValues(t, 1, r.stored("k"))

		down.Store(true)
		r.add(t, 1)
		wait(time.Hour)
		down.Store(false)
		wait(10 * time.Second)
		require.EqualValues(t, 2, r.stored("k"))

		r.add(t, 1)
		require.NoError(t, stop())
		require.EqualValues(t, 3, r.stored("k"))

		down.Store(true)
		r.add(t, 1)
		require.ErrorIs(t, start(r.Run)(), errFault)
		r.settles(t, 4)
	})
}

func errOf[T any](_ T, err error) error { return err }

func TestBadInput(t *testing.T) {
	sink, now := counter.NewMemorySink(), time.Now()
	c, m, b := must(counter.New(sink, nil)), must(counter.NewMarks(counter.NewMemoryMarkStore(), nil)), newBuckets()
	r := must(counter.NewRecorder(b, nil))
	require.NoError(t, c.Add(ctx, "k", 1))
	errs := []error{
		c.Add(ctx, "k", -counter.MaxDelta-1),
		c.Add(ctx, "k", math.MinInt64),
		c.Add(ctx, "k", counter.MaxDelta+1),
		errOf(c.Counts(ctx, strings.Fields(strings.Repeat("k ", counter.MaxBatch+1)))),
		errOf(counter.New(nil, nil)),
		errOf(counter.New(sink, &counter.Options{Interval: -1})),
		errOf(counter.NewMemoryStore(&counter.MemoryStoreOptions{Shards: counter.MaxShards + 1})),
		errOf(counter.NewMemoryStore(&counter.MemoryStoreOptions{MaxKeys: -1})),
		errOf(counter.NewMarks(nil, nil)),
		errOf(counter.NewBuckets(nil, nil)),
		errOf(counter.NewRecorder(nil, nil)),
		errOf(counter.NewBatchPublisher(&fakeLog{}, "no spaces")),
		errOf(m.Mark(ctx, "k", 0)),
		r.Record("k", time.Time{}),
		b.Record(ctx, "k", now, -1),
		b.Apply(ctx, counter.BucketBatch{ID: "no time"}),
		b.Apply(ctx, counter.BucketBatch{Made: now}),
		errOf(b.Series(ctx, "k", now, now.Add(time.Hour), 0)),
		errOf(b.Series(ctx, "k", now, now.Add(time.Hour), 90*time.Second)),
		errOf(b.Series(ctx, "k", now, now.Add(-1), time.Minute)),
		errOf(b.Series(ctx, "k", now, now.AddDate(1, 0, 0), time.Minute)),
	}
	for _, key := range []string{"", "a\x00", "\xff", strings.Repeat("x", counter.MaxKeyBytes+1)} {
		errs = append(errs, c.Add(ctx, key, 1), errOf(c.Count(ctx, key)), errOf(m.Mark(ctx, key, 1)),
			errOf(m.Count(ctx, key)), r.Record(key, now), b.Record(ctx, key, now, 1), errOf(b.Total(ctx, key)))
	}
	for i, err := range errs {
		require.ErrorIs(t, err, counter.ErrInvalid, "case %d", i)
	}

	ended, cancel := context.WithCancel(ctx)
	cancel()
	for i, err := range []error{c.Add(ended, "k", 1), c.Flush(ended), errOf(m.Mark(ended, "k", 1)), b.Record(ended, "k", now, 1)} {
		require.ErrorIs(t, err, context.Canceled, "case %d", i)
	}
	require.EqualValues(t, 1, must(c.Count(ctx, "k")))
}

// A flush moves the keys a part at a time, and reads and adds go on between the parts.
func TestManyKeysAreReadExactlyDuringFlushes(t *testing.T) {
	store := must(counter.NewMemoryStore(&counter.MemoryStoreOptions{MaxKeys: 600}))
	c := must(counter.New(counter.NewMemorySink(), &counter.Options{Store: store}))
	keys, want := make([]string, 500), make([]int64, 500)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	var stop atomic.Bool
	var flusher sync.WaitGroup
	defer flusher.Wait()
	defer stop.Store(true)
	flusher.Go(func() {
		for !stop.Load() {
			assert.NoError(t, c.Flush(ctx))
		}
	})
	for round := range 100 {
		for i := round % 7; i < len(keys); i += 1 + round%3 {
			require.NoError(t, c.Add(ctx, keys[i], 1))
			want[i]++
		}
		require.Equal(t, want, must(c.Counts(ctx, keys)))
	}
}
