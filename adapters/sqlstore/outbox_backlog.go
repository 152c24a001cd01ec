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

// Topics hops along the index from one topic to the next, so its cost does not
// grow with the number of events as that of SELECT DISTINCT would.
func (o relayOutbox) Topics(ctx context.Context) ([]string, error) {
	return queryAll(ctx, o.s.db, sqlrows.ScanOne[string], `WITH RECURSIVE topics (name) AS (
			SELECT min(topic) FROM gathuni_outbox
			UNION ALL
			SELECT (SELECT min(topic) FROM gathuni_outbox WHERE topic > t.name) FROM topics AS t WHERE name IS NOT NULL)
		SELECT name FROM topics WHERE name IS NOT NULL`)
}

// Unattended asks for min(seq) because Postgres may answer EXISTS by scanning the table.
func (o relayOutbox) Unattended(ctx context.Context, sub events.Subscription) (unattended bool, err error) {
	err = o.s.db.queryRow(ctx, `SELECT NOT EXISTS (
			SELECT 1 FROM gathuni_outbox_leases WHERE topic = $1 AND group_name = $2 AND expires_us > `+o.s.dialect.clock()+`)
		AND COALESCE(
			(SELECT min(seq) FROM gathuni_outbox WHERE topic = $1 AND partly_acked = FALSE),
			(SELECT min(seq) FROM gathuni_outbox_unacked WHERE topic = $1 AND group_name = $2)) IS NOT NULL`,
		sub.Topic, sub.Group).Scan(&unattended)
	return unattended, err
}

func (o relayOutbox) Count(ctx context.Context, sub events.Subscription) (n int64, err error) {
	err = o.s.db.queryRow(ctx, `SELECT
		(SELECT count(*) FROM gathuni_outbox WHERE topic = $1 AND partly_acked = FALSE) +
		(SELECT count(*) FROM gathuni_outbox_unacked WHERE topic = $1 AND group_name = $2)`,
		sub.Topic, sub.Group).Scan(&n)
	return n, err
}

// Oldest always reads from the start. Remembering the last seq would lose events,
// because a transaction can commit after one that took a higher number.
func (o relayOutbox) Oldest(ctx context.Context, sub events.Subscription, exceptKeys []string, limit int) ([]relay.Row, error) {
	d := o.s.dialect
	notBusy := ` event_key NOT IN (SELECT value FROM ` + d.textRows("$3") + ` AS k) `
	return queryAll(ctx, o.s.db, func(rows sqlrows.Row) (row relay.Row, err error) {
		var micros int64
		err = rows.Scan(&row.Seq, &row.Key, &row.ID, &row.Type, &micros, (*[]byte)(&row.Data))
		row.Topic = sub.Topic
		row.Time = time.UnixMicro(micros).UTC()
		return row, err
	}, `WITH fresh AS (
			SELECT seq FROM gathuni_outbox WHERE topic = $1 AND partly_acked = FALSE AND`+notBusy+`
			ORDER BY seq`+d.firstRows("$4")+`),
		unacked AS (
			SELECT seq FROM gathuni_outbox_unacked WHERE topic = $1 AND group_name = $2 AND`+notBusy+`
			ORDER BY seq`+d.firstRows("$4")+`),
		sized AS (
			SELECT seq, sum(octet_length(data)) OVER (ORDER BY seq) - octet_length(data) AS bytes_before
			FROM gathuni_outbox
			WHERE seq`+d.inQuery(`SELECT seq FROM fresh UNION ALL SELECT seq FROM unacked ORDER BY seq LIMIT $4`)+`)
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
		seqs, err := o.stillStored(ctx, tx, rows)
		if err != nil {
			return err
		}
		acked := ` seq` + o.s.dialect.inInts("$1")
		waiting, err := tx.exec(ctx, `INSERT INTO gathuni_outbox_unacked (topic, group_name, seq, event_key)
			SELECT e.topic, g.name, seq, event_key FROM gathuni_outbox AS e, gathuni_outbox_groups AS g
			WHERE`+acked+` AND NOT partly_acked AND g.topic IN ($2, '*') AND g.name <> $3`, seqs, sub.Topic, sub.Group)
		if err == nil && waiting > 0 {
			_, err = tx.exec(ctx, `UPDATE gathuni_outbox SET partly_acked = TRUE WHERE`+acked+` AND NOT partly_acked`, seqs)
		}
		if err != nil {
			return err
		}
		_, err = tx.exec(ctx, `DELETE FROM gathuni_outbox_unacked WHERE`+acked+` AND group_name = $2`, seqs, sub.Group)
		if err != nil {
			return err
		}
		deleted, err = tx.exec(ctx, `DELETE FROM gathuni_outbox AS e WHERE`+acked+` AND`+hasNoUnacked, seqs)
		return err
	})
	if err != nil {
		return 0, err
	}
	return deleted, nil
}

// hasNoUnacked is a condition on the event e.
const hasNoUnacked = ` (SELECT min(seq) FROM gathuni_outbox_unacked WHERE seq = e.seq) IS NULL`

// stillStored returns the seqs of rows, as an argument for inInts. It leaves out a
// seq that now belongs to another event, as one can after a replica is promoted.
func (o relayOutbox) stillStored(ctx context.Context, tx session, rows []relay.Row) (string, error) {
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
	return d.ints(same), err
}
