package sqlstore

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// Postgres keeps a deleted row for as long as any snapshot could see it, such as that of
// a backup. A read from the start of the outbox would pass over every event since. So
// each group has a floor, a seq up to which it has every event, and reads start there.
//
// The last seq that was acknowledged is no floor, because a transaction can commit after
// one that took a higher number. But a writer locks the table before it takes a number.
// So the floor rises in two steps:
//
//  1. Note an acknowledged seq, say 900, and the transactions that hold that lock now.
//  2. Once they have all ended, no event below 900 can still appear. The floor rises to
//     900, or to just below the first event that the group still lacks.

// floorEvery is the average number of events between steps.
const floorEvery = 128

// backlogSQL returns the two halves of a backlog above its floor, each as a query for
// seqs in order that lacks only its LIMIT. The arguments are SQL.
func (d Dialect) backlogSQL(topic, group, condition string) (fresh, unacked string) {
	floor := `(SELECT COALESCE(max(seq), 0) FROM gathuni_outbox_floors WHERE topic = ` + topic
	// What one group has is no longer fresh for any, so the highest floor counts.
	fresh = d.freshSQL(topic, `seq > `+floor+`) AND `+condition)
	unacked = `SELECT seq FROM gathuni_outbox_unacked WHERE ` + d.topicIs(topic) + ` AND group_name = ` + group + `
		AND seq > ` + floor + ` AND group_name = ` + group + `) AND ` + condition + ` ORDER BY topic, group_name, seq`
	return fresh, unacked
}

// freshSQL is a query for the seqs, in order, of events that no group has acknowledged.
func (d Dialect) freshSQL(topic, condition string) string {
	return `SELECT seq FROM gathuni_outbox WHERE ` + d.topicIs(topic) + ` AND partly_acked = FALSE AND ` + condition + `
		ORDER BY topic, partly_acked, seq`
}

// topicIs is topic = value. The array keeps Postgres from dropping topic from an ORDER BY,
// after which it could walk the events of every topic by seq.
func (d Dialect) topicIs(value string) string {
	return `topic = ` + d.pick(`ANY(ARRAY[`+value+`::text])`, value)
}

// raiseFloor follows the acknowledgement of seqs, and now and then takes a step.
func (o *Outbox) raiseFloor(ctx context.Context, tx session, sub events.Subscription, seqs []int64) error {
	if o.s.dialect != Postgres || rand.N(floorEvery) >= len(seqs) {
		return nil
	}
	// A transaction that is prepared for two-phase commit changes its name, so it has none here.
	writers, err := queryAll(ctx, tx, sqlrows.ScanOne[string], `
		SELECT CASE WHEN pid IS NULL THEN '' ELSE virtualtransaction END FROM pg_locks
		WHERE relation = $1::text::regclass AND mode = 'RowExclusiveLock' AND pid IS DISTINCT FROM pg_backend_pid()
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`,
		*o.s.schema.Load()+".gathuni_outbox")
	if err != nil || slices.Contains(writers, "") {
		return err
	}
	// This statement's snapshot is later than that list, so it has the ended writers' events.
	fresh, unacked := Postgres.backlogSQL("$1", "$2", "TRUE")
	_, err = tx.exec(ctx, `INSERT INTO gathuni_outbox_floors AS f (topic, group_name, seq, next_seq, writers)
		SELECT $1::text, $2::text, 0, $3::bigint, $4::text
		WHERE EXISTS (SELECT 1 FROM gathuni_outbox_groups WHERE topic IN ($1, '*') AND name = $2)
		ON CONFLICT (topic, group_name) DO UPDATE SET next_seq = excluded.next_seq, writers = excluded.writers,
			seq = GREATEST(f.seq, LEAST(f.next_seq, (`+fresh+` LIMIT 1) - 1, (`+unacked+` LIMIT 1) - 1))
		WHERE NOT string_to_array(f.writers, ' ') && string_to_array(excluded.writers, ' ')`,
		sub.Topic, sub.Group, slices.Max(seqs), strings.Join(writers, " "))
	return err
}

// dropWrongFloors finds events below a floor. Only a change by hand puts one there, such
// as moving a dead letter back to its topic.
func (o *Outbox) dropWrongFloors(ctx context.Context) error {
	_, err := o.s.exec(ctx, `DELETE FROM gathuni_outbox_floors AS f
		WHERE seq >= (`+Postgres.freshSQL("f.topic", "TRUE")+` LIMIT 1)`)
	return err
}

// useIndexes is a list of expressions that bind a transaction's plans to the indexes.
//
// An outbox is nearly empty whenever Postgres measures it, so a scan looks cheapest, and
// that plan is kept while the table fills. The penalty on a sort that cannot be avoided
// would turn the compiler on.
const useIndexes = `set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true), set_config('jit', 'off', true),
	set_config('plan_cache_mode', 'force_generic_plan', true)`

// queryByIndex is queryAll under useIndexes.
func queryByIndex[T any](
	ctx context.Context, s *Store, scan func(sqlrows.Row) (T, error), query string, args ...any,
) ([]T, error) {
	if s.dialect != Postgres {
		return queryAll(ctx, s.db, scan, query, args...)
	}
	tx, err := s.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it only read
	reader := session{s: s, tx: sqlConn{tx}}
	setup := `SELECT concat(` + useIndexes + `, ` + lowerTimeout("idle_in_transaction_session_timeout", time.Minute) + `)`
	if err := reader.queryRow(ctx, setup).Scan(new(string)); err != nil {
		return nil, err
	}
	return queryAll(ctx, reader, scan, query, args...)
}
