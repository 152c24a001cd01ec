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
	sums := sumsOf(t)
	return k.s.write(ctx, func(tx session) error {
		current, err := k.advance(ctx, tx, t.Epoch)
		if err != nil || !current || len(sums) == 0 {
			return wrap("advance an epoch", err)
		}
		list := jsonList(sums)
		rows := `(SELECT value->>'key' AS key, CAST(value->>'added' AS BIGINT) AS added,
			CAST(value->>'subtracted' AS BIGINT) AS subtracted FROM ` + d.jsonRows("$3") + `) AS a`
		larger := d.greatest()
		// Each of a key's two sums counts only above what was merged from this epoch before.
		gain := `COALESCE((
			SELECT ` + larger + `(a.added - m.amount, 0) - ` + larger + `(a.subtracted - m.subtracted, 0)
			FROM gathuni_counter_merged AS m WHERE m.name = $1 AND m.source = $2 AND m.key = a.key
		), a.added - a.subtracted)`
		_, err = tx.exec(ctx, `
			WITH gains AS MATERIALIZED (SELECT key, `+gain+` AS gain FROM `+rows+`)
			INSERT INTO gathuni_counter_totals AS t (name, key, total)
			SELECT $1, key, gain FROM gains WHERE gain <> 0 ORDER BY key
			ON CONFLICT (name, key)`+d.addTotal(), k.name, t.Epoch.Source, list)
		if err != nil {
			return wrap("add to totals", err)
		}
		_, err = tx.exec(ctx, `
			INSERT INTO gathuni_counter_merged AS m (name, source, key, amount, subtracted)
			SELECT CAST($1 AS TEXT), CAST($2 AS TEXT), key, added, subtracted FROM `+rows+` WHERE TRUE
			ON CONFLICT (name, source, key) DO UPDATE
			SET amount = `+larger+`(m.amount, excluded.amount), subtracted = `+larger+`(m.subtracted, excluded.subtracted)
			WHERE m.amount < excluded.amount OR m.subtracted < excluded.subtracted`,
			k.name, t.Epoch.Source, list)
		return wrap("remember merged counts", err)
	})
}

// keySums is one key's part of a tally.
type keySums struct {
	Key        string `json:"key"`
	Added      int64  `json:"added"`
	Subtracted int64  `json:"subtracted"`
}

// sumsOf returns each key of a tally that has a sum above zero, once.
func sumsOf(t counter.Tally) []keySums {
	sums := make([]keySums, 0, len(t.Counts))
	for key, added := range t.Counts {
		if added > 0 {
			sums = append(sums, keySums{Key: key, Added: added, Subtracted: max(t.Subtracted[key], 0)})
		}
	}
	for key, subtracted := range t.Subtracted {
		if subtracted > 0 && t.Counts[key] <= 0 {
			sums = append(sums, keySums{Key: key, Subtracted: subtracted})
		}
	}
	return sums
}

// tallyOf is the inverse of sumsOf.
func tallyOf(epoch counter.Epoch, sums []keySums) counter.Tally {
	t := counter.Tally{Epoch: epoch, Counts: make(map[string]int64, len(sums))}
	for _, s := range sums {
		if s.Added > 0 {
			t.Counts[s.Key] = s.Added
		}
		if s.Subtracted > 0 {
			if t.Subtracted == nil {
				t.Subtracted = map[string]int64{}
			}
			t.Subtracted[s.Key] = s.Subtracted
		}
	}
	return t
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
		source, key   sql.NullString
		n, subtracted int64
	}
	d := k.s.dialect
	ofKeys := ` AND key` + d.inTexts("$2")
	ofSources := ` AND source` + d.inTexts("$3")
	rows, err := queryAll(ctx, k.s.db, func(rows sqlrows.Row) (r row, err error) {
		err = rows.Scan(&r.source, &r.key, &r.n, &r.subtracted)
		return r, err
	}, `SELECT source, key, amount, subtracted FROM gathuni_counter_merged WHERE name = $1`+ofSources+ofKeys+`
		UNION ALL SELECT source, NULL, seq, 0 FROM gathuni_counter_sources WHERE name = $1`+ofSources+`
		UNION ALL SELECT NULL, key, total, 0 FROM gathuni_counter_totals WHERE name = $1`+ofKeys,
		k.name, d.texts(keys), d.texts(sources))
	if err != nil {
		return nil, nil, wrap("read totals", err)
	}
	byKey := make(map[string]int64, len(keys))
	merged := map[string][]keySums{} // by source
	for _, r := range rows {
		source := r.source.String
		switch {
		case !r.source.Valid:
			byKey[r.key.String] = r.n
		case !r.key.Valid:
			latest = append(latest, counter.Tally{Epoch: counter.Epoch{Source: source, Seq: r.n}})
		default:
			merged[source] = append(merged[source], keySums{r.key.String, r.n, r.subtracted})
		}
	}
	for i, t := range latest {
		latest[i] = tallyOf(t.Epoch, merged[t.Epoch.Source])
	}
	totals = make([]int64, len(keys))
	for i, key := range keys {
		totals[i] = byKey[key]
	}
	return totals, latest, nil
}
