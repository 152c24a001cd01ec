package storetest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/storetest"
	"github.com/gathuni/gathuni/ratelimit"
)

func TestLimitStore(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		storetest.LimitStore(t, func(t *testing.T) ratelimit.Store {
			store, err := ratelimit.NewMemoryStore(nil)
			require.NoError(t, err)
			return store
		})
	})
}

func TestLimitStoreOnClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := ratelimit.NewMemoryStore(nil)
		require.NoError(t, err)
		storetest.LimitStoreOnClock(t, store, time.Now(), func(now time.Time) { time.Sleep(time.Until(now)) })
	})
}
