//go:build linux || darwin

package keys_test

import (
	"database/sql"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/testkit/check"
	"github.com/gathuni/gathuni/internal/testkit/faultrun"
	"github.com/gathuni/gathuni/kgs"
)

// TestFullDisk runs in a child, as the limit on file size holds for a whole process.
func TestFullDisk(t *testing.T) {
	if childArgs() == nil {
		require.NoError(t, spawn(t, func(line string) { t.Log(line) }, "disk").wait())
		return
	}
	seed, rounds := faultrun.Seed(t), faultrun.Length(8, 100)
	for name, story := range map[string]func(*testing.T, *rand.Rand, int){
		"RangeFile": fillRangeFile, "SQLite": fillSQLite,
	} {
		t.Run(name, func(t *testing.T) {
			story(t, rand.New(rand.NewPCG(seed, 0)), rounds)
			faultrun.Count(t, "fault: disk full", rounds)
		})
	}
}

func fillRangeFile(t *testing.T, rng *rand.Rand, rounds int) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "ranges")
	require.ErrorIs(t, faultrun.UntilDiskFull(t, 10, func() error {
		_, err := kgs.OpenFileRangeStore(ctx, path)
		return err
	}), syscall.EFBIG)
	require.Empty(t, sure(os.ReadDir(filepath.Dir(path)))(t), "half a file would be refused for ever")

	open := func() *kgs.Generator {
		ranges := sure(kgs.NewRanges(sure(kgs.OpenFileRangeStore(ctx, path))(t), secret, nil))(t)
		return sure(kgs.New(ranges, &kgs.Options{BundleSize: bundleSize}))(t)
	}
	keys, issued := open(), []string{}
	for round := range rounds {
		// The cut falls within the last record, or leaves no room at all.
		size := sure(os.Stat(path))(t).Size() - 1 - rng.Int64N(150)
		if round%3 == 2 {
			size = 0
		}
		require.ErrorIs(t, faultrun.UntilDiskFull(t, size, func() error {
			key, err := keys.Next(ctx)
			if err == nil {
				issued = append(issued, key)
			}
			return err
		}), syscall.EFBIG)
		if round%2 == 1 {
			keys = open()
		}
		issued = append(issued, draw(t, 3*bundleSize, keys.Next)...)
	}
	require.NoError(t, check.Unique(issued))
	faultrun.Count(t, "op: keys or ids drawn (file)", len(issued))
}

func fillSQLite(t *testing.T, rng *rand.Rand, rounds int) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "orders.db")
	open := func() (*sqlstore.Store, *sqlstore.Outbox) {
		db := sure(sql.Open("sqlite", sqlstore.SQLiteDSN(path)))(t)
		t.Cleanup(func() { db.Close() })
		s := sure(sqlstore.New(db, sqlstore.SQLite, nil))(t)
		return s, sure(s.Outbox(ctx))(t)
	}
	s, outbox := open()
	execute(t, s, `CREATE TABLE orders (id TEXT PRIMARY KEY, times BIGINT)`)
	var acknowledged []check.Write[string, int64]
	tried := 0
	order := func() error {
		tried++
		id := strconv.Itoa(tried)
		err := s.Tx(ctx, func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, `INSERT INTO orders VALUES ($1, 1)`, id); err != nil {
				return err
			}
			return outbox.Add(ctx, tx, sure(events.New("orders", id, "order.placed", strings.Repeat("x", 3000)))(t))
		})
		if err == nil {
			acknowledged = append(acknowledged, check.Write[string, int64]{Key: id, Value: 1})
		}
		return err
	}
	for round := range rounds {
		require.ErrorContains(t, faultrun.UntilDiskFull(t, rng.Int64N(300_000), order), "disk")
		require.NoError(t, order(), "space is back")
		if round%2 == 1 {
			require.NoError(t, s.DB().Close())
			s, outbox = open()
		}
	}

	stored := pairs[string, int64](t, s, `SELECT id, times FROM orders`)
	require.NoError(t, check.Kept(acknowledged, stored))
	var mu sync.Mutex
	published := map[string]int64{}
	relayAll(t, outbox, func(e events.Event) {
		mu.Lock()
		defer mu.Unlock()
		published[e.Key]++
	})
	require.NoError(t, check.Counts(published, stored), "one event for each order, and no other")
	var integrity string
	require.NoError(t, s.DB().QueryRowContext(ctx, `PRAGMA integrity_check`).Scan(&integrity))
	require.Equal(t, "ok", integrity)
	faultrun.Count(t, "op: rows committed with an event", len(acknowledged))
}
