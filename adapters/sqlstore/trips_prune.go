package sqlstore

import (
	"context"
	"time"

	"github.com/gathuni/gathuni/internal/sqlrows"
)

// Prune deletes the trips that ended before the given time, with their history, and
// returns how many. It deletes in short transactions.
//
// Their pending events are still published. A deleted trip's id is free again, so
// keep trips for longer than any caller may resend a request.
func (t *Trips) Prune(ctx context.Context, before time.Time) (int64, error) {
	d := t.s.dialect
	var total int64
	for {
		// A trip that has ended never changes, so this read needs no lock.
		ids, err := queryAll(ctx, t.s.db, sqlrows.ScanOne[int64], `SELECT id FROM gathuni_trips
			WHERE updated_us < $1 AND `+ended+` ORDER BY updated_us`+d.firstRows("$2"), before.UnixMicro(), pruneBatch)
		if err != nil || len(ids) == 0 {
			return total, wrap("find ended trips", err)
		}
		deleted, err := t.delete(ctx, ids)
		if err != nil {
			return total, wrap("prune trips", err)
		}
		total += deleted
	}
}

func (t *Trips) delete(ctx context.Context, ids []int64) (deleted int64, err error) {
	d := t.s.dialect
	list := d.ints(ids)
	err = t.s.write(ctx, func(tx session) error {
		deleted, err = tx.exec(ctx, `DELETE FROM gathuni_trips WHERE id`+d.inInts("$1"), list)
		if err != nil {
			return err
		}
		_, err = tx.exec(ctx, `DELETE FROM gathuni_trip_changes WHERE trip_id`+d.inInts("$1"), list)
		return err
	})
	return deleted, err
}
