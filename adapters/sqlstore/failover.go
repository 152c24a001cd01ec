package sqlstore

import (
	"context"
	"strconv"
	"time"
)

// An asynchronous replica that is promoted lacks the primary's last commits, and so
// does not know all the keys and node numbers that were issued. What it does know is
// that it was promoted: Postgres numbers its histories, and each promotion or
// point-in-time recovery starts a higher timeline. When the timeline changes:
//
//   - a range counter skips ahead (ranges.go);
//   - a pool gives up its free keys (keypool.go);
//   - leases move to other node numbers (nodes.go).

// firstTimeline is that of a server that was never promoted, and of SQLite.
const firstTimeline = 1

// timeline returns the database's current timeline.
func (c session) timeline(ctx context.Context) (int64, error) {
	if c.s.dialect != Postgres {
		return firstTimeline, nil
	}
	// The name of each write-ahead log file starts with it, in hexadecimal.
	var hex string
	if err := c.queryRow(ctx, `SELECT substr(pg_walfile_name('0/1'), 1, 8)`).Scan(&hex); err != nil {
		return 0, wrap("read the timeline", err)
	}
	return strconv.ParseInt(hex, 16, 64)
}

// issue is [Store.write] for a step that hands out something unique. It tells fn
// the timeline.
//
// A Postgres tuned with synchronous_commit off forgets its last commits in a
// crash, and would hand the same out again, so this commit waits for the disk.
// Every process needs the same few rows, so a client that vanishes while it
// holds them is cut off after five seconds at most.
func (s *Store) issue(ctx context.Context, fn func(tx session, timeline int64) error) error {
	return s.write(ctx, func(tx session) error {
		if s.dialect == Postgres {
			_, err := tx.exec(ctx, `SELECT
				set_config('synchronous_commit', COALESCE(NULLIF(current_setting('synchronous_commit'), 'off'), 'on'), true),
				`+lowerTimeout("idle_in_transaction_session_timeout", 5*time.Second))
			if err != nil {
				return wrap("begin", err)
			}
		}
		timeline, err := tx.timeline(ctx)
		if err != nil {
			return err
		}
		return fn(tx, timeline)
	})
}
