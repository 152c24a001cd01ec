package redisstore_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

// A counterRig counts the key "k" on Redis.
type counterRig struct {
	*counter.Sharded
	t    *testing.T
	opts *redisstore.CountersOptions
	sink counter.Sink
}

func newCounterRig(t *testing.T, store *redisstore.Store, opts *redisstore.CountersOptions) *counterRig {
	r := &counterRig{t: t, opts: opts, sink: counter.NewMemorySink()}
	r.Sharded = r.another(store)
	return r
}

// another returns the same counter as a second process has it.
func (r *counterRig) another(store *redisstore.Store) *counter.Sharded {
	return r.withSink(store, r.sink)
}

func (r *counterRig) withSink(store *redisstore.Store, sink counter.Sink) *counter.Sharded {
	return noError(counter.New(sink, &counter.Options{Store: noError(store.Counters("views", r.opts))(r.t)}))(r.t)
}

func (r *counterRig) add(n int) {
	r.t.Helper()
	for range n {
		require.NoError(r.t, r.Add(r.t.Context(), "k", 1))
	}
}

func (r *counterRig) flush() {
	r.t.Helper()
	require.NoError(r.t, r.Flush(r.t.Context()))
}

func (r *counterRig) inSink() int64 {
	totals, _, err := r.sink.Read(r.t.Context(), []string{"k"}, nil)
	require.NoError(r.t, err)
	return totals[0]
}

// stored checks the count before a flush, and what the flush leaves in the sink.
func (r *counterRig) stored(want int64) {
	r.t.Helper()
	require.Equal(r.t, want, noError(r.Count(r.t.Context(), "k"))(r.t))
	r.flush()
	require.Equal(r.t, want, r.inSink())
}

var errFlusherDied = errors.New("the flusher died")

// A dyingSink stops a share of flushes, half before their merge and half after it.
type dyingSink struct {
	counter.Sink
	share float64
}

func (s dyingSink) Merge(ctx context.Context, t counter.Tally) error {
	roll := rand.Float64()
	if roll < s.share/2 {
		return errFlusherDied
	}
	if err := s.Sink.Merge(ctx, t); err != nil || roll >= s.share {
		return err
	}
	return errFlusherDied
}

func TestCounterStore(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		storetest.CounterStore(t, func(t *testing.T) counter.Store { return noError(b.fresh(t).store.Counters("c", nil))(t) })
	})
}

func TestThreeShardsLandOnThreeNodes(t *testing.T) {
	shared := clusterBackend(t, servers.RedisCluster(t))
	for _, name := range []string{"views", "likes", "}{x}", "%7D", "গাঁথুনি"} {
		b := shared.fresh(t)
		c := noError(b.store.Counters(name, &redisstore.CountersOptions{Shards: 3}))(t)
		for range 80 {
			require.NoError(t, c.Add(t.Context(), "{k}", 1))
		}
		require.Len(t, noError(b.keys("*:open"))(t), 3, name)
	}
}

func TestCounterNamesStayApart(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		for _, name := range []string{"a", "a.1", "a:b", "a%3Ab", "a}", "a%7D", "{a}", "\x00\xff"} {
			c := noError(b.store.Counters(name, &redisstore.CountersOptions{Shards: 1}))(t)
			require.Empty(t, noError(c.Read(t.Context(), []string{"k"}))(t), name)
			require.NoError(t, c.Add(t.Context(), "k", 1))
		}
	})
}

func TestCounterShardIsBounded(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		const keys = 2500 // more than a page of a scan
		ctx, c := t.Context(), noError(b.store.Counters("c", &redisstore.CountersOptions{Shards: 1, MaxKeys: keys}))(t)
		for i := range keys {
			require.NoError(t, c.Add(ctx, strconv.Itoa(i), 1))
		}
		require.ErrorIs(t, c.Add(ctx, "new", 1), counter.ErrFull)
		require.NoError(t, c.Add(ctx, "0", counter.MaxShardCount-1))
		require.ErrorIs(t, c.Add(ctx, "0", 1), counter.ErrFull)
		require.NoError(t, c.Seal(ctx))
		require.NoError(t, c.Add(ctx, "new", 1))
		counts := noError(c.Sealed(ctx))(t)[0].Counts
		require.Len(t, counts, keys)
		require.Equal(t, counter.MaxShardCount, counts["0"])
	})
}

func TestResentCounterCallsCountOnce(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		f := b.faulty(t)
		r := newCounterRig(t, f.store, &redisstore.CountersOptions{Shards: 1})
		r.add(1)
		r.flush()
		for i, step := range []string{":marks", "\r\nseal\r\n", "\r\nscan\r\n", "\r\ndrop\r\n", "\r\nread\r\n"} {
			f.loseReply(step)
			r.add(1)
			r.stored(int64(i + 2))
			require.Equal(t, i+1, f.lost())
		}
	})
}

func TestOldWriterMarksAgeOut(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, r := t.Context(), newCounterRig(t, b.store, &redisstore.CountersOptions{Shards: 1})
		r.add(1)
		for _, names := range noError(b.keys("*:marks"))(t) {
			for range 5 {
				require.NoError(t, b.client.HSet(ctx, names[0], "", 1).Err()) // begun in 1970
				require.NoError(t, r.another(b.store).Add(ctx, "k", 1))
			}
			require.Zero(t, b.client.HLen(ctx, names[0]).Val())
			require.EqualValues(t, 2, b.client.HLen(ctx, strings.Replace(names[0], ":marks", ":oldmarks", 1)).Val())
		}
		r.add(1)
		r.stored(7)
	})
}

func TestTwoCrashingFlushersOnRedis(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		r := newCounterRig(t, b.store, nil)
		var g errgroup.Group
		for range 2 {
			c := r.withSink(b.store, dyingSink{r.sink, 0.2})
			g.Go(func() (err error) {
				for i := 0; i < 500 && err == nil; i++ {
					if err = c.Add(t.Context(), "k", 20); err == nil && i%20 == 0 {
						if err = c.Flush(t.Context()); errors.Is(err, errFlusherDied) {
							err = nil
						}
					}
				}
				return err
			})
		}
		require.NoError(t, g.Wait())
		r.stored(20_000)
	})
}

func TestEvictionLosesOnlyUnflushedCounts(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		for evicted, want := range map[string]int64{"state": 113, "marks": 113, "open": 109, "sealed": 107, "*": 103} {
			b := b.fresh(t)
			r := newCounterRig(t, b.store, &redisstore.CountersOptions{Shards: 1})
			r.add(100)
			r.flush()
			r.add(6)
			require.NoError(t, noError(b.store.Counters("views", r.opts))(t).Seal(t.Context()))
			r.add(4)
			require.NoError(t, b.deleteKeys("*:"+evicted))
			r.add(3)
			r.stored(want)
			r.add(1)
			r.stored(want + 1)
		}
	})
}

func TestCountsSurviveTheirServer(t *testing.T) {
	t.Parallel()
	server := servers.StartRedis(t)
	b := nodeBackend(t, server.URL)
	r := newCounterRig(t, b.store, nil)
	r.add(100)
	r.flush()
	r.add(7)
	restartRedis(t, server, b)
	r.add(3)
	r.stored(103)

	// Snapshots with no epoch, an open one and a sealed one, each flushed past since.
	want := int64(103)
	for _, prepare := range []func() int64{
		func() int64 { return 0 },
		func() int64 { r.add(50); return 50 },
		func() int64 {
			r.add(50)
			require.ErrorIs(t, r.withSink(b.store, dyingSink{r.sink, 1}).Flush(t.Context()), errFlusherDied)
			return 50
		},
	} {
		want += prepare() + 50
		onNodes(t, b, "SAVE")
		for range 2 {
			r.add(25)
			r.flush()
		}
		restartRedis(t, server, b)
		r.stored(want)
		r.add(30)
		want += 30
		r.stored(want)
	}

	onNodes(t, b, "CONFIG", "SET", "maxmemory", "1")
	require.ErrorContains(t, r.Add(t.Context(), "k", 1), "OOM")
	onNodes(t, b, "CONFIG", "SET", "maxmemory", "0")
	r.add(1)
	r.stored(want + 1)
}

// These hashes are what the first release left after adding 5 to k and 1 to j, sealing,
// and adding 7 to k.
func TestUnflushedCountsOfTheFirstReleaseAreKept(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		for key, fields := range map[string]map[string]string{
			":v1:{counter:views.340}:marks":  {"": "1798786883247217", "BSK5N6R2FAZ5Q5M4G4DBFANBOL": "3"},
			":v1:{counter:views.340}:open":   {"": "0.BSK5N6R2FAZ5Q5M4G4DBFANBOL.1 1798786883249991", "k": "7"},
			":v1:{counter:views.340}:sealed": {"": "0.BSK5N6R2FAZ5Q5M4G4DBFANBOL.1 1798786883247196", "j": "1", "k": "5"},
			":v1:{counter:views.340}:state":  {"seq": "1798786883249991", "source": "0.BSK5N6R2FAZ5Q5M4G4DBFANBOL.1"},
		} {
			require.NoError(t, b.client.HSet(t.Context(), b.prefix+key, fields).Err())
		}
		r := newCounterRig(t, b.store, &redisstore.CountersOptions{Shards: 1})
		require.Equal(t, []int64{12, 1}, noError(r.Counts(t.Context(), []string{"k", "j"}))(t))
		r.add(3)
		r.stored(15)
		require.EqualValues(t, 1, noError(r.Count(t.Context(), "j"))(t))
	})
}

// Losing the server key has the effect of a restart, after which a hash holds two epochs.
func TestEpochsThatShareAHashAreDroppedOneByOne(t *testing.T) {
	b := nodeBackend(t, servers.StartRedis(t).URL)
	ctx, c := t.Context(), noError(b.store.Counters("c", &redisstore.CountersOptions{Shards: 1}))(t)
	for delta := range int64(3) {
		require.NoError(t, errors.Join(c.Add(ctx, "k", delta+1), c.Add(ctx, "k", 10), b.deleteKeys("*:server")))
	}
	require.NoError(t, c.Seal(ctx))
	onNodes(t, b, "CONFIG", "SET", "maxmemory", "1")
	left := noError(c.Sealed(ctx))(t)
	require.Len(t, left, 3)
	for i, tally := range left {
		require.Equal(t, map[string]int64{"k": int64(11 + i)}, tally.Counts)
		require.Equal(t, left[i:], noError(c.Sealed(ctx))(t))
		require.Equal(t, left[i:], noError(c.Read(ctx, []string{"k"}))(t))
		require.NoError(t, errors.Join(c.Drop(ctx, tally.Epoch), c.Drop(ctx, tally.Epoch)))
	}
	require.Empty(t, noError(b.keys("*:sealed"))(t))
}

func TestLiveKeyGoesDownInAFullShard(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		r := newCounterRig(t, b.store, &redisstore.CountersOptions{Shards: 1, MaxKeys: 1})
		r.add(5)
		require.ErrorIs(t, r.Add(t.Context(), "new", -1), counter.ErrFull)
		require.NoError(t, r.Add(t.Context(), "k", -7))
		r.stored(-2)
	})
}

func TestSubtractionsSurviveARestart(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		r := newCounterRig(t, b.store, &redisstore.CountersOptions{Shards: 1})
		for range 3 {
			r.add(2)
			require.NoError(t, r.Add(t.Context(), "k", -7))
			require.NoError(t, b.deleteKeys("*:server")) // so the next add sees a new server
		}
		r.stored(-15)
	})
}
