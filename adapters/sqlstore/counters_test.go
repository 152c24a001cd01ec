package sqlstore_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
)

var errFlusherCrashed = errors.New("the flusher crashed")

// crashingSink stops a fifth of its merges, half before the commit and half after.
type crashingSink struct {
	counter.Sink
	random *rand.Rand
}

func (s crashingSink) Merge(ctx context.Context, t counter.Tally) error {
	switch s.random.IntN(10) {
	case 0:
		return errFlusherCrashed
	case 1:
		return errors.Join(s.Sink.Merge(ctx, t), errFlusherCrashed)
	}
	return s.Sink.Merge(ctx, t)
}

func TestTwoCrashingFlushersCountExactly(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, dsn, live := t.Context(), b.create(t), sure(counter.NewMemoryStore(nil))
		var g errgroup.Group
		for seed := range uint64(2) {
			sink := crashingSink{sure(b.connect(t, dsn).Sink(ctx, "views")), rand.New(rand.NewPCG(seed, 1))}
			c := sure(counter.New(sink, &counter.Options{Store: live}))
			g.Go(func() error {
				for range 50 {
					if err := errors.Join(c.Add(ctx, "k", 200), c.Flush(ctx)); err != nil && !errors.Is(err, errFlusherCrashed) {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(t, g.Wait())
		sink := sure(b.connect(t, dsn).Sink(ctx, "views"))
		c := sure(counter.New(sink, &counter.Options{Store: live}))
		require.EqualValues(t, 20_000, sure(c.Count(ctx, "k")))
		require.NoError(t, c.Flush(ctx))
		require.EqualValues(t, 20_000, sure(sure(counter.New(sink, nil)).Count(ctx, "k")))
	})
}

func TestLostOrRestoredShardsNeverDouble(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, live := t.Context(), sure(counter.NewMemoryStore(nil))
		sink := sure(b.open(t).Sink(ctx, "views"))
		c := sure(counter.New(sink, &counter.Options{Store: live}))
		require.NoError(t, c.Add(ctx, "k", 100))
		snapshot := sure(live.Read(ctx, []string{"k"}))[0]
		require.NoError(t, errors.Join(c.Flush(ctx), sink.Merge(ctx, snapshot), c.Add(ctx, "k", 7)))

		c = sure(counter.New(sink, nil)) // the shards are lost, and the 7 with them
		require.NoError(t, errors.Join(c.Add(ctx, "k", 3), c.Flush(ctx), sink.Merge(ctx, snapshot)))
		require.EqualValues(t, 103, sure(c.Count(ctx, "k")))
	})
}

func TestLostRepliesCountOnce(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		ctx := t.Context()
		s, proxy := behindProxy(t)
		views := sure(counter.New(sure(s.Sink(ctx, "views")), nil))
		likes := sure(counter.NewMarks(sure(s.Marks(ctx, "likes")), nil))
		clicks := sure(counter.NewBuckets(sure(s.Buckets(ctx, "clicks")), nil))
		batch := counter.BucketBatch{ID: "b", Made: time.Now(), Buckets: []counter.Bucket{{Key: "k", Minute: 1, Count: 100}}}
		require.NoError(t, views.Add(ctx, "k", 100))
		flush := func() error { return views.Flush(ctx) }
		// Each write runs twice: once with a reply lost, at its commit or part of the
		// way through, and once whole. The second step therefore adds 5 twice.
		for i, step := range []struct {
			lose  string
			write func() error
			count func(context.Context, string) (int64, error)
			key   string
			want  int64
		}{
			{commitMessage, flush, views.Count, "k", 100},
			{`"added":5`, func() error { return errors.Join(views.Add(ctx, "j", 5), flush()) }, views.Count, "j", 10},
			{"post:1", func() error { _, err := likes.Mark(ctx, "post:1", 1); return err }, likes.Count, "post:1", 1},
			{commitMessage, func() error { return likes.Flush(ctx) }, likes.Count, "post:1", 1},
			{"post:1", func() error { _, err := likes.Unmark(ctx, "post:1", 1); return err }, likes.Count, "post:1", 0},
			{`"post:1":-1`, func() error { return likes.Flush(ctx) }, likes.Count, "post:1", 0},
			{commitMessage, func() error { return clicks.Apply(ctx, batch) }, clicks.Total, "k", 100},
		} {
			proxy.LoseReply(step.lose)
			require.Error(t, step.write(), "step %d", i)
			require.Equal(t, i+1, proxy.Lost())
			require.NoError(t, step.write(), "step %d", i)
			require.Equal(t, step.want, sure(step.count(ctx, step.key)), "step %d", i)
		}
	})
}

func TestLikesWaitForNoLockedRow(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		ctx, s := t.Context(), backend{sqlstore.Postgres}.open(t)
		likes := sure(s.Marks(ctx, "likes"))
		sure(likes.Set(ctx, "k", 1, true))
		sure(likes.Fold(ctx))
		sure(likes.Set(ctx, "k", 2, true))

		tx := sure(s.DB().BeginTx(ctx, nil))
		sure(tx.ExecContext(ctx, `SELECT FROM gathuni_marks, gathuni_mark_totals, gathuni_mark_deltas FOR UPDATE`))
		soon, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		require.False(t, sure(likes.Fold(soon)))
		require.True(t, sure(likes.Set(soon, "k", 3, true)))
		require.Equal(t, []int64{3}, sure(likes.Counts(soon, []string{"k"})))
		require.NoError(t, tx.Rollback())
	})
}

func TestBacklogsClearInBatches(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, s := t.Context(), b.open(t)
		likes, clicks := sure(s.Marks(ctx, "n")), sure(s.Buckets(ctx, "n"))
		const numbers = `WITH RECURSIVE l (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM l WHERE i < 2500) `
		sure(s.DB().ExecContext(ctx, numbers+`INSERT INTO gathuni_mark_deltas (name, key, amount) SELECT 'n', 'k', 1 FROM l`))
		sure(s.DB().ExecContext(ctx, numbers+`INSERT INTO gathuni_bucket_batches SELECT 'n', CAST(i AS TEXT), i FROM l`))
		for _, more := range []bool{true, false} {
			require.Equal(t, more, sure(likes.Fold(ctx)))
			require.Equal(t, []int64{2500}, sure(likes.Counts(ctx, []string{"k"})))
		}
		require.NoError(t, clicks.Prune(ctx, time.Now()))
		var left int
		require.NoError(t, s.DB().QueryRowContext(ctx,
			`SELECT (SELECT count(*) FROM gathuni_mark_deltas) + (SELECT count(*) FROM gathuni_bucket_batches)`).Scan(&left))
		require.Zero(t, left)
	})
}

func TestNamesDoNotMix(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, s, keys := t.Context(), b.open(t), []string{"k"}
		// Each name does the same, and must find no trace of those before it.
		for i, name := range []string{"a", "A", `a'; --`} {
			require.Zero(t, sure(sure(s.Ranges(ctx, name)).Reserve(ctx, fmt.Sprint(i), 5)))

			pool := sure(s.KeyPool(ctx, name))
			require.Equal(t, 2, sure(pool.Add(ctx, []string{"x", "y"})))
			require.Len(t, sure(pool.Claim(ctx, 1)), 1)
			require.Equal(t, 1, sure(pool.Free(ctx)))

			sink, tally := sure(s.Sink(ctx, name)), counter.Tally{Epoch: counter.Epoch{Source: "s", Seq: 1}, Counts: map[string]int64{"k": 5}}
			require.NoError(t, sink.Merge(ctx, tally))
			totals, latest, err := sink.Read(ctx, keys, []string{"s"})
			require.NoError(t, err)
			require.Equal(t, []int64{5}, totals)
			require.Equal(t, []counter.Tally{tally}, latest)

			marks := sure(s.Marks(ctx, name))
			require.Equal(t, []bool{false}, sure(marks.Marked(ctx, 1, keys)))
			require.True(t, sure(marks.Set(ctx, "k", 1, true)))
			sure(marks.Fold(ctx))
			require.True(t, sure(marks.Set(ctx, "k", 2, true)))
			require.Equal(t, []int64{2}, sure(marks.Counts(ctx, keys)))

			buckets, one := sure(s.Buckets(ctx, name)), []counter.Bucket{{Key: "k", Count: 1}}
			require.NoError(t, buckets.Apply(ctx, counter.BucketBatch{ID: "old", Made: time.Unix(1, 0), Buckets: one}))
			require.NoError(t, buckets.Apply(ctx, counter.BucketBatch{ID: "new", Made: time.Unix(9, 0), Buckets: one}))
			require.NoError(t, buckets.Prune(ctx, time.Unix(5, 0)))
			require.Equal(t, []int64{2}, sure(buckets.Totals(ctx, keys)))
			require.Equal(t, []int64{2}, sure(buckets.Sums(ctx, "k", 0, 1, 1)))
		}
		for _, bad := range []string{"", "a\x00", "\xff", strings.Repeat("a", sqlstore.MaxNameBytes+1)} {
			_, err := s.Marks(ctx, bad)
			require.ErrorIs(t, err, sqlstore.ErrInvalid)
		}
	})
}
