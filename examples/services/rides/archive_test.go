package main

import (
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
)

// hungBlobs answers no Put before a time.
type hungBlobs struct {
	blob.Store
	until  time.Time
	stored atomic.Int64
}

func (b *hungBlobs) Put(ctx context.Context, _ string, _ io.Reader, _ blob.Headers) (int64, error) {
	select {
	case <-time.After(time.Until(b.until)):
		b.stored.Add(1)
		return 0, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func TestAHungArchiveHoldsUpNobody(t *testing.T) {
	batch, err := events.New(pingTopic, "instance", pingBatchType, strings.Repeat("x", 500_000))
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		const batches = 80 // more than a log in memory holds for one group
		blobs := &hungBlobs{until: time.Now().Add(2 * time.Minute)}
		shared, err := events.NewMemoryLog(nil)
		require.NoError(t, err)
		var watched atomic.Int64
		require.NoError(t, shared.Watch(pingTopic, time.Now(), func(context.Context, events.Event) error { watched.Add(1); return nil }))
		a, err := openArchive(blobs, shared)
		require.NoError(t, err)

		var running sync.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		running.Go(func() { assert.NoError(t, shared.Run(ctx)) })
		assert.NoError(t, a.runAround(ctx, func(ctx context.Context) error {
			for range batches {
				time.Sleep(pingInterval)
				assert.NoError(t, a.Publish(ctx, batch))
			}
			synctest.Wait()
			assert.EqualValues(t, batches, watched.Load())
			assert.Zero(t, blobs.stored.Load())
			time.Sleep(3 * time.Minute)
			return nil
		}))
		stop()
		running.Wait()
		assert.Positive(t, a.missed.Load())
		assert.EqualValues(t, batches, blobs.stored.Load()+a.missed.Load())
		assert.Greater(t, blobs.stored.Load(), int64(batches/2), "what fitted has waited")
	})
}
