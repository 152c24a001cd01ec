package storetest

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/timeline"
)

// changesMissNothing checks a method that returns [timeline.Changes], given a write that
// changes one id. Readers poll while writers race, so commits come out of order.
func changesMissNothing(
	t *testing.T, since func(context.Context, string) (timeline.Changes, error), change func(id int64) error,
) {
	ctx := t.Context()
	require.NoError(t, change(pastFloat-1))
	first := call(since(ctx, "")).ok(t)
	require.Equal(t, timeline.Changes{All: true, Cursor: first.Cursor}, first)
	require.NotEmpty(t, first.Cursor)
	call(since(endedContext(t), first.Cursor)).fails(t, context.Canceled)

	var mu sync.Mutex
	var seen []int64
	cursor := first.Cursor
	poll := func() error {
		mu.Lock()
		defer mu.Unlock()
		changes, err := since(ctx, cursor)
		seen, cursor = append(seen, changes.IDs...), changes.Cursor
		return err
	}
	want := make([]int64, 48)
	eightWorkers(t, func(w int) (err error) {
		for i := w; i < len(want) && err == nil; i += 8 {
			want[i] = pastFloat + int64(i)
			if err = change(want[i]); err == nil {
				err = poll()
			}
		}
		return err
	})
	slices.Sort(seen)
	require.Equal(t, want, slices.Compact(seen))
	require.Subset(t, call(since(ctx, first.Cursor)).ok(t).IDs, want, "a cursor can be used again")
	last := call(since(ctx, cursor)).ok(t)
	require.False(t, last.All)
	require.Empty(t, last.IDs)
}
