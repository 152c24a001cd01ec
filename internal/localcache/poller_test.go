package localcache_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/localcache"
)

func TestWaitersShareAPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls int
		var fault error
		p := localcache.NewPoller(2*time.Second, func(context.Context) error {
			polls++
			time.Sleep(time.Second)
			return fault
		})
		waitTogether := func() int {
			var wg sync.WaitGroup
			for range 10 {
				wg.Go(func() { assert.ErrorIs(t, p.Wait(t.Context()), fault) })
				time.Sleep(time.Millisecond)
			}
			wg.Wait()
			return polls
		}
		require.Equal(t, 1, waitTogether())
		require.Equal(t, 1, waitTogether())
		time.Sleep(time.Second)
		time.AfterFunc(500*time.Millisecond, p.Expire)
		require.Equal(t, 2, waitTogether(), "the interval runs from the start of a poll")
		require.Equal(t, 3, waitTogether(), "a poll that was running does not answer Expire")

		time.Sleep(time.Second)
		fault = errors.New("down")
		failed := waitTogether()
		fault = nil
		require.Equal(t, failed+1, waitTogether())
	})
}
