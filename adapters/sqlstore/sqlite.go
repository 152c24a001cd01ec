package sqlstore

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"
)

// MaxLockWait limits how long a SQLite write waits for this process's other
// writers, and again for other processes.
const MaxLockWait = 30 * time.Second

// SQLiteDSN returns the data source name that opens the file at path with
// modernc.org/sqlite or github.com/mattn/go-sqlite3: write-ahead log, a sync on
// every commit, foreign keys, a busy timeout and immediate transactions. Every
// character of path is part of the file's name, and the file's folder must exist.
func SQLiteDSN(path string) string {
	// Cleaning turns "" into ".", which fails to open where "" would be a
	// temporary database. The prefix does the like for ":memory:".
	path = filepath.Clean(path)
	if filepath.IsLocal(path) {
		path = "./" + path
	}
	// Each setting is spelled both ways, and a driver ignores what it does not know.
	return "file:" + url.PathEscape(path) + "?_txlock=immediate" +
		"&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)" +
		"&_busy_timeout=5000&_journal_mode=WAL&_synchronous=FULL&_foreign_keys=1"
}

// useWAL puts the file in write-ahead mode for good, so that readers and the
// writer never block each other even if the caller's data source name is plain.
func (s *Store) useWAL(ctx context.Context) error {
	return whileLocked(ctx, func() error {
		_, err := s.pool.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		return err
	})
}

// whileLocked repeats try while it fails with SQLITE_BUSY. That is known by
// SQLite's own words for it, since error types belong to the drivers.
func whileLocked(ctx context.Context, try func() error) error {
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		err := try()
		if err == nil || !strings.Contains(err.Error(), "database is locked") {
			return err
		}
		if time.Since(start) > MaxLockWait {
			return fmt.Errorf("%w: %w", ErrBusy, err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
