//go:build !race

package bounds_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
)

func TestFullOutboxBatches(t *testing.T) {
	db, err := sql.Open("sqlite", sqlstore.SQLiteDSN(filepath.Join(t.TempDir(), "bounds.db")))
	require.NoError(t, err)
	defer db.Close()
	store, err := sqlstore.New(db, sqlstore.SQLite, nil)
	require.NoError(t, err)
	outbox, err := store.Outbox(t.Context())
	require.NoError(t, err)
	e := events.Event{ID: "1", Topic: "t", Time: time.Unix(1, 0), Data: []byte("1")}
	require.NoError(t, outbox.Publish(t.Context(), slices.Repeat([]events.Event{e}, sqlstore.MaxOutboxEvents)...))
	// JSON encoders like to write six bytes for each "<", and must double each backslash.
	for _, pair := range []string{"<<", `\\`} {
		e.Data = []byte(`"` + strings.Repeat(pair, events.MaxDataBytes/2-1) + `"`)
		require.NoError(t, outbox.Publish(t.Context(), slices.Repeat([]events.Event{e}, sqlstore.MaxOutboxBytes/events.MaxDataBytes)...))
	}
}
