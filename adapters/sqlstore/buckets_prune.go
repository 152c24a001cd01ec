package sqlstore

import (
	"context"
	"slices"
	"time"

	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/internal/sqlrows"
)

// pruneBatch is how many rows one transaction deletes, in every part's Prune calls.
const pruneBatch = 5000

// Prune implements [counter.BucketStore]. It works from the oldest in short
// transactions, so a backlog does not hold up other writers.
func (b *Buckets) Prune(ctx context.Context, before time.Time) error {
	d := b.s.dialect
	oldest := `SELECT id FROM gathuni_bucket_batches WHERE name = $1 AND made < $2 ORDER BY made` +
		d.firstRows("$3") + d.skipLocked()
	for {
		var made []int64
		err := b.s.write(ctx, func(tx session) (err error) {
			made, err = queryAll(ctx, tx, sqlrows.ScanOne[int64],
				`DELETE FROM gathuni_bucket_batches WHERE name = $1 AND id`+d.inQuery(oldest)+` RETURNING made`,
				b.name, before.Unix(), pruneBatch)
			if err != nil || len(made) == 0 {
				return err
			}
			_, err = tx.exec(ctx, `INSERT INTO gathuni_bucket_pruned AS p (name, made) VALUES ($1, $2)
				ON CONFLICT (name) DO UPDATE SET made = excluded.made WHERE p.made < excluded.made`,
				b.name, slices.Max(made))
			return err
		})
		if err != nil || len(made) < pruneBatch {
			return wrap("forget batches", err)
		}
	}
}

// PruneMinutes implements [counter.BucketStore]. It goes through the old buckets in
// the order of the primary key, and deletes a span of them in each transaction.
func (b *Buckets) PruneMinutes(ctx context.Context, before counter.Minute) error {
	const oldAfter = ` FROM gathuni_buckets WHERE name = $1 AND minute < $2 AND (key, minute) > ($3, $4)`
	scan := func(rows sqlrows.Row) (bucket counter.Bucket, err error) {
		err = rows.Scan(&bucket.Key, &bucket.Minute)
		return bucket, err
	}
	var after counter.Bucket // no key is empty
	for {
		span, err := queryAll(ctx, b.s.db, scan,
			`SELECT key, minute`+oldAfter+` ORDER BY key, minute`+b.s.dialect.firstRows("$5"),
			b.name, int64(before), after.Key, int64(after.Minute), pruneBatch)
		if err != nil || len(span) == 0 {
			return wrap("find old minutes", err)
		}
		last := span[len(span)-1]
		_, err = b.s.exec(ctx, `DELETE`+oldAfter+` AND (key, minute) <= ($5, $6)`,
			b.name, int64(before), after.Key, int64(after.Minute), last.Key, int64(last.Minute))
		if err != nil {
			return wrap("prune minutes", err)
		}
		after = last
	}
}
