package localcache_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/localcache"
)

func has(c *localcache.Cache[int, int], key int) bool {
	_, found := c.Get(key)
	return found
}

func TestAStaleFillIsRefused(t *testing.T) {
	c := localcache.New[int, int](time.Hour, 100, nil)
	for _, invalidate := range []func(){func() { c.Invalidate(1) }, c.InvalidateAll} {
		values, err := c.Load([]int{1}, func([]int) ([]int, error) {
			invalidate()
			return []int{7}, nil
		})
		require.NoError(t, err)
		require.Equal(t, []int{7}, values)
		require.False(t, has(c, 1))
		require.True(t, c.Put(c.Ticket(), 1, 8))
		invalidate()
		require.False(t, has(c, 1))
	}
}

func TestValuesExpireFromTheStartOfTheirFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := localcache.New[int, int](10*time.Second, 100, nil)
		ticket := c.Ticket()
		time.Sleep(4 * time.Second)
		c.Put(ticket, 1, 5)
		c.Merge(c.Ticket(), 1, func(old int) int { return old + 1 })
		time.Sleep(5 * time.Second)
		value, _ := c.Get(1)
		require.Equal(t, 6, value)
		time.Sleep(time.Second)
		require.False(t, has(c, 1))
	})
}

func TestSizeIsBounded(t *testing.T) {
	c := localcache.New[int](time.Hour, 100, func(size int) int { return size })
	for key := range 1000 {
		c.Put(c.Ticket(), key, 10)
		c.Put(c.Ticket(), key, 10)
	}
	for key := range 1000 {
		if key < 990 || key >= 996 {
			require.Equal(t, key >= 996, has(c, key), key)
		}
	}
}

func TestAWriterAlwaysReadsItsOwnWrite(t *testing.T) {
	c := localcache.New[int, int64](time.Hour, 4, nil)
	var stored atomic.Int64
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 2000 {
				written := stored.Add(1)
				c.Invalidate(1)
				read, _ := c.LoadOne(t.Context(), 1, func() (int64, error) { return stored.Load(), nil })
				assert.GreaterOrEqual(t, read, written)
			}
		})
	}
	wg.Wait()
}

func TestConcurrentMissesShareAFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := localcache.New[int, int64](time.Hour, 100, nil)
		var fetches atomic.Int64
		load := func(ctx context.Context) (int64, error) {
			return c.LoadOne(ctx, 1, func() (int64, error) {
				fetches.Add(1)
				time.Sleep(time.Second)
				return 7, nil
			})
		}
		var wg sync.WaitGroup
		for range 10 {
			wg.Go(func() { _, _ = load(t.Context()) })
		}
		synctest.Wait()
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := load(impatient)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		wg.Wait()
		require.EqualValues(t, 1, fetches.Load())
	})
}

func TestKeepRefusesValues(t *testing.T) {
	c := localcache.New[int, int](time.Hour, 100, nil)
	c.Keep = func(value int) bool { return value > 0 }
	values, err := c.Load([]int{0, 1}, func(keys []int) ([]int, error) { return keys, nil })
	require.NoError(t, err)
	require.Equal(t, []int{0, 1}, values)
	require.Equal(t, []bool{false, true}, []bool{has(c, 0), has(c, 1)})
}
