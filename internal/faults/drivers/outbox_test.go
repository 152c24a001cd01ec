package drivers

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/events"
)

func TestTheOutboxServesSeveralGroups(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		t.Parallel()
		store, ctx := s.open(t), t.Context()
		outbox := must(store.Outbox(ctx))
		require.NoError(t, outbox.AddGroup(ctx, "orders", "retired"))
		require.NoError(t, store.Tx(ctx, func(tx *sql.Tx) error {
			var batch []events.Event
			for n := range 30 {
				batch = append(batch, must(events.New("orders", strconv.Itoa(n%3), "placed", n)))
			}
			return outbox.Add(ctx, tx, append(batch, must(events.New("unread", "", "", 0)))...)
		}))

		var calls, handled atomic.Int64
		failAtFirst := func(context.Context, events.Event) error {
			if calls.Add(1) <= 3 {
				return errors.New("down")
			}
			handled.Add(1)
			return nil
		}
		log := must(events.NewMemoryLog(nil))
		require.NoError(t, log.Subscribe("orders", "payment", failAtFirst))
		require.NoError(t, log.Watch("orders", time.Now(), failAtFirst))
		var running sync.WaitGroup
		running.Go(func() { assert.NoError(t, log.Run(ctx)) })
		t.Cleanup(running.Wait)
		runRelay(t, outbox, log)

		require.Eventually(t, func() bool { return handled.Load() == 60 }, time.Minute, 10*time.Millisecond)
		require.EqualValues(t, 1, must(outbox.Prune(ctx, "unread", 0)))
		require.Equal(t, map[string]int64{"orders": 30}, must(outbox.Pending(ctx)))
		require.NoError(t, outbox.RetireGroup(ctx, "orders", "retired"))
		require.Eventually(t, func() bool { return len(must(outbox.Pending(ctx))) == 0 }, time.Minute, 10*time.Millisecond)
	})
}
