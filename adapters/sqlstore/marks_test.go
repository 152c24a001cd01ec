package sqlstore_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
)

func TestBatchesOfMarksFromTwoProcessesReportEachChangeOnce(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, dsn, keys := t.Context(), b.create(t), []string{"a", `"ক'`}
		processes := []*sqlstore.Marks{sure(b.connect(t, dsn).Marks(ctx, "n")), sure(b.connect(t, dsn).Marks(ctx, "n"))}
		var reported [2]atomic.Int64
		var wg sync.WaitGroup
		for seed := range uint64(32) {
			wg.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for range 15 {
					key, amount := random.IntN(2), 1-2*random.Int64N(2)
					changed, err := processes[seed%2].Set(ctx, keys[key], 1+random.Int64N(5), amount > 0)
					if assert.NoError(t, err) && changed {
						reported[key].Add(amount)
					}
				}
			})
		}
		wg.Wait()
		stored := make([]int64, 2)
		for user := range int64(5) {
			for key, marked := range sure(processes[0].Marked(ctx, 1+user, keys)) {
				if marked {
					stored[key]++
				}
			}
		}
		require.Equal(t, stored, []int64{reported[0].Load(), reported[1].Load()})
		require.Equal(t, stored, sure(processes[1].Counts(ctx, keys)))
	})
}

func TestMarksJoinATransaction(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, store, keys := t.Context(), b.open(t), []string{"a", "b"}
		likes := sure(store.Marks(ctx, "likes"))
		setAll := func(outcome error, marks ...counter.Mark) (changed []bool, err error) {
			err = store.Write(ctx, func(tx *sqlstore.WriteTx) (err error) {
				if changed, err = likes.SetAllTx(ctx, tx, marks); err != nil {
					return err
				}
				return outcome
			})
			return changed, err
		}
		like := func(key string, user int64) counter.Mark { return counter.Mark{Key: key, User: user, Marked: true} }
		sure(setAll(nil, like("b", 1), like("a", 1), like("a", 1<<62+1)))
		sure(likes.Fold(ctx))
		require.Equal(t, []bool{true, false, true, false},
			sure(setAll(nil, counter.Mark{Key: "b", User: 1}, like("a", 1), like("a", 3), counter.Mark{Key: "a", User: 4})))
		_, err := setAll(errRefused, like("a", 5))
		require.ErrorIs(t, err, errRefused)
		for _, bad := range []counter.Mark{like("a", 6), like("", 7), like("a", 0)} {
			_, err = setAll(nil, like("a", 6), bad)
			require.ErrorIs(t, err, counter.ErrInvalid)
		}
		require.Equal(t, []int64{3, 0}, sure(likes.Counts(ctx, keys)))

		clearSome := func(key string) (users []int64) {
			require.NoError(t, store.Write(ctx, func(tx *sqlstore.WriteTx) (err error) {
				users, err = likes.ClearTx(ctx, tx, key, 2)
				return err
			}))
			slices.Sort(users)
			return users
		}
		require.Equal(t, []int64{1, 3}, clearSome("a"))
		require.Equal(t, []int64{1, 0}, sure(likes.Counts(ctx, keys)))
		require.Equal(t, []int64{1<<62 + 1}, clearSome("a"))
		require.Empty(t, clearSome("b"))
		for _, table := range []string{"gathuni_marks", "gathuni_mark_deltas", "gathuni_mark_totals"} {
			require.Zero(t, rowCount(t, store, table), table)
		}
	})
}
