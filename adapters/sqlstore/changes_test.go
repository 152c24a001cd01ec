package sqlstore_test

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/timeline"
)

// A changeReader writes changes and reads them in turn.
type changeReader struct {
	*sqlstore.Changes
	t      *testing.T
	store  *sqlstore.Store
	cursor string
}

func newChangeReader(t *testing.T, store *sqlstore.Store) *changeReader {
	r := &changeReader{Changes: sure(store.Changes(t.Context(), "profiles")), t: t, store: store}
	require.True(t, r.next().All)
	return r
}

func (r *changeReader) commit(ids ...int64) {
	require.NoError(r.t, r.store.Tx(r.t.Context(), func(tx *sql.Tx) error { return r.AddTx(r.t.Context(), tx, ids...) }))
}

func (r *changeReader) next() timeline.Changes {
	changes := sure(r.Since(r.t.Context(), r.cursor))
	r.cursor = changes.Cursor
	return changes
}

func TestChangesCommitWithTheCallersTransaction(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		ctx, r, undo := t.Context(), newChangeReader(t, b.open(t)), errors.New("undo")
		other := sure(r.store.Changes(ctx, "other"))
		require.Equal(t, undo, r.store.Tx(ctx, func(tx *sql.Tx) error {
			require.NoError(t, r.AddTx(ctx, tx, 1))
			return undo
		}))
		require.NoError(t, r.store.Tx(ctx, func(tx *sql.Tx) error { return other.AddTx(ctx, tx, 2) }))
		r.commit()
		require.Empty(t, r.next().IDs)
		for range 2 {
			r.commit(4, 3, 4)
			require.ElementsMatch(t, []int64{3, 4}, r.next().IDs)
		}
		require.ErrorIs(t, r.AddTx(ctx, nil, 1), sqlstore.ErrInvalid)
	})
}

func TestAChangeThatCommitsLateIsNotMissed(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		r := newChangeReader(t, backend{sqlstore.Postgres}.open(t))
		slow := sure(r.store.DB().BeginTx(t.Context(), nil))
		require.NoError(t, r.AddTx(t.Context(), slow, 1))
		r.commit(2)
		require.Equal(t, []int64{2}, r.next().IDs)
		require.Empty(t, r.next().IDs, "an open transaction makes nothing repeat")
		require.NoError(t, slow.Commit())
		require.Equal(t, []int64{1}, r.next().IDs)
	})
}

func TestAnythingMayHaveChangedAfterACrash(t *testing.T) {
	t.Run("Postgres", func(t *testing.T) {
		server := servers.StartPostgres(t)
		r := newChangeReader(t, backend{sqlstore.Postgres}.connect(t, server.URL))
		server.Kill()
		require.NoError(t, server.Start(t.Context()))
		require.Eventually(t, func() bool { return errOfSince(r) == nil }, time.Minute, 10*time.Millisecond)
		require.True(t, r.next().All)
		r.commit(1)
		require.Equal(t, []int64{1}, r.next().IDs)
	})
}

func errOfSince(r *changeReader) error {
	_, err := r.Since(r.t.Context(), r.cursor)
	return err
}
