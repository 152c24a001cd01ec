package bounds_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
)

// stall is a go-redis hook that answers each command itself, once release is closed.
type stall struct {
	commands atomic.Int64
	release  chan struct{}
}

func (*stall) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*stall) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (s *stall) ProcessHook(redis.ProcessHook) redis.ProcessHook {
	return func(context.Context, redis.Cmder) error {
		s.commands.Add(1)
		<-s.release
		return nil
	}
}

func TestMaxCalls(t *testing.T) {
	client := redis.NewClient(&redis.Options{Dialer: noDial, ContextTimeoutEnabled: true})
	defer client.Close()
	synctest.Test(t, func(t *testing.T) {
		server := &stall{release: make(chan struct{})}
		client.AddHook(server)
		store, err := redisstore.New(client, nil)
		require.NoError(t, err)
		places, err := redisstore.NewGeo[int64](store, "places", nil)
		require.NoError(t, err)
		for range 3 * redisstore.MaxCalls {
			require.ErrorIs(t, places.Split(t.Context(), "wh0r"), context.DeadlineExceeded)
		}
		require.EqualValues(t, redisstore.MaxCalls, server.commands.Load())
		close(server.release)
		require.NoError(t, places.Split(t.Context(), "wh0r"))
	})
}

func TestMaxLockWait(t *testing.T) {
	for _, sameStore := range []bool{true, false} {
		for held, want := range map[time.Duration]error{sqlstore.MaxLockWait - time.Second: nil, time.Hour: sqlstore.ErrBusy} {
			synctest.Test(t, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "bounds.db")
				open := func() *sqlstore.Store {
					// A plain name has no busy timeout, which would pass in real time.
					db, err := sql.Open("sqlite", path)
					require.NoError(t, err)
					t.Cleanup(func() { require.NoError(t, db.Close()) })
					store, err := sqlstore.New(db, sqlstore.SQLite, nil)
					require.NoError(t, err)
					return store
				}
				holder := open()
				waiter := holder
				if !sameStore {
					waiter = open()
				}
				var wg sync.WaitGroup
				var waited error
				require.NoError(t, holder.Tx(t.Context(), func(*sql.Tx) error {
					wg.Go(func() { waited = waiter.Tx(t.Context(), func(*sql.Tx) error { return nil }) })
					time.Sleep(held)
					return nil
				}))
				wg.Wait()
				require.ErrorIs(t, waited, want)
			})
		}
	}
}
