package timeline_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

func TestLosingAnyStateListLosesNoPost(t *testing.T) {
	const stateLists = 4 // which are the first that a feed begins
	for lost := range stateLists {
		synctest.Test(t, func(t *testing.T) {
			app, cache := newAppTables(), &lossyCache{Cache: newCache(t), server: "a"}
			app.follow(3, 2, true)
			p := warmProcess(t, app, cache, timeline.Options{Threshold: 1})
			app.post(2, 1) // pulled, and so in no home list
			pass(settleTime)
			require.Equal(t, timeline.StateList, cache.keys[lost].Kind)
			require.NoError(t, cache.Drop(ctx, cache.keys[lost]))
			pass(settleTime)
			require.Equal(t, []int64{1}, p.home(1))
		})
	}
}

func TestProcessesThatStartTogetherKeepTheFirstCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, cache := newAppTables(), newCache(t)
		late := sourceProcess(t, app, &lateCache{cache, func() {
			require.NoError(t, sourceProcess(t, app, cache, timeline.Options{}).Drain(ctx))
			app.post(2, 1)
			app.post(2, 2)
		}}, timeline.Options{})
		require.NoError(t, late.Drain(ctx))
		require.EqualValues(t, 2, late.Stats().Delivered)
	})
}

// stalledSource cannot read followers, so no fan-out ends.
type stalledSource struct{ *appTables }

func (stalledSource) Followers(context.Context, int64, int64, int) ([]int64, error) {
	return nil, errDown
}

func TestCheckpointWaitsForAStalledFanOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, cache := newAppTables(), newCache(t)
		app.follow(1, 2, true)
		stalled := sourceProcess(t, stalledSource{app}, cache, timeline.Options{}).run(t)
		pass(warmUp)
		require.Empty(t, stalled.home(1))
		app.post(2, 1)
		pass(5 * time.Minute)
		stalled.crash()
		next := sourceProcess(t, app, cache, timeline.Options{}).run(t)
		pass(settleTime)
		require.Equal(t, []int64{1}, next.home(1))
		require.Zero(t, next.Stats().Rebuilds)
	})
}

// A splitCache is one process's connection to a cluster, in which the node of the home
// lists can be replaced while the node of the state stays.
type splitCache struct {
	timeline.Cache
	replaced atomic.Bool
}

func (c *splitCache) Servers(context.Context) ([]string, error) {
	if c.replaced.Load() {
		return []string{"state", "new primary"}, nil
	}
	return []string{"state", "old primary"}, nil
}

func (c *splitCache) Push(ctx context.Context, keys []timeline.Key, id int64) error {
	if c.replaced.Load() && keys[0].Kind != timeline.StateList {
		return nil // the new primary takes it
	}
	return c.Cache.Push(ctx, keys, id)
}

func TestDeliveryToANewPrimaryDoesNotCountForTheOldOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, cluster := newAppTables(), newCache(t)
		cutOff := warmProcess(t, app, &splitCache{Cache: cluster}, timeline.Options{})
		connection := &splitCache{Cache: cluster}
		moved := sourceProcess(t, app, connection, timeline.Options{})
		require.NoError(t, moved.Drain(ctx))

		connection.replaced.Store(true) // after its check of the servers
		app.post(2, 1)
		require.NoError(t, moved.Drain(ctx))
		pass(settleTime)
		require.Equal(t, []int64{1}, cutOff.home(1))
	})
}
