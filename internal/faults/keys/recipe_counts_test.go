package keys_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/servers"
)

const (
	link        = "link"
	createTotal = `CREATE TABLE total AS SELECT 'link' AS key, 0::bigint AS n`
	addToTotal  = `UPDATE total SET n = n + $1`
)

func usualTotal(t *testing.T, s *sqlstore.Store) map[string]int64 {
	return pairs[string, int64](t, s, `SELECT key, n FROM total`)
}

// hundredClicks checks counts after 100 clicks, with no fault that may lose any.
func hundredClicks(counts map[string]int64) error {
	clicks := map[string]int64{link: 100}
	return check.Clicks(counts, clicks, clicks, 0)
}

var errCrash = errors.New("the flusher stops here")

// A crash is what becomes of a flusher at its write to SQL.
type crash func(write func() error) error

func survive(write func() error) error    { return write() }
func crashBefore(func() error) error      { return errCrash }
func crashAfter(write func() error) error { return errors.Join(write(), errCrash) }

type crashingSink struct {
	counter.Sink
	crash crash
}

func (s crashingSink) Merge(ctx context.Context, tally counter.Tally) error {
	return s.crash(func() error { return s.Sink.Merge(ctx, tally) })
}

// flushStory has one flusher crash and a second finish, first with a recipe that
// reads by the given command and then with the library.
func flushStory(t *testing.T, read string, fault crash) (recipe, library error) {
	ctx, s, client := t.Context(), connect(t, schema(t)), dialRedis(t, servers.StartRedis(t))
	twice := func(flush func(crash) error) {
		require.ErrorIs(t, flush(fault), errCrash)
		require.NoError(t, flush(survive))
	}

	execute(t, s, createTotal)
	require.NoError(t, client.IncrBy(ctx, link, 100).Err())
	twice(func(c crash) error {
		if sure(client.Exists(ctx, link).Result())(t) == 0 {
			return nil
		}
		n := sure(client.Do(ctx, read, link).Int64())(t)
		if err := c(func() error { execute(t, s, addToTotal, n); return nil }); err != nil || read == "GETDEL" {
			return err
		}
		return client.DecrBy(ctx, link, n).Err()
	})

	sink, shards := sure(s.Sink(ctx, "clicks"))(t), sure(sure(redisstore.New(client, nil))(t).Counters("clicks", nil))(t)
	start := func(c crash) *counter.Sharded {
		return sure(counter.New(crashingSink{sink, c}, &counter.Options{Store: shards}))(t)
	}
	require.NoError(t, start(survive).Add(ctx, link, 100))
	twice(func(c crash) error { return start(c).Flush(ctx) })
	totals, _, err := sink.Read(ctx, []string{link}, nil)
	require.NoError(t, err)
	return hundredClicks(usualTotal(t, s)), hundredClicks(map[string]int64{link: totals[0]})
}

func TestRecipeAddToSQLThenDecrement(t *testing.T) {
	recipe, library := flushStory(t, "GET", crashAfter)
	caught(t, recipe, "counts 200 of 100")
	require.NoError(t, library)
}

func TestRecipeGetDelThenAddToSQL(t *testing.T) {
	recipe, library := flushStory(t, "GETDEL", crashBefore)
	caught(t, recipe, "100 clicks lost")
	require.NoError(t, library)
}

// usualBuckets adds each batch as it comes, and takes no notice of its id.
type usualBuckets struct{ *sqlstore.Store }

func (s usualBuckets) Apply(ctx context.Context, batch counter.BucketBatch) error {
	return s.Tx(ctx, func(tx *sql.Tx) error {
		for _, b := range batch.Buckets {
			if _, err := tx.ExecContext(ctx, addToTotal, b.Count); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestRecipeClickBatchWithNoID(t *testing.T) {
	dsn, proxy := proxied(t, schema(t))
	ctx, s := t.Context(), connect(t, dsn)
	// The batch commits, the reply is lost, and the batch is delivered again.
	story := func(to counter.Applier) {
		recorder, now := sure(counter.NewRecorder(to, nil))(t), time.Now()
		for range 100 {
			require.NoError(t, recorder.Record(link, now))
		}
		proxy.LoseReply(commitMessage)
		require.Error(t, recorder.Flush(ctx))
		require.NoError(t, recorder.Flush(ctx))
	}

	execute(t, s, createTotal)
	story(usualBuckets{s})
	caught(t, hundredClicks(usualTotal(t, s)), "counts 200 of 100")

	buckets := sure(counter.NewBuckets(sure(s.Buckets(ctx, "clicks"))(t), nil))(t)
	story(buckets)
	require.NoError(t, hundredClicks(map[string]int64{link: sure(buckets.Total(ctx, link))(t)}))
}

func TestRecipeLikeThenIncrement(t *testing.T) {
	ctx, s := t.Context(), connect(t, schema(t))
	// Ten users like a post, and the first three send their request again.
	story := func(like func(user int64)) map[string]int64 {
		for i := range int64(13) {
			like(1 + i%10)
		}
		return map[string]int64{link: 10}
	}

	execute(t, s, createTotal+`; CREATE TABLE likes (liker BIGINT PRIMARY KEY)`)
	likes := story(func(user int64) {
		execute(t, s, `INSERT INTO likes VALUES ($1) ON CONFLICT DO NOTHING`, user)
		execute(t, s, addToTotal, 1)
	})
	caught(t, check.Counts(usualTotal(t, s), likes), "counts 13 of 10")

	marks := sure(counter.NewMarks(sure(s.Marks(ctx, "likes"))(t), nil))(t)
	likes = story(func(user int64) { sure(marks.Mark(ctx, link, user))(t) })
	require.NoError(t, check.Counts(map[string]int64{link: sure(marks.Count(ctx, link))(t)}, likes))
}
