package sqlstore

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// Buckets is a [counter.BucketStore].
type Buckets struct {
	named
	// applying admits one batch at a time to SQLite's writer. A flush of many would
	// otherwise queue there together, and every other write would wait for them all.
	applying *semaphore.Weighted
}

// Buckets returns the per-minute counts of the given name, such as "clicks".
func (s *Store) Buckets(ctx context.Context, name string) (*Buckets, error) {
	n, err := s.openNamed(ctx, "buckets", name)
	if err != nil {
		return nil, err
	}
	return &Buckets{n, semaphore.NewWeighted(1)}, nil
}

// Apply implements [counter.BucketStore].
func (b *Buckets) Apply(ctx context.Context, batch counter.BucketBatch) error {
	if err := batch.Validate(); err != nil {
		return err
	}
	d := b.s.dialect
	if d == SQLite {
		if err := b.applying.Acquire(ctx, 1); err != nil {
			return wrap("add to buckets", err)
		}
		defer b.applying.Release(1)
	}
	byMinute, totals := sumBuckets(batch.Buckets)
	list, _ := json.Marshal(byMinute) // integers and text always marshal
	return b.s.write(ctx, func(tx session) error {
		isNew, err := b.recordID(ctx, tx, batch)
		if err != nil || !isNew {
			return err
		}
		_, err = tx.exec(ctx, `
			INSERT INTO gathuni_buckets AS t (name, key, minute, total)
			SELECT CAST($1 AS TEXT), k.key, CAST(m.key AS BIGINT), CAST(k.value AS BIGINT)
			FROM `+d.members("$2")+` AS m, `+d.members("m.value")+` AS k WHERE TRUE ORDER BY 2, 3
			ON CONFLICT (name, key, minute)`+d.addTotal(), b.name, string(list))
		if err != nil {
			return wrap("add to buckets", err)
		}
		return b.addTotals(ctx, tx, "gathuni_bucket_totals", totals)
	})
}

// sumBuckets joins repeats, since one upsert may touch a row only once.
func sumBuckets(all []counter.Bucket) (byMinute map[counter.Minute]map[string]int64, totals map[string]int64) {
	byMinute, totals = map[counter.Minute]map[string]int64{}, make(map[string]int64, len(all))
	for _, b := range all {
		if byMinute[b.Minute] == nil {
			byMinute[b.Minute] = map[string]int64{}
		}
		byMinute[b.Minute][b.Key] = cappedSum(byMinute[b.Minute][b.Key], b.Count)
		totals[b.Key] = cappedSum(totals[b.Key], b.Count)
	}
	return byMinute, totals
}

// recordID records a batch's ID and reports whether it is new.
//
// It needs no lock against Prune because of its order. If the insert succeeds
// only because Prune forgot the ID, that Prune has committed, and so the second
// statement sees how far it went.
func (b *Buckets) recordID(ctx context.Context, tx session, batch counter.BucketBatch) (bool, error) {
	n, err := tx.exec(ctx,
		`INSERT INTO gathuni_bucket_batches (name, id, made) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		b.name, batch.ID, batch.Made.Unix())
	if err != nil || n == 0 {
		return false, wrap("record a batch", err)
	}
	var expired bool
	err = tx.queryRow(ctx, `SELECT EXISTS (SELECT 1 FROM gathuni_bucket_pruned WHERE name = $1 AND made >= $2)`,
		b.name, batch.Made.Unix()).Scan(&expired)
	if expired {
		return false, fmt.Errorf("%w: %q was made at %v", counter.ErrExpired, batch.ID, batch.Made)
	}
	return err == nil, wrap("check a batch's age", err)
}

// Totals implements [counter.BucketStore].
func (b *Buckets) Totals(ctx context.Context, keys []string) ([]int64, error) {
	if err := counter.ValidateKeys(keys...); err != nil {
		return nil, err
	}
	totals, err := perKey[int64](ctx, b.named, keys, totalIn("gathuni_bucket_totals"))
	return totals, wrap("read totals", err)
}

// Sums implements [counter.BucketStore].
func (b *Buckets) Sums(ctx context.Context, key string, from, to counter.Minute, step int64) ([]int64, error) {
	if err := counter.ValidateSums(key, from, to, step); err != nil {
		return nil, err
	}
	rows, err := queryAll(ctx, b.s.db, scanKeyAmount[int64], `SELECT (minute - $3) / $5, `+sumOfTotals+`
		FROM gathuni_buckets WHERE name = $1 AND key = $2 AND minute >= $3 AND minute < $4 GROUP BY 1`,
		b.name, key, int64(from), int64(to), step)
	if err != nil {
		return nil, wrap("sum buckets", err)
	}
	sums := make([]int64, (int64(to-from)-1)/step+1)
	for _, r := range rows {
		sums[r.Key] = r.Amount
	}
	return sums, nil
}

// Top implements [counter.BucketStore].
func (b *Buckets) Top(ctx context.Context, from, to counter.Minute, k int) ([]counter.KeyCount, error) {
	if err := counter.ValidateTop(from, to, k); err != nil {
		return nil, err
	}
	scan := func(r sqlrows.Row) (c counter.KeyCount, err error) {
		err = r.Scan(&c.Key, &c.Count)
		return c, err
	}
	// The index is on minute + 0; its migration says why. Left to itself, SQLite would
	// walk the whole primary key, which has the rows grouped already.
	byMinute := b.s.dialect.pick("", " INDEXED BY gathuni_buckets_minute")
	top, err := queryAll(ctx, b.s.db, scan, `SELECT key, `+sumOfTotals+` FROM gathuni_buckets`+byMinute+`
		WHERE name = $1 AND minute + 0 >= $2 AND minute + 0 < $3 AND total > 0
		GROUP BY key ORDER BY 2 DESC, key LIMIT CAST($4 AS BIGINT)`, b.name, int64(from), int64(to), k)
	return top, wrap("read top keys", err)
}

// sumOfTotals is sum(total), but stops at the largest int64, where SQLite's sum would
// fail. It sums the high and low 32 bits of the totals apart, carries from the low sum
// to the high one, and joins the two if they fit.
const (
	sumOfLows   = `CAST(sum(total & 4294967295) AS BIGINT)`
	sumOfHighs  = `(CAST(sum(total >> 32) AS BIGINT) + (` + sumOfLows + ` >> 32))`
	sumOfTotals = `CASE WHEN ` + sumOfHighs + ` > 2147483647 THEN 9223372036854775807
		ELSE (` + sumOfHighs + ` << 32) + (` + sumOfLows + ` & 4294967295) END`
)
