package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/relay"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// An event starts out waiting for every group of its topic. When the first of them
// acknowledges it, it is marked partly_acked, and each of the others gets a row in
// gathuni_outbox_unacked. It is deleted when it has no such row. So a topic with one
// group needs no extra rows, and a group that is far behind slows no other's reads.

// readBytes ends a read early, at the event whose data crosses it.
const readBytes = 4 << 20

// Topics hops along the index from one topic to the next, so its cost does not grow with
// the number of events as that of SELECT DISTINCT would. It takes a topic that has a floor
// without looking, since that topic's rows may be many and all dead.
func (o relayOutbox) Topics(ctx context.Context) ([]string, error) {
	const next = `SELECT min(topic) FROM gathuni_outbox WHERE topic > t.name`
	return queryByIndex(ctx, o.s, sqlrows.ScanOne[string], `WITH RECURSIVE topics (name) AS (
			SELECT CAST('' AS TEXT)
			UNION ALL
			SELECT (SELECT CASE WHEN known IS NULL THEN (`+next+`) ELSE COALESCE((`+next+` AND topic < known), known) END
				FROM (SELECT min(topic) AS known FROM gathuni_outbox_floors WHERE topic > t.name) AS f)
			FROM topics AS t WHERE name IS NOT NULL)
		SELECT name FROM topics WHERE name <> ''`)
}

func (o relayOutbox) Backlogs(ctx context.Context, subs []events.Subscription) ([]relay.Backlog, error) {
	d := o.s.dialect
	pairs := make([][2]string, len(subs))
	for i, sub := range subs {
		pairs[i] = [2]string{sub.Topic, sub.Group}
	}
	fresh, unacked := d.backlogSQL("s.t", "s.g", "TRUE")
	return queryByIndex(ctx, o.s, func(rows sqlrows.Row) (b relay.Backlog, err error) {
		err = rows.Scan(&b.Topic, &b.Group, &b.Leased)
		return b, err
	}, `SELECT t, g,
			COALESCE((SELECT expires_us FROM gathuni_outbox_leases WHERE topic = s.t AND group_name = s.g), 0) > `+d.clock()+`
		FROM (SELECT value->>0 AS t, value->>1 AS g FROM `+d.jsonRows("$1")+`) AS s
		WHERE COALESCE((`+unacked+` LIMIT 1), (`+fresh+` LIMIT 1)) IS NOT NULL`, jsonList(pairs))
}

func (o relayOutbox) Count(ctx context.Context, sub events.Subscription) (n int64, err error) {
	fresh, unacked := o.s.dialect.backlogSQL("$1", "$2", "TRUE")
	err = o.s.db.queryRow(ctx, `SELECT (SELECT count(*) FROM (`+fresh+`) AS f) + (SELECT count(*) FROM (`+unacked+`) AS u)`,
		sub.Topic, sub.Group).Scan(&n)
	return n, err
}

func (o relayOutbox) Oldest(ctx context.Context, sub events.Subscription, exceptKeys []string, limit int) ([]relay.Row, error) {
	d := o.s.dialect
	fresh, unacked := d.backlogSQL("$1", "$2", `event_key NOT IN (SELECT value FROM `+d.textRows("$3")+` AS k)`)
	first := d.firstRows("$4")
	return queryByIndex(ctx, o.s, func(rows sqlrows.Row) (row relay.Row, err error) {
		var micros int64
		err = rows.Scan(&row.Seq, &row.Key, &row.ID, &row.Type, &micros, (*[]byte)(&row.Data))
		row.Topic = sub.Topic
		row.Time = time.UnixMicro(micros).UTC()
		return row, err
	}, `WITH fresh AS (`+fresh+first+`), unacked AS (`+unacked+first+`),
		sized AS (
			SELECT seq, sum(octet_length(data)) OVER (ORDER BY seq) - octet_length(data) AS bytes_before
			FROM gathuni_outbox
			WHERE seq`+d.inQuery(`SELECT seq FROM fresh UNION ALL SELECT seq FROM unacked ORDER BY seq`+first)+`)
		SELECT seq, event_key, event_id, event_type, time_us, data FROM gathuni_outbox
		WHERE seq`+d.inQuery(`SELECT seq FROM sized WHERE bytes_before < $5`)+` ORDER BY seq`,
		sub.Topic, sub.Group, d.texts(exceptKeys), limit, readBytes)
}

func (o relayOutbox) Data(ctx context.Context, row relay.Row) (data []byte, err error) {
	err = o.s.db.queryRow(ctx, `SELECT data FROM gathuni_outbox WHERE seq = $1 AND event_id = $2`, row.Seq, row.ID).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return data, err
}

func (o relayOutbox) Ack(ctx context.Context, sub events.Subscription, rows []relay.Row) (int64, error) {
	var deleted int64
	err := o.withGroupsLocked(ctx, func(tx session) error {
		stored, err := o.stillStored(ctx, tx, rows)
		if err != nil {
			return err
		}
		// These conditions are worded so that only an index on seq can serve them.
		acked, seqs := ` seq`+o.s.dialect.inInts("$1"), o.s.dialect.ints(stored)
		const fresh, ofGroup = ` AND partly_acked IS NOT TRUE`, ` AND group_name || '' = $2`
		waiting, err := tx.exec(ctx, `INSERT INTO gathuni_outbox_unacked (topic, group_name, seq, event_key)
			SELECT e.topic, g.name, seq, event_key FROM gathuni_outbox_groups AS g CROSS JOIN gathuni_outbox AS e
			WHERE`+acked+fresh+` AND g.topic IN ($2, '*') AND g.name <> $3`, seqs, sub.Topic, sub.Group)
		if err == nil && waiting > 0 {
			_, err = tx.exec(ctx, `UPDATE gathuni_outbox SET partly_acked = TRUE WHERE`+acked+fresh, seqs)
		}
		if err != nil {
			return err
		}
		if _, err := tx.exec(ctx, `DELETE FROM gathuni_outbox_unacked WHERE`+acked+ofGroup, seqs, sub.Group); err != nil {
			return err
		}
		deleted, err = tx.exec(ctx, `DELETE FROM gathuni_outbox AS e WHERE`+acked+` AND`+hasNoUnacked, seqs)
		if err != nil {
			return err
		}
		return o.raiseFloor(ctx, tx, sub, stored)
	})
	if err != nil {
		return 0, err
	}
	return deleted, nil
}

// hasNoUnacked is a condition on the event e.
const hasNoUnacked = ` (SELECT min(seq) FROM gathuni_outbox_unacked WHERE seq = e.seq) IS NULL`

// stillStored returns the seqs of rows. It leaves out a seq that now belongs to another
// event, as one can after a replica is promoted.
func (o relayOutbox) stillStored(ctx context.Context, tx session, rows []relay.Row) ([]int64, error) {
	d := o.s.dialect
	ids := make(map[int64]string, len(rows))
	seqs := make([]int64, len(rows))
	for i, row := range rows {
		ids[row.Seq] = row.ID
		seqs[i] = row.Seq
	}
	stored, err := queryAll(ctx, tx, func(rows sqlrows.Row) (row relay.Row, err error) {
		err = rows.Scan(&row.Seq, &row.ID)
		return row, err
	}, `SELECT seq, event_id FROM gathuni_outbox WHERE seq`+d.inInts("$1"), d.ints(seqs))

	var same []int64
	for _, row := range stored {
		if row.ID == ids[row.Seq] {
			same = append(same, row.Seq)
		}
	}
	return same, err
}
