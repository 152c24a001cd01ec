// Package bounds_test tries the stated bounds of the primitives and the adapters, in a
// process whose memory is capped. It needs no server.
package bounds_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/bounds"
	"github.com/gathuni/gathuni/kgs"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/ratelimit"
	"github.com/gathuni/gathuni/timeline"
)

const (
	huge    = math.MaxInt
	forever = time.Duration(math.MaxInt64)
)

func TestMain(m *testing.M) { bounds.Main(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestBase62(t *testing.T) {
	bounds.Number(t, "MaxWidth", base62.ErrInvalid, base62.MaxWidth, huge, func(n int) error { return bounds.Err(base62.EncodeFixed(1, n)) })
	zeros := strings.Repeat("0", 8*base62.MaxTextBytes)
	bounds.Try(t, "MaxTextBytes", base62.ErrInvalid, func(s string) error { return bounds.Err(base62.Decode(s)) },
		zeros[:base62.MaxTextBytes], zeros[:base62.MaxTextBytes+1], zeros)
}

func TestKeys(t *testing.T) {
	bad, ranges := kgs.ErrInvalid, kgs.NewMemoryRangeStore()
	pool := func(o kgs.PoolOptions) error { return bounds.Err(kgs.NewPool(kgs.NewMemoryPoolStore(), &o)) }
	source := must(kgs.NewPool(kgs.NewMemoryPoolStore(), nil))
	bounds.Number(t, "MaxPoolTarget", bad, kgs.MaxPoolTarget, huge, func(n int) error { return pool(kgs.PoolOptions{Target: n}) })
	bounds.Number(t, "MaxPoolInterval", bad, kgs.MaxPoolInterval, forever, func(d time.Duration) error { return pool(kgs.PoolOptions{Interval: d}) })
	bounds.Number(t, "MaxWidth", bad, kgs.MaxWidth, huge, func(n int) error { return pool(kgs.PoolOptions{Width: n}) })
	bounds.Number(t, "MaxBundleSize", bad, kgs.MaxBundleSize, huge, func(n int) error { return bounds.Err(kgs.New(source, &kgs.Options{BundleSize: n})) })
	bounds.Number(t, "MaxTimeout", bad, kgs.MaxTimeout, forever, func(d time.Duration) error { return bounds.Err(kgs.New(source, &kgs.Options{Timeout: d})) })
	bounds.Number(t, "MaxTerm", bad, kgs.MaxTerm, forever, func(d time.Duration) error {
		return bounds.Err(kgs.NewSnowflake(kgs.NewMemoryNodeStore(), &kgs.SnowflakeOptions{Term: d}))
	})
	bounds.Text(t, "MaxFingerprintBytes", bad, kgs.MaxFingerprintBytes, func(s string) error { return bounds.Err(ranges.Reserve(t.Context(), s, 1)) })
}

func TestRateLimits(t *testing.T) {
	bad, second := ratelimit.ErrInvalid, ratelimit.Limit{Count: 1, Per: time.Second}
	open := func(o ratelimit.Options) error { return bounds.Err(ratelimit.New(second, &o)) }
	limiter := must(ratelimit.New(second, nil))
	bounds.Number(t, "MaxKeys", bad, ratelimit.MaxKeys, huge, func(n int) error { return open(ratelimit.Options{MaxKeys: n}) })
	bounds.Text(t, "MaxNameBytes", bad, ratelimit.MaxNameBytes, func(s string) error { return open(ratelimit.Options{Name: s}) })
	bounds.Text(t, "MaxKeyBytes", bad, ratelimit.MaxKeyBytes, func(s string) error { return bounds.Err(limiter.Allow(t.Context(), s)) })
	bounds.Number(t, "MaxPer", bad, ratelimit.MaxPer, forever, func(d time.Duration) error {
		return bounds.Err(ratelimit.New(ratelimit.Limit{Count: 1, Per: d}, nil))
	})
	rule := func(i int) ratelimit.Rule { return ratelimit.Rule{Name: fmt.Sprint("r", i), Limit: second} }
	bounds.List(t, "MaxRules", bad, ratelimit.MaxRules, 20_000, rule, func(r []ratelimit.Rule) error { return bounds.Err(ratelimit.NewGroup(r, nil)) })
	bounds.List(t, "MaxRules in Also", bad, ratelimit.MaxRules-1, 20_000, rule, func(r []ratelimit.Rule) error { return open(ratelimit.Options{Also: r}) })
}

func TestPagination(t *testing.T) {
	bad, secret := pagination.ErrInvalid, make([]byte, 32)
	open := func(o pagination.Options) error {
		return bounds.Err(pagination.New(secret, func(n int64) int64 { return n }, &o))
	}
	bounds.Number(t, "MaxLimit", bad, pagination.MaxLimit, huge, func(n int) error { return open(pagination.Options{MaxLimit: n}) })
	bounds.List(t, "MaxOldSecrets", bad, pagination.MaxOldSecrets, 20_000, func(int) []byte { return secret },
		func(old [][]byte) error { return open(pagination.Options{OldSecrets: old}) })
	bounds.List(t, "MaxColumns", bad, pagination.MaxColumns, 20_000, func(i int) pagination.Column[int] {
		return pagination.Column[int]{Name: fmt.Sprint("c", i), Value: func(k int) any { return k }}
	}, func(c []pagination.Column[int]) error {
		return bounds.Err(pagination.NewOrder(pagination.Dollar, c...))
	})
	codec := must(pagination.NewCodec[string](secret, nil))
	bounds.Try(t, "MaxCursorBytes", pagination.ErrCursor, func(s string) error { return bounds.Err(codec.Decode("q", s)) },
		must(codec.Encode("q", strings.Repeat("x", 3000))), strings.Repeat("A", 16<<20))
}

func TestEvents(t *testing.T) {
	bad := events.ErrInvalid
	with := func(change func(*events.Event)) error {
		e := events.Event{ID: "1", Topic: "t", Time: time.Unix(1, 0), Data: []byte("1")}
		change(&e)
		return e.Validate()
	}
	bounds.Text(t, "MaxNameBytes of a topic", bad, events.MaxNameBytes, func(s string) error { return with(func(e *events.Event) { e.Topic = s }) })
	bounds.Text(t, "MaxNameBytes of an id", bad, events.MaxNameBytes, func(s string) error { return with(func(e *events.Event) { e.ID = s }) })
	bounds.Text(t, "MaxNameBytes of a group", bad, events.MaxNameBytes, func(s string) error {
		return must(events.NewMemoryLog(nil)).Subscribe("t", s, func(context.Context, events.Event) error { return nil })
	})
	bounds.Text(t, "MaxKeyBytes", bad, events.MaxKeyBytes, func(s string) error { return with(func(e *events.Event) { e.Key = s }) })
	digits := []byte(strings.Repeat("1", 16<<20))
	bounds.Number(t, "MaxDataBytes", bad, events.MaxDataBytes, len(digits), func(n int) error { return with(func(e *events.Event) { e.Data = digits[:n] }) })
	bounds.Number(t, "MaxConcurrency", bad, events.MaxConcurrency, huge, func(n int) error {
		return bounds.Err(events.NewMemoryLog(&events.MemoryLogOptions{Concurrency: n}))
	})
}

func TestCounters(t *testing.T) {
	bad, ctx, c := counter.ErrInvalid, t.Context(), must(counter.New(counter.NewMemorySink(), nil))
	bounds.Text(t, "MaxKeyBytes", bad, counter.MaxKeyBytes, func(s string) error { return c.Add(ctx, s, 1) })
	bounds.Number(t, "MaxDelta", bad, counter.MaxDelta, math.MaxInt64, func(n int64) error { return c.Add(ctx, "k", n) })
	bounds.List(t, "MaxBatch", bad, counter.MaxBatch, 100_000, func(int) string { return "k" }, func(k []string) error { return bounds.Err(c.Counts(ctx, k)) })
	bounds.Number(t, "MaxShards", bad, counter.MaxShards, huge, func(n int) error {
		return bounds.Err(counter.NewMemoryStore(&counter.MemoryStoreOptions{Shards: n}))
	})
	buckets, from := must(counter.NewBuckets(counter.NewMemoryBucketStore(), nil)), time.Unix(6e8, 0)
	bounds.Number(t, "MaxPoints", bad, counter.MaxPoints, 5e7, func(n int) error {
		return bounds.Err(buckets.Series(ctx, "k", from, from.Add(time.Duration(n)*time.Minute), time.Minute))
	})
	t.Run("MaxKeys, lowered", func(t *testing.T) {
		store := must(counter.NewMemoryStore(&counter.MemoryStoreOptions{MaxKeys: 100}))
		fill(t, 100, counter.ErrFull, func(i int) error { return store.Add(ctx, fmt.Sprint(i), 1) })
	})
}

func TestTimelines(t *testing.T) {
	bad, feed := timeline.ErrInvalid, must(timeline.NewMemoryFeed(nil))
	open := func(o timeline.Options) error { return bounds.Err(timeline.NewMemoryFeed(&o)) }
	bounds.Number(t, "MaxCap", bad, timeline.MaxCap, huge, func(n int) error { return open(timeline.Options{Cap: n}) })
	bounds.Number(t, "MaxBatch", bad, timeline.MaxBatch, huge, func(n int) error { return open(timeline.Options{Batch: n}) })
	bounds.Number(t, "MaxRebuilds", bad, timeline.MaxRebuilds, huge, func(n int) error { return open(timeline.Options{Rebuilds: n}) })
	bounds.Number(t, "MaxLimit", bad, timeline.MaxLimit, huge, func(n int) error {
		return bounds.Err(feed.Home(t.Context(), 1, timeline.Query{Limit: n}))
	})
}

// fill offers a store a hundred times what it has room for. It must take exactly room.
func fill(t *testing.T, room int, full error, add func(i int) error) {
	t.Helper()
	for i := 1; i <= 100*room; i++ {
		if i <= room {
			require.NoError(t, add(i))
		} else {
			require.ErrorIs(t, add(i), full)
		}
	}
}
