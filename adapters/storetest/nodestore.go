package storetest

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/kgs"
)

// NodeStore checks a [kgs.NodeStore].
func NodeStore(t *testing.T, open func(t *testing.T) kgs.NodeStore) {
	var never time.Time
	t.Run("RenewalOnlyMovesForward", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		a := call(s.Lease(ctx, "a", never, time.Hour)).ok(t)
		require.WithinDuration(t, time.Now(), a.Now, time.Hour)
		require.Equal(t, [3]int64{0, 0, a.Now.Add(time.Hour).UnixMilli()}, leaseSpan(a))
		require.Equal(t, leaseSpan(a), leaseSpan(call(s.Lease(ctx, "a", never, time.Second)).ok(t)))
		floor := a.Now.Add(24 * time.Hour)
		a = call(s.Lease(ctx, "a", floor, time.Minute)).ok(t)
		require.Equal(t, [3]int64{0, 0, floor.Add(time.Minute).UnixMilli()}, leaseSpan(a))
		require.Equal(t, 1, call(s.Lease(ctx, "A", never, time.Hour)).ok(t).Node)
	})
	t.Run("ANodeThatRanOutPassesOn", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		call(s.Lease(ctx, "a", never, time.Millisecond)).ok(t)
		time.Sleep(30 * time.Millisecond)
		a := call(s.Lease(ctx, "a", never, time.Millisecond)).ok(t)
		require.Zero(t, a.From.UnixMilli(), "its owner may still renew it")
		time.Sleep(30 * time.Millisecond)
		b := call(s.Lease(ctx, "b", never, time.Hour)).ok(t)
		require.Equal(t, [3]int64{0, a.Until.UnixMilli(), b.Now.Add(time.Hour).UnixMilli()}, leaseSpan(b))
		require.NoError(t, s.Release(ctx, "a", never), "too late to matter")
		require.Equal(t, 1, call(s.Lease(ctx, "a", never, time.Hour)).ok(t).Node)
	})
	t.Run("ReleaseGivesBackOnlyTheUnused", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		unused := call(s.Lease(ctx, "a", never, time.Hour)).ok(t).Now.Add(-time.Second)
		require.NoError(t, s.Release(ctx, "a", unused))
		require.NoError(t, s.Release(ctx, "a", never))
		require.NoError(t, s.Release(ctx, "", never))
		call(s.Lease(ctx, "b", never, time.Hour)).ok(t)
		require.NoError(t, s.Release(ctx, "b", never), "held at From")
		c := call(s.Lease(ctx, "c", never, time.Millisecond)).ok(t)
		require.Equal(t, [3]int64{0, unused.UnixMilli(), c.Now.UnixMilli() + 1}, leaseSpan(c))
		require.NoError(t, s.Release(ctx, "c", c.Now.Add(time.Hour)), "held at Until")
		time.Sleep(30 * time.Millisecond)
		d := call(s.Lease(ctx, "d", never, time.Hour)).ok(t)
		require.Equal(t, [3]int64{0, c.Until.UnixMilli(), d.Now.Add(time.Hour).UnixMilli()}, leaseSpan(d))
		require.NoError(t, s.Release(ctx, "d", d.Now.Add(time.Hour/2)))
		require.Equal(t, 1, call(s.Lease(ctx, "d", never, time.Hour)).ok(t).Node, "node 0 is used up to a time to come")
	})
	t.Run("RefusalsAndResendsTakeNoNode", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		call(s.Lease(ctx, "", never, time.Hour)).fails(t, kgs.ErrInvalid)
		call(s.Lease(ctx, "a", never, time.Millisecond-1)).fails(t, kgs.ErrInvalid)
		call(s.Lease(endedContext(t), "a", never, time.Hour)).fails(t, context.Canceled)
		require.ErrorIs(t, s.Release(endedContext(t), "a", never), context.Canceled)
		eightWorkers(t, func(int) error { return call(s.Lease(ctx, "b", never, time.Hour)).err })
		require.Equal(t, 1, call(s.Lease(ctx, "c", never, time.Hour)).ok(t).Node)
	})
	t.Run("IDsKeepToOneEpoch", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		epoch := time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC)
		require.ErrorIs(t, s.RecordEpoch(endedContext(t), time.Now()), context.Canceled)
		next := func(epoch time.Time) outcome[int64] {
			return call(call(kgs.NewSnowflake(s, &kgs.SnowflakeOptions{Epoch: epoch})).ok(t).Next(ctx))
		}
		first := next(epoch).ok(t)
		require.WithinDuration(t, time.Now(), epoch.Add(time.Duration(first>>22)*time.Millisecond), time.Hour)
		next(time.Time{}).fails(t, kgs.ErrConflict)
		next(epoch.Add(time.Millisecond)).fails(t, kgs.ErrConflict)
		require.NoError(t, s.RecordEpoch(ctx, epoch.Add(time.Microsecond).In(time.FixedZone("Dhaka", 6*60*60))))
		require.Equal(t, 1, kgs.IDNode(next(epoch).ok(t)), "those that were refused took no node")
	})
	t.Run("TheUnixEpochIsRecordedToo", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		require.NoError(t, s.RecordEpoch(ctx, time.UnixMilli(0)))
		require.ErrorIs(t, s.RecordEpoch(ctx, time.UnixMilli(1)), kgs.ErrConflict)
	})
	t.Run("OneEpochWinsTheFirstCall", func(t *testing.T) {
		s := open(t)
		requireOneWinner(t, func(worker int) error { return s.RecordEpoch(t.Context(), time.Unix(int64(worker), 0)) })
	})
	t.Run("RacersFillEveryNodeOnce", func(t *testing.T) {
		s, ctx, nodes := open(t), t.Context(), make([]int, kgs.MaxNodes)
		eightWorkers(t, func(w int) error {
			for i := w; i < len(nodes); i += 8 {
				lease, err := s.Lease(ctx, fmt.Sprint(i), never, time.Hour)
				if err != nil {
					return err
				}
				nodes[i] = lease.Node
			}
			return nil
		})
		for want, node := range slices.Sorted(slices.Values(nodes)) {
			require.Equal(t, want, node)
		}
		call(s.Lease(ctx, "late", never, time.Hour)).fails(t, kgs.ErrFull)
		require.NoError(t, s.Release(ctx, "500", never))
		require.Equal(t, nodes[500], call(s.Lease(ctx, "late", never, time.Hour)).ok(t).Node)
	})
}

func leaseSpan(l kgs.NodeLease) [3]int64 {
	return [3]int64{int64(l.Node), l.From.UnixMilli(), l.Until.UnixMilli()}
}
