package kgs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/kgs"
)

func TestIDsCountFromTheEpoch(t *testing.T) {
	dhaka := time.FixedZone("Dhaka", 6*60*60)
	for _, epoch := range []time.Time{time.Unix(0, 0), time.Date(2029, 3, 26, 0, 0, 0, 999, dhaka)} {
		in2030(t, func(t *testing.T, store *faultyNodes) {
			s := must(kgs.NewSnowflake(store, &kgs.SnowflakeOptions{Epoch: epoch}))
			for range 3 {
				id := must(s.Next(t.Context()))
				now := time.Now()
				assert.Equal(t, now.UnixMilli()-epoch.UnixMilli(), id>>22)
				assert.Equal(t, now.UTC(), s.IDTime(id))
				assert.True(t, s.MinID(now) <= id && id < s.MinID(now.Add(time.Millisecond)))
				time.Sleep(2 * kgs.DefaultTerm)
			}

			// A release frees the node from the present on, whatever the epoch.
			must(s.Next(t.Context()))
			require.NoError(t, s.Release(t.Context()))
			lease := must(store.Lease(t.Context(), "other", time.Time{}, time.Minute))
			assert.Equal(t, 1, lease.Node, "node 0 is in use for this millisecond")
			time.Sleep(time.Millisecond)
			assert.Zero(t, kgs.IDNode(must(s.Next(t.Context()))))

			time.Sleep(70 * year)
			assert.ErrorIs(t, errOf(s.Next(t.Context())), kgs.ErrExhausted)
		})
	}
}

func TestEpochsThatCannotHoldThePresentAreRefused(t *testing.T) {
	in2030(t, func(t *testing.T, store *faultyNodes) {
		refused := func(epoch time.Time) {
			assert.ErrorIs(t, errOf(kgs.NewSnowflake(store, &kgs.SnowflakeOptions{Epoch: epoch})), kgs.ErrInvalid, epoch)
		}
		refused(time.Now().Add(time.Millisecond))
		refused(time.UnixMilli(-1))
		refused(time.Unix(1_288_834_974_657, 0)) // milliseconds taken for seconds

		s := must(kgs.NewSnowflake(store, &kgs.SnowflakeOptions{Epoch: time.Now()}))
		assert.Positive(t, must(s.Next(t.Context())))

		time.Sleep(10 * year)
		refused(time.Unix(0, 0))
	})
}

func TestARenewalRecordsALostEpochAgain(t *testing.T) {
	in2030(t, func(t *testing.T, first *faultyNodes) {
		store := &struct{ kgs.NodeStore }{first}
		s := must(kgs.NewSnowflake(store, &kgs.SnowflakeOptions{Epoch: time.Now()}))
		must(s.Next(t.Context()))

		time.Sleep(2 * kgs.DefaultTerm)
		store.NodeStore = kgs.NewMemoryNodeStore() // a replica that received nothing
		must(s.Next(t.Context()))
		assert.ErrorIs(t, errOf(newSnowflake(store).Next(t.Context())), kgs.ErrConflict)
	})
}
