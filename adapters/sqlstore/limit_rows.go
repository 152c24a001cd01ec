package sqlstore

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/ratelimit"
)

// limitRows holds a batch's rows by id, those that are not in the table too.
type limitRows map[string]*limitRow

type limitRow struct {
	record  ratelimit.Record
	err     error // why the record could not be read; it fails only the calls that need it
	isNew   bool
	changed bool
}

// readRows returns the rows, and the database's time once it has them.
func (l *Limits) readRows(ctx context.Context, q session, ids []string) (limitRows, time.Time, error) {
	d := l.s.dialect
	return l.queryRows(ctx, q, ids, `SELECT value,
		COALESCE((SELECT record FROM gathuni_limits WHERE id = value), ''), `+d.pick(d.clock(), "0")+`
		FROM `+d.textRows("$1")+` AS l`)
}

// lockRows is readRows, and keeps others from changing the rows. On Postgres only a row
// that exists can be locked, so missing ones are inserted, empty. Every transaction locks
// in the order of the ids, so none can deadlock.
func (l *Limits) lockRows(ctx context.Context, tx session, ids []string) (limitRows, time.Time, error) {
	d := l.s.dialect
	if d == SQLite { // the transaction has the whole database
		return l.readRows(ctx, tx, ids)
	}
	return l.queryRows(ctx, tx, ids, `INSERT INTO gathuni_limits AS old (id, record, expires_us)
		SELECT value, '', 0 FROM `+d.textRows("$1")+` AS l ORDER BY pos
		ON CONFLICT (id) DO UPDATE SET record = old.record
		RETURNING id, record, `+d.clock())
}

// queryRows runs a query that returns an id, a record and Postgres's time for each of ids.
func (l *Limits) queryRows(ctx context.Context, q session, ids []string, query string) (limitRows, time.Time, error) {
	type result struct {
		id, record string
		micros     int64
	}
	results, err := queryAll(ctx, q, func(rows sqlrows.Row) (r result, err error) {
		err = rows.Scan(&r.id, &r.record, &r.micros)
		return r, err
	}, query, l.s.dialect.texts(ids))
	if err != nil {
		return nil, time.Time{}, err
	}

	rows := make(limitRows, len(results))
	var micros int64
	for _, r := range results {
		row := &limitRow{isNew: r.record == ""}
		row.err = row.record.UnmarshalText([]byte(r.record))
		rows[r.id] = row
		micros = max(micros, r.micros)
	}
	if l.s.dialect == SQLite { // its SQL clock has only milliseconds
		now, err := SQLite.now(ctx, q)
		return rows, now, err
	}
	return rows, time.UnixMicro(micros), nil
}

func (l *Limits) saveRows(ctx context.Context, tx session, rows limitRows) error {
	type saved struct {
		ID      string `json:"id"`
		Record  string `json:"record"`
		Expires int64  `json:"expires"`
	}
	var changed []saved
	for id, row := range rows {
		if !row.changed {
			continue
		}
		text, err := row.record.MarshalText()
		if err != nil {
			return err
		}
		// A whole minute seldom changes, so most updates leave the index on it alone.
		expires := row.record.FullAt().Truncate(time.Minute).Add(time.Minute)
		changed = append(changed, saved{id, string(text), expires.UnixMicro()})
	}
	if len(changed) == 0 {
		return nil
	}
	_, err := tx.exec(ctx, `INSERT INTO gathuni_limits (id, record, expires_us)
		SELECT value->>'id', value->>'record', CAST(value->>'expires' AS BIGINT)
		FROM `+l.s.dialect.jsonRows("$1")+` WHERE true
		ON CONFLICT (id) DO UPDATE SET record = excluded.record, expires_us = excluded.expires_us`, jsonList(changed))
	return err
}

// A prune is due each second, and after so many new rows. It may delete more rows than
// were added since the last one, so a stream of new keys cannot outrun it.
const (
	limitPruneAfterRows = 100
	limitPruneExtraRows = 400
)

// pruneIfDue deletes some expired rows. It comes last in a transaction and waits for no
// lock, so it cannot deadlock.
func (l *Limits) pruneIfDue(ctx context.Context, tx session, rows limitRows, now time.Time) error {
	var added int64
	for _, row := range rows {
		if row.isNew {
			added++
		}
	}
	sinceLast := now.Sub(time.UnixMicro(l.prunedAt.Load())).Abs()
	if l.newRows.Add(added) < limitPruneAfterRows && sinceLast < time.Second {
		return nil
	}
	l.prunedAt.Store(now.UnixMicro())
	most := l.newRows.Swap(0) + limitPruneExtraRows

	d := l.s.dialect
	expired := `SELECT id FROM gathuni_limits WHERE expires_us <= $1 ORDER BY expires_us` + d.firstRows("$2") + d.skipLocked()
	_, err := tx.exec(ctx, `DELETE FROM gathuni_limits WHERE id`+d.inQuery(expired), now.UnixMicro(), most)
	return err
}
