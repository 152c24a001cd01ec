package keys_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/kgs"
)

func TestRecipePoolWithoutRowLocks(t *testing.T) {
	ctx, s := t.Context(), connect(t, schema(t))
	story := func(table string, claim func(context.Context, int) ([]string, error)) error {
		claimed := make([][]string, 4)
		race(t, s, table, len(claimed), func(i int) (err error) {
			claimed[i], err = claim(ctx, 10)
			return err
		})
		keys := slices.Concat(claimed...)
		require.Len(t, keys, 40)
		return check.Unique(keys)
	}

	// Read some free keys and mark them used, "in one transaction".
	execute(t, s, `CREATE TABLE lesson_pool AS SELECT 'key' || n AS key, false AS used FROM generate_series(1, 100) n`)
	caught(t, story("lesson_pool", func(ctx context.Context, n int) ([]string, error) {
		var keys string
		err := s.Tx(ctx, func(tx *sql.Tx) error {
			err := tx.QueryRowContext(ctx,
				`SELECT string_agg(key, ',') FROM (SELECT key FROM lesson_pool WHERE NOT used LIMIT $1) free`, n).Scan(&keys)
			if err == nil {
				_, err = tx.ExecContext(ctx, `UPDATE lesson_pool SET used = true WHERE key = ANY(string_to_array($1, ','))`, keys)
			}
			return err
		})
		return strings.Split(keys, ","), err
	}), "came 4 times")

	pool := sure(kgs.NewPool(sure(s.KeyPool(ctx, "links"))(t), &kgs.PoolOptions{Target: 100}))(t)
	require.NoError(t, pool.TopUp(ctx))
	require.NoError(t, story("gathuni_pool_keys", pool.Bundle))
}

// redisRanges takes each range with INCRBY.
type redisRanges struct{ client *redis.Client }

func (r redisRanges) Reserve(ctx context.Context, _ string, n int64) (int64, error) {
	end, err := r.client.IncrBy(ctx, "counter", n).Result()
	return end - n, err
}

func TestRecipeRangesFromRedis(t *testing.T) {
	ctx := t.Context()
	// The server saves its state, gives out one more range, and is killed.
	story := func(server *servers.Server, save func(), open func() kgs.RangeStore) error {
		bundle := func() []string { return sure(sure(kgs.NewRanges(open(), secret, nil))(t).Bundle(ctx, 100))(t) }
		keys := bundle()
		save()
		keys = append(keys, bundle()...)
		server.Kill()
		require.NoError(t, server.Start(ctx))
		return check.Unique(append(keys, bundle()...))
	}

	cache := servers.StartRedis(t)
	caught(t, story(cache,
		func() { require.NoError(t, dialRedis(t, cache).Save(ctx).Err()) },
		func() kgs.RangeStore { return redisRanges{dialRedis(t, cache)} }), "100 issued more than once")

	database := servers.StartPostgres(t)
	require.NoError(t, story(database,
		func() { execute(t, connect(t, database.URL), `CHECKPOINT`) },
		func() kgs.RangeStore { return sure(connect(t, database.URL).Ranges(ctx, "links"))(t) }))
}

func TestRecipeCheckThenInsertAnAlias(t *testing.T) {
	ctx, s := t.Context(), connect(t, schema(t))
	execute(t, s, `CREATE TABLE links (code TEXT PRIMARY KEY, url TEXT NOT NULL)`)
	// Four clients ask for one alias at once, each for a URL of its own.
	story := func(alias string, insert func(code, url string) error) error {
		told := make([][]check.Write[string, string], 4)
		race(t, s, "links", len(told), func(i int) error {
			url := fmt.Sprint("https://example.com/", i)
			err := insert(alias, url)
			if errors.Is(err, kgs.ErrTaken) {
				return nil
			}
			told[i] = []check.Write[string, string]{{Key: alias, Value: url}}
			return err
		})
		require.NotEmpty(t, slices.Concat(told...), "somebody gets the alias")
		return check.Kept(slices.Concat(told...), pairs[string, string](t, s, `SELECT code, url FROM links`))
	}

	// Look, and then put as a key-value store does.
	caught(t, story("hack26", func(code, url string) error {
		var taken bool
		if err := s.DB().QueryRowContext(ctx, `SELECT count(*) > 0 FROM links WHERE code = $1`, code).Scan(&taken); err != nil {
			return err
		}
		if taken {
			return kgs.ErrTaken
		}
		_, err := s.DB().ExecContext(ctx, `INSERT INTO links VALUES ($1, $2) ON CONFLICT (code) DO UPDATE SET url = $2`, code, url)
		return err
	}), "3 acknowledged but not kept")

	// Check and write in one step, as kgs.InsertFunc demands.
	require.NoError(t, story("hack27", func(code, url string) error {
		err := s.DB().QueryRowContext(ctx, `INSERT INTO links VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING code`, code, url).Scan(&code)
		if errors.Is(err, sql.ErrNoRows) {
			return kgs.ErrTaken
		}
		return err
	}))
}
