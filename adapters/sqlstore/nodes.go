package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/kgs"
)

// Nodes is a [kgs.NodeStore] on the database's clock.
type Nodes struct{ s *Store }

// Nodes returns the database's Snowflake node numbers. There is one set, so all
// ids made through one database are distinct.
func (s *Store) Nodes(ctx context.Context) (*Nodes, error) {
	if err := s.migrate(ctx, "nodes"); err != nil {
		return nil, err
	}
	return &Nodes{s}, nil
}

// RecordEpoch implements [kgs.NodeStore]. Once there is an epoch, it only reads.
func (n *Nodes) RecordEpoch(ctx context.Context, epoch time.Time) error {
	var recorded sql.NullInt64
	err := n.s.db.queryRow(ctx, `SELECT epoch_ms FROM gathuni_nodes WHERE node = 0`).Scan(&recorded)
	if err != nil {
		return wrap("read the epoch", err)
	}
	if !recorded.Valid {
		err := n.s.issue(ctx, func(tx session, _ int64) error {
			// Another process may have recorded its epoch since the read.
			err := tx.queryRow(ctx, `UPDATE gathuni_nodes SET epoch_ms = COALESCE(epoch_ms, $1) WHERE node = 0
				RETURNING epoch_ms`, epoch.UnixMilli()).Scan(&recorded)
			return wrap("record the epoch", err)
		})
		if err != nil {
			return err
		}
	}
	if recorded.Int64 != epoch.UnixMilli() {
		return fmt.Errorf("%w: it has the epoch %v, not %v",
			kgs.ErrConflict, time.UnixMilli(recorded.Int64).UTC(), epoch.UTC())
	}
	return nil
}

// Lease implements [kgs.NodeStore].
func (n *Nodes) Lease(ctx context.Context, owner string, floor time.Time, term time.Duration) (kgs.NodeLease, error) {
	if term < time.Millisecond {
		return kgs.NodeLease{}, fmt.Errorf("%w: a lease needs a term of at least 1ms", kgs.ErrInvalid)
	}
	if err := checkShortText(kgs.ErrInvalid, "owner", owner); err != nil {
		return kgs.NodeLease{}, err
	}
	d := n.s.dialect
	var lease kgs.NodeLease
	err := n.s.issue(ctx, func(tx session, timeline int64) error {
		lastTimeline, err := n.lock(ctx, tx)
		if err != nil {
			return err
		}
		lease.Now, err = d.now(ctx, tx)
		if err != nil {
			return wrap("read the clock", err)
		}
		if lastTimeline != timeline {
			if err := n.startTimeline(ctx, tx, timeline, lease.Now.Add(term)); err != nil {
				return wrap("end the leases of the last timeline", err)
			}
		}
		now := lease.Now.UnixMilli()
		var from, until int64
		err = tx.queryRow(ctx, `
			UPDATE gathuni_nodes SET
				owner = $1,
				from_ms = CASE WHEN owner = $1 THEN from_ms ELSE until_ms END,
				until_ms = `+d.greatest()+`(until_ms, $3)
			WHERE node = COALESCE(
				(SELECT node FROM gathuni_nodes WHERE owner = $1),
				(SELECT node FROM gathuni_nodes WHERE until_ms <= $2 ORDER BY `+nodeOrder(timeline)+` LIMIT 1))
			RETURNING node, from_ms, until_ms`,
			owner, now, max(now, floor.UnixMilli())+term.Milliseconds()).Scan(&lease.Node, &from, &until)
		if errors.Is(err, sql.ErrNoRows) {
			return kgs.ErrFull
		}
		lease.From = time.UnixMilli(from)
		lease.Until = time.UnixMilli(until)
		return wrap("lease a node", err)
	})
	if err != nil {
		return kgs.NodeLease{}, err
	}
	return lease, nil
}

// nodeOrder returns the order in which free nodes are leased on a timeline.
//
// Processes may still hold nodes under leases that a promotion lost. So each timeline
// starts in the next quarter of the numbers: the first at 0, the second at 256, and
// so on round. After a promotion the choice within a quarter is random, in case
// another replica was promoted to the same timeline.
func nodeOrder(timeline int64) string {
	if timeline == firstTimeline {
		return `node`
	}
	const quarter = kgs.MaxNodes / 4
	start := (timeline - 1) % 4
	return fmt.Sprintf(`(node / %d + 4 - %d) %% 4, random()`, quarter, start)
}

// startTimeline takes every node from its owner, who gets another at its next renewal.
// A lost commit may have renewed the node or passed it on, so it stays out of use
// until the given time.
func (n *Nodes) startTimeline(ctx context.Context, tx session, timeline int64, until time.Time) error {
	_, err := tx.exec(ctx, `UPDATE gathuni_nodes SET owner = NULL, until_ms = `+n.s.dialect.greatest()+`(until_ms, $1)
		WHERE owner IS NOT NULL`, until.UnixMilli())
	if err != nil {
		return err
	}
	_, err = tx.exec(ctx, `UPDATE gathuni_nodes SET timeline = $1 WHERE node = 0`, timeline)
	return err
}

// Release implements [kgs.NodeStore].
func (n *Nodes) Release(ctx context.Context, owner string, unused time.Time) error {
	if checkShortText(kgs.ErrInvalid, "owner", owner) != nil {
		return ctx.Err() // such an owner has no node
	}
	d := n.s.dialect
	return n.s.issue(ctx, func(tx session, _ int64) error {
		if _, err := n.lock(ctx, tx); err != nil {
			return err
		}
		_, err := tx.exec(ctx, `
			UPDATE gathuni_nodes SET owner = NULL, until_ms = `+d.least()+`(`+d.greatest()+`($2, from_ms), until_ms)
			WHERE owner = $1`, owner, unused.UnixMilli())
		return wrap("release a node", err)
	})
}

// lock excludes all other changes, with node 0's row as the lock, and returns the
// timeline of the last lease. Locking only the chosen row would let a resent Lease
// give its owner a second node.
func (n *Nodes) lock(ctx context.Context, tx session) (timeline int64, err error) {
	err = tx.queryRow(ctx, `SELECT timeline FROM gathuni_nodes WHERE node = 0`+n.s.dialect.forUpdate()).Scan(&timeline)
	return timeline, wrap("lock the nodes", err)
}
