package redisstore_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/internal/testkit/faultproxy"
	"github.com/gathuni/gathuni/timeline"
)

// noError unwraps a result, as in noError(f())(t).
func noError[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		require.NoError(tb, err)
		return value
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestStoreRefusesBadInput(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		for i, err := range []error{
			errorOf(redisstore.New(nil, nil)),
			errorOf(redisstore.New((*redis.Client)(nil), nil)),
			errorOf(redisstore.New(b.client, &redisstore.Options{Prefix: "{a}"})),
			errorOf(redisstore.New(b.client, &redisstore.Options{Prefix: strings.Repeat("a", redisstore.MaxPrefixBytes+1)})),
			errorOf(redisstore.New(b.client, &redisstore.Options{Timeout: -1})),
			errorOf(b.store.Timelines(&redisstore.TimelinesOptions{Copies: redisstore.MaxCopies + 1})),
			errorOf(b.store.Counters("", nil)),
			errorOf(b.store.Counters("c", &redisstore.CountersOptions{Shards: 257})),
			errorOf(b.store.Counters("c", &redisstore.CountersOptions{MaxKeys: -1})),
		} {
			require.ErrorIs(t, err, redisstore.ErrInvalid, "case %d", i)
		}
	})
}

func TestCallsEndWhileTheServerHangs(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, b backend) {
		f, keys := b.faulty(t), []timeline.Key{{User: 1}}
		patient := timelinesOn(t, f.store)
		hasty := timelinesOn(t, noError(redisstore.New(f.client, &redisstore.Options{Prefix: b.prefix, Timeout: 20 * time.Millisecond}))(t))
		require.NoError(t, patient.Push(t.Context(), keys, 1))

		f.each((*faultproxy.Proxy).Hang)
		require.ErrorIs(t, hasty.Push(t.Context(), keys, 1), context.DeadlineExceeded)
		ctx, cancel := context.WithCancel(t.Context())
		defer time.AfterFunc(20*time.Millisecond, cancel).Stop()
		require.ErrorIs(t, patient.Push(ctx, keys, 1), context.Canceled)

		f.each((*faultproxy.Proxy).Refuse)
		require.Error(t, patient.Push(t.Context(), keys, 1))
		f.each((*faultproxy.Proxy).Heal)
		require.Eventually(t, func() bool { return patient.Push(t.Context(), keys, 1) == nil }, 10*time.Second, 10*time.Millisecond)
	})
}

// onNodes runs a command on every primary.
func onNodes(t *testing.T, b backend, args ...any) {
	t.Helper()
	require.NoError(t, b.eachNode(func(ctx context.Context, node *redis.Client) error { return node.Do(ctx, args...).Err() }))
}
