package sqlstore

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/gathuni/gathuni/timeline"
)

// Changes tells every process which ids have changed, so that each can keep rows in
// memory for as long as they stay the same. A writer calls [Changes.AddTx] in the
// transaction that makes the change. Each process calls [Changes.Since] every second
// or two, and drops what that names.
//
// It keeps one row for each id that has ever changed, and needs no pruning.
type Changes struct{ named }

// Changes returns the changes of the given name, such as "profiles".
func (s *Store) Changes(ctx context.Context, name string) (*Changes, error) {
	n, err := s.openNamed(ctx, "changes", name)
	if err != nil {
		return nil, err
	}
	return &Changes{n}, nil
}

// AddTx records a change to each id, in the caller's transaction. It locks their rows,
// so call it once, as the transaction's last write.
func (c *Changes) AddTx(ctx context.Context, tx Tx, ids ...int64) error {
	q, err := c.s.in(tx)
	if err != nil {
		return err
	}
	return c.add(ctx, q, ids...)
}

func (c *Changes) add(ctx context.Context, tx session, ids ...int64) error {
	d := c.s.dialect
	stamp := d.pick(`pg_current_xact_id()`, `(SELECT COALESCE(max(stamp), 0) + 1 FROM gathuni_changes WHERE name = $1)`)
	// Two calls take their rows in the same order, and cannot deadlock.
	_, err := tx.exec(ctx, `
		INSERT INTO gathuni_changes (id, name, stamp)
		SELECT value, CAST($1 AS TEXT), `+stamp+` FROM `+d.intRows("$2")+` AS l WHERE TRUE
		ON CONFLICT (id, name) DO UPDATE SET stamp = excluded.stamp`,
		c.name, d.ints(slices.Compact(slices.Sorted(slices.Values(ids)))))
	return wrap("record changes", err)
}

// Since returns the ids whose changes have committed since the call that gave cursor,
// which is empty at first. It runs one query, whose time grows only with their number.
func (c *Changes) Since(ctx context.Context, cursor string) (timeline.Changes, error) {
	since := c.sincePostgres
	if c.s.dialect == SQLite {
		since = c.sinceSQLite
	}
	next, ids, known, err := since(ctx, cursor)
	changes := timeline.Changes{Cursor: next}
	if err == nil && known {
		err = json.Unmarshal([]byte(ids), &changes.IDs)
	}
	if err != nil {
		return timeline.Changes{}, wrap("read changes", err)
	}
	if !known || len(changes.IDs) > timeline.MaxChanges {
		return timeline.Changes{All: true, Cursor: next}, nil
	}
	return changes, nil
}

// changesLimit reads one more id than is returned, to tell that there are too many.
var changesLimit = " LIMIT " + strconv.Itoa(timeline.MaxChanges+1)

// sinceSQLite has the highest stamp as its cursor. With one writer, stamps commit in order.
func (c *Changes) sinceSQLite(ctx context.Context, cursor string) (next, ids string, known bool, err error) {
	var last *int64 // NULL matches no row
	if stamp, err := strconv.ParseInt(cursor, 10, 64); err == nil {
		last = &stamp
	}
	var highest int64
	err = c.s.db.queryRow(ctx, `SELECT
		(SELECT COALESCE(max(stamp), 0) FROM gathuni_changes WHERE name = $1),
		(SELECT json_group_array(id) FROM (SELECT id FROM gathuni_changes WHERE name = $1 AND stamp > $2`+changesLimit+`))`,
		c.name, last).Scan(&highest, &ids)
	return strconv.FormatInt(highest, 10), ids, last != nil && *last <= highest, err
}

// sincePostgres cannot use the highest stamp, since transaction 101 may commit after 103.
// Its cursor is the query's snapshot, such as "101:104:101": transaction 101 was running,
// and none from 104 on had ended. The next query asks for exactly those.
//
// After a crash or a failover a server may give the same numbers to other transactions.
// So the cursor also says when the server started, and when it last reset its statistics,
// which it does on recovering from a crash.
func (c *Changes) sincePostgres(ctx context.Context, cursor string) (next, ids string, known bool, err error) {
	lastServer, snapshot, found := strings.Cut(cursor, " ")
	var last *string // NULL matches no row
	if found {
		last = &snapshot
	}
	var server, current string
	err = c.s.db.queryRow(ctx, `SELECT
		concat(extract(epoch FROM pg_postmaster_start_time()), '/', (SELECT extract(epoch FROM stats_reset) FROM pg_stat_bgwriter)),
		pg_current_snapshot()::text,
		to_json(ARRAY(
			SELECT id FROM gathuni_changes WHERE name = $1
				AND stamp = ANY(ARRAY(SELECT pg_snapshot_xip($2::text::pg_snapshot)))
			UNION ALL
			SELECT id FROM gathuni_changes WHERE name = $1
				AND stamp >= (SELECT pg_snapshot_xmax($2::text::pg_snapshot)) AND stamp < (SELECT pg_snapshot_xmax(pg_current_snapshot()))`+
		changesLimit+`))::text`, c.name, last).Scan(&server, &current, &ids)
	return server + " " + current, ids, server == lastServer, err
}
