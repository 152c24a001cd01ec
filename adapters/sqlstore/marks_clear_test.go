package sqlstore_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
)

// likedPost returns marks on Postgres whose key "post" the users have marked, in their order.
func likedPost(t *testing.T, users ...int64) (*sqlstore.Store, *sqlstore.Marks) {
	t.Helper()
	store := backend{sqlstore.Postgres}.open(t)
	likes := sure(store.Marks(t.Context(), "likes"))
	for _, user := range users {
		sure(likes.Set(t.Context(), "post", user, true))
	}
	return store, likes
}

func unlikes(users ...int64) (marks []counter.Mark) {
	for _, user := range users {
		marks = append(marks, counter.Mark{Key: "post", User: user})
	}
	return marks
}

// awaitWaiters returns once n sessions wait for tx, or for another that does.
func awaitWaiters(t *testing.T, tx *sql.Tx, n int) {
	t.Helper()
	eventually(t, func() bool {
		var waiting int
		require.NoError(t, tx.QueryRow(`WITH RECURSIVE queue(pid) AS (SELECT pg_backend_pid()
			UNION SELECT l.pid FROM pg_locks AS l, queue WHERE NOT l.granted AND queue.pid = ANY(pg_blocking_pids(l.pid)))
			SELECT count(*) - 1 FROM queue`).Scan(&waiting))
		return waiting == n
	})
}

func TestClearTxIsShortOnlyWhenNoMarkIsLeft(t *testing.T) {
	for name, c := range map[string]struct {
		removed, cleared []int64
		left             int64
	}{
		"another removes one of its batch": {removed: []int64{2}, cleared: []int64{1, 3}, left: 2},
		"another removes its whole batch":  {removed: []int64{1, 2}, cleared: []int64{3, 4}, left: 1},
		"another removes all but one":      {removed: []int64{1, 2, 3, 4}, cleared: []int64{5}},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			store, likes := likedPost(t, 1, 2, 3, 4, 5)
			var cleared []int64
			var clearing errgroup.Group
			require.NoError(t, store.Tx(ctx, func(other *sql.Tx) error {
				sure(likes.SetAllTx(ctx, other, unlikes(c.removed...)))
				clearing.Go(func() error {
					return store.Tx(ctx, func(tx *sql.Tx) (err error) {
						cleared, err = likes.ClearTx(ctx, tx, "post", 2)
						return err
					})
				})
				awaitWaiters(t, other, 1)
				return nil
			}))
			require.NoError(t, clearing.Wait())
			require.ElementsMatch(t, c.cleared, cleared)
			require.Equal(t, []int64{c.left}, sure(likes.Counts(ctx, []string{"post"})))
		})
	}
}

func TestClearTxAndABatchOfUnlikesDoNotDeadlock(t *testing.T) {
	ctx := t.Context()
	store, likes := likedPost(t, 3, 2, 1) // so that the table's order is not the index's
	var both errgroup.Group
	require.NoError(t, store.Tx(ctx, func(holder *sql.Tx) error {
		sure(holder.Exec(`SELECT FROM gathuni_marks WHERE user_id = 2 FOR UPDATE`))
		both.Go(func() error {
			return store.Tx(ctx, func(tx *sql.Tx) error {
				_, err := likes.ClearTx(ctx, tx, "post", 3)
				return err
			})
		})
		both.Go(func() error {
			return store.Tx(ctx, func(tx *sql.Tx) error {
				_, err := likes.SetAllTx(ctx, tx, unlikes(1, 2, 3))
				return err
			})
		})
		awaitWaiters(t, holder, 2)
		return nil
	}))
	require.NoError(t, both.Wait())
	require.Equal(t, []int64{0}, sure(likes.Counts(ctx, []string{"post"})))
}
