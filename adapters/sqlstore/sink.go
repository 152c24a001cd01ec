package sqlstore

import (
	"context"
	"database/sql"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// Sink is a [counter.Sink].
type Sink struct{ named }

// Sink returns the durable totals of the sharded counter of the given name.
func (s *Store) Sink(ctx context.Context, name string) (*Sink, error) {
	n, err := s.openNamed(ctx, "counters", name)
	if err != nil {
		return nil, err
	}
	return &Sink{n}, nil
}

// Merge implements [counter.Sink].
func (k *Sink) Merge(ctx context.Context, t counter.Tally) error {
	if err := t.Validate(); err != nil {
		return err
	}
	d := k.s.dialect
	return k.s.write(ctx, func(tx session) error {
		current, err := k.advance(ctx, tx, t.Epoch)
		if err != nil || !current || len(t.Counts) == 0 {
			return wrap("advance an epoch", err)
		}
		amounts := amountList(t.Counts)
		// A key gains what is above the amount already merged from this epoch.
		gain := `amount - COALESCE((SELECT m.amount FROM gathuni_counter_merged AS m
			WHERE m.name = $1 AND m.source = $2 AND m.key = a.key), 0)`
		_, err = tx.exec(ctx, `
			WITH gains AS MATERIALIZED (SELECT key, `+gain+` AS gain FROM `+d.amountRows("$3")+`)
			INSERT INTO gathuni_counter_totals AS t (name, key, total)
			SELECT $1, key, gain FROM gains WHERE gain > 0 ORDER BY key
			ON CONFLICT (name, key)`+d.addTotal(), k.name, t.Epoch.Source, amounts)
		if err != nil {
			return wrap("add to totals", err)
		}
		_, err = tx.exec(ctx, `
			INSERT INTO gathuni_counter_merged AS m (name, source, key, amount)
			SELECT CAST($1 AS TEXT), CAST($2 AS TEXT), key, amount FROM `+d.amountRows("$3")+` WHERE amount > 0
			ON CONFLICT (name, source, key) DO UPDATE SET amount = excluded.amount WHERE m.amount < excluded.amount`,
			k.name, t.Epoch.Source, amounts)
		return wrap("remember merged counts", err)
	})
}

// advance locks the epoch's source and makes the epoch its latest. It reports
// false if the epoch is already in the totals.
func (k *Sink) advance(ctx context.Context, tx session, e counter.Epoch) (bool, error) {
	const thisSource = ` WHERE name = $1 AND source = $2`
	var latest int64 // 0 for a new source
	err := tx.queryRow(ctx, `
		INSERT INTO gathuni_counter_sources (name, source, seq, merged_us) VALUES ($1, $2, 0, `+k.s.dialect.clock()+`)
		ON CONFLICT (name, source) DO UPDATE SET merged_us = excluded.merged_us RETURNING seq`,
		k.name, e.Source).Scan(&latest)
	if err != nil {
		return false, err
	}
	if e.Seq <= latest {
		return e.Seq == latest, nil
	}
	if latest == 0 {
		pruned, err := k.wasPruned(ctx, tx, e.Seq)
		if err != nil {
			return false, err
		}
		if pruned {
			_, err = tx.exec(ctx, `DELETE FROM gathuni_counter_sources`+thisSource, k.name, e.Source)
			return false, err
		}
		if err := k.pruneSources(ctx, tx); err != nil {
			return false, err
		}
	}
	if _, err := tx.exec(ctx, `DELETE FROM gathuni_counter_merged`+thisSource, k.name, e.Source); err != nil {
		return false, err
	}
	_, err = tx.exec(ctx, `UPDATE gathuni_counter_sources SET seq = $3`+thisSource, k.name, e.Source, e.Seq)
	return true, err
}

// Read implements [counter.Sink].
func (k *Sink) Read(ctx context.Context, keys, sources []string) (totals []int64, latest []counter.Tally, err error) {
	if err := counter.ValidateKeys(keys...); err != nil {
		return nil, nil, err
	}
	// One statement reads all three tables, so that they come from one snapshot. The row
	// of a total has no source, and the row of an epoch has no key.
	type row struct {
		source, key sql.NullString
		n           int64
	}
	d := k.s.dialect
	ofKeys := ` AND key` + d.inTexts("$2")
	ofSources := ` AND source` + d.inTexts("$3")
	rows, err := queryAll(ctx, k.s.db, func(rows sqlrows.Row) (r row, err error) {
		err = rows.Scan(&r.source, &r.key, &r.n)
		return r, err
	}, `SELECT source, key, amount FROM gathuni_counter_merged WHERE name = $1`+ofSources+ofKeys+`
		UNION ALL SELECT source, NULL, seq FROM gathuni_counter_sources WHERE name = $1`+ofSources+`
		UNION ALL SELECT NULL, key, total FROM gathuni_counter_totals WHERE name = $1`+ofKeys,
		k.name, d.texts(keys), d.texts(sources))
	if err != nil {
		return nil, nil, wrap("read totals", err)
	}
	byKey := make(map[string]int64, len(keys))
	bySource := map[string]map[string]int64{} // merged amounts
	for _, r := range rows {
		source := r.source.String
		if r.source.Valid && bySource[source] == nil {
			bySource[source] = map[string]int64{}
		}
		switch {
		case !r.source.Valid:
			byKey[r.key.String] = r.n
		case !r.key.Valid:
			epoch := counter.Epoch{Source: source, Seq: r.n}
			latest = append(latest, counter.Tally{Epoch: epoch, Counts: bySource[source]})
		default:
			bySource[source][r.key.String] = r.n
		}
	}
	totals = make([]int64, len(keys))
	for i, key := range keys {
		totals[i] = byKey[key]
	}
	return totals, latest, nil
}
