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

// Lease implements [kgs.NodeStore].
func (n *Nodes) Lease(ctx context.Context, owner string, floor time.Time, term time.Duration) (kgs.NodeLease, error) {
	if term < time.Millisecond {
		return kgs.NodeLease{}, fmt.Errorf("%w: a lease needs a term of at least 1ms", kgs.ErrInvalid)
	}
	if err := checkShortText(kgs.ErrInvalid, "owner", owner); err != nil {
		return kgs.NodeLease{}, err
	}
	var lease kgs.NodeLease
	err := n.inTurn(ctx, func(tx session) (err error) {
		if lease.Now, err = n.s.dialect.now(ctx, tx); err != nil {
			return wrap("read the clock", err)
		}
		now := lease.Now.UnixMilli()
		var from, until int64
		err = tx.queryRow(ctx, `
			UPDATE gathuni_nodes SET
				owner = $1,
				from_ms = CASE WHEN owner = $1 THEN from_ms ELSE until_ms END,
				until_ms = `+n.s.dialect.greatest()+`(until_ms, $3)
			WHERE node = COALESCE(
				(SELECT node FROM gathuni_nodes WHERE owner = $1),
				(SELECT min(node) FROM gathuni_nodes WHERE until_ms <= $2))
			RETURNING node, from_ms, until_ms`,
			owner, now, max(now, floor.UnixMilli())+term.Milliseconds()).Scan(&lease.Node, &from, &until)
		if errors.Is(err, sql.ErrNoRows) {
			return kgs.ErrFull
		}
		lease.From, lease.Until = time.UnixMilli(from), time.UnixMilli(until)
		return wrap("lease a node", err)
	})
	if err != nil {
		return kgs.NodeLease{}, err
	}
	return lease, nil
}

// Release implements [kgs.NodeStore].
func (n *Nodes) Release(ctx context.Context, owner string, unused time.Time) error {
	if checkShortText(kgs.ErrInvalid, "owner", owner) != nil {
		return ctx.Err() // such an owner has no node
	}
	d := n.s.dialect
	return n.inTurn(ctx, func(tx session) error {
		_, err := tx.exec(ctx, `
			UPDATE gathuni_nodes SET owner = NULL, until_ms = `+d.least()+`(`+d.greatest()+`($2, from_ms), until_ms)
			WHERE owner = $1`, owner, unused.UnixMilli())
		return wrap("release a node", err)
	})
}

// inTurn runs one change at a time, with node 0's row as the lock. Locking only
// the chosen row would let a resent Lease give its owner a second node.
func (n *Nodes) inTurn(ctx context.Context, fn func(tx session) error) error {
	return n.s.issue(ctx, func(tx session) error {
		if _, err := tx.exec(ctx, `SELECT node FROM gathuni_nodes WHERE node = 0`+n.s.dialect.forUpdate()); err != nil {
			return wrap("lock the nodes", err)
		}
		return fn(tx)
	})
}
