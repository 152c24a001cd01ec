package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

const (
	// Every expireEvery new records, up to expireBatch old ones are deleted.
	expireEvery = 500
	expireBatch = 2 * expireEvery

	// minHandledRetention is the shortest retention of any process.
	minHandledRetention = time.Hour
	// clockSkew is how far a process's clock may be from the server's.
	clockSkew = 5 * time.Minute
)

// oldestRecords is a condition for up to $2 records made before the time $1.
func (d Dialect) oldestRecords() string {
	row := d.pick("ctid", "consumer, topic, event_id")
	return `(` + row + `)` + d.inQuery(`SELECT `+row+` FROM gathuni_handled
		WHERE handled_us < $1 ORDER BY handled_us`+d.firstRows("$2")+d.skipLocked())
}

type subscription struct{ group, topic string }

// expire deletes some records that are past the retention, and notes for each group
// and topic when the newest of them was made.
func (h *Handled) expire(ctx context.Context, tx session) error {
	d := h.s.dialect
	if d == Postgres {
		// Only one transaction expires at a time. If callers could wait for each other
		// here, with their own locks held, they could deadlock.
		var locked bool
		err := tx.queryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))`,
			*h.s.schema.Load()+".gathuni_handled").Scan(&locked)
		if err != nil || !locked {
			return err
		}
	}
	now, err := d.now(ctx, tx)
	if err != nil {
		return err
	}
	newest := map[subscription]int64{}
	_, err = queryAll(ctx, tx, func(rows sqlrows.Row) (sub subscription, err error) {
		var micros int64
		err = rows.Scan(&sub.group, &sub.topic, &micros)
		newest[sub] = max(newest[sub], micros)
		return sub, err
	}, `DELETE FROM gathuni_handled WHERE `+d.oldestRecords()+` RETURNING consumer, topic, handled_us`,
		now.Add(-h.s.handledRetention).UnixMicro(), expireBatch)
	if err != nil {
		return err
	}
	for sub, micros := range newest {
		_, err := tx.exec(ctx, `INSERT INTO gathuni_handled_pruned AS p (consumer, topic, handled_us) VALUES ($1, $2, $3)
			ON CONFLICT (consumer, topic) DO UPDATE SET handled_us = excluded.handled_us
			WHERE p.handled_us < excluded.handled_us`, sub.group, sub.topic, micros)
		if err != nil {
			return err
		}
	}
	return nil
}

// checkAge refuses an event whose record may have expired. An event happens before it
// is handled, so one that is later than the newest expired record is truly new.
//
// It runs after the insert. If that succeeded only because the old record was deleted,
// the deletion has committed, and this statement sees how far it went.
func (h *Handled) checkAge(ctx context.Context, tx session, group string, e events.Event) error {
	if e.Time.IsZero() || time.Since(e.Time) < minHandledRetention-2*clockSkew {
		return nil
	}
	var expired bool
	err := tx.queryRow(ctx, `SELECT EXISTS (
		SELECT 1 FROM gathuni_handled_pruned WHERE consumer = $1 AND topic = $2 AND handled_us >= $3)`,
		group, e.Topic, e.Time.Add(-clockSkew).UnixMicro()).Scan(&expired)
	if expired {
		return fmt.Errorf("%w: event %q is from %v: %w", ErrExpired, e.ID, e.Time, events.ErrPermanent)
	}
	return wrap("check an event's age", err)
}

// Prune deletes the records older than age, in short transactions, and returns how
// many. Records also expire by themselves, so call it only to keep fewer. An event
// that Prune forgot counts as new, so age must be longer than the log can redeliver.
func (h *Handled) Prune(ctx context.Context, age time.Duration) (int64, error) {
	if age <= 0 {
		return 0, fmt.Errorf("%w: the age %v is not positive", ErrInvalid, age)
	}
	d := h.s.dialect
	now, err := d.now(ctx, h.s.db)
	if err != nil {
		return 0, wrap("read the clock", err)
	}
	var total int64
	for {
		n, err := h.s.exec(ctx, `DELETE FROM gathuni_handled WHERE `+d.oldestRecords(),
			now.Add(-age).UnixMicro(), pruneBatch)
		total += n
		if err != nil || n < pruneBatch {
			return total, wrap("prune handled events", err)
		}
	}
}
