package sqlstore

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// Every process with a counter in memory is a new source, and leaves a row behind. So
// when a new source arrives, the sink prunes some that have long been silent.
//
// A pruned source may come back, since a shard can be idle for months. A new epoch
// of it then counts in full, which is right. But a snapshot can also bring back an
// epoch that was merged. The Seq of any store with snapshots is a time in
// microseconds, so the sink remembers the highest that it pruned, and ignores an
// unknown source's epochs up to that one.

const (
	// sourceRetention is how long the sink remembers a source after its last merge.
	sourceRetention = 30 * 24 * time.Hour
	// sourcePruneBatch is how many old sources one new source prunes.
	sourcePruneBatch = 20
	// minClockSeq is the year 2001 in microseconds. A lower Seq is a plain count.
	minClockSeq = 1_000_000_000_000_000
)

// wasPruned reports whether an epoch of an unknown source may have been merged before.
func (k *Sink) wasPruned(ctx context.Context, tx session, seq int64) (pruned bool, err error) {
	if seq < minClockSeq {
		return false, nil
	}
	err = tx.queryRow(ctx, `SELECT EXISTS (SELECT 1 FROM gathuni_counter_pruned WHERE name = $1 AND seq >= $2)`,
		k.name, seq).Scan(&pruned)
	return pruned, err
}

// pruneSources forgets some sources that are past their retention. The totals stay.
func (k *Sink) pruneSources(ctx context.Context, tx session) error {
	d := k.s.dialect
	now, err := d.now(ctx, tx)
	if err != nil {
		return err
	}
	cutoff := now.Add(-sourceRetention).UnixMicro()
	silent := `SELECT source FROM gathuni_counter_sources WHERE name = $1 AND merged_us < $2 ORDER BY merged_us` +
		d.firstRows("$3") + d.skipLocked()
	var highest int64
	sources, err := queryAll(ctx, tx, func(rows sqlrows.Row) (source string, err error) {
		var seq int64
		err = rows.Scan(&source, &seq)
		highest = max(highest, seq)
		return source, err
	}, `DELETE FROM gathuni_counter_sources WHERE name = $1 AND source`+d.inQuery(silent)+` RETURNING source, seq`,
		k.name, cutoff, sourcePruneBatch)
	if err != nil || len(sources) == 0 {
		return err
	}
	_, err = tx.exec(ctx, `DELETE FROM gathuni_counter_merged WHERE name = $1 AND source`+d.inTexts("$2"),
		k.name, d.texts(sources))
	if err != nil {
		return err
	}
	// A source whose clock was far ahead must not shut out the epochs of today.
	_, err = tx.exec(ctx, `INSERT INTO gathuni_counter_pruned AS p (name, seq) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET seq = excluded.seq WHERE p.seq < excluded.seq`, k.name, min(highest, cutoff))
	return err
}
