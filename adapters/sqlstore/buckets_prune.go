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

// PruneMinutes implements [counter.BucketStore]. It deletes the oldest buckets in short
// transactions, and leaves for the next call any that a batch is adding to.
func (b *Buckets) PruneMinutes(ctx context.Context, before counter.Minute) error {
	d := b.s.dialect
	oldest := ` FROM gathuni_buckets WHERE name = $1 AND minute + 0 < $2 ORDER BY minute + 0` + d.firstRows("$3")
	// SQLite's rows have no address, so it deletes whole minutes.
	prune := `DELETE FROM gathuni_buckets` + d.pick(
		` WHERE ctid`+d.inQuery(`SELECT ctid`+oldest+d.skipLocked()),
		` INDEXED BY gathuni_buckets_minute WHERE name = $1 AND minute + 0 <= (SELECT max(minute) FROM (SELECT minute`+oldest+`))`)
	for {
		n, err := b.s.exec(ctx, prune, b.name, int64(before), pruneBatch)
		if err != nil || n < pruneBatch {
			return wrap("prune minutes", err)
		}
	}
}
