package sqlstore

import (
	"context"
	"slices"
	"time"

	"github.com/gathuni/gathuni/ratelimit"
)

type limitOp int

const (
	limitTake limitOp = iota
	limitPeek
	limitRefund
)

// A limitCall is one call of a ledger. It shares no memory with its caller that either changes.
type limitCall struct {
	op    limitOp
	rules []ratelimit.Rule
	ids   []string // of each rule's row
	cost  int

	out []ratelimit.Decision
	err error
}

// runBatch answers peeks and denials from one plain read, so a client that is over its
// limit takes no lock and causes no write. The other calls share a transaction.
func (l *Limits) runBatch(ctx context.Context, calls []*limitCall) error {
	if len(calls) == 0 {
		return nil
	}
	rows, now, err := l.readRows(ctx, l.s.db, rowIDs(calls))
	if err != nil {
		return err
	}
	var writers []*limitCall
	for _, c := range calls {
		if c.op == limitRefund || c.wouldCharge(rows, now) {
			writers = append(writers, c)
		}
	}
	if len(writers) == 0 {
		return nil
	}

	err = l.s.write(ctx, func(tx session) error {
		rows, now, err := l.lockRows(ctx, tx, rowIDs(writers))
		if err != nil {
			return err
		}
		for _, c := range writers {
			c.apply(rows, now)
		}
		if err := l.saveRows(ctx, tx, rows); err != nil {
			return err
		}
		return l.pruneIfDue(ctx, tx, rows, now)
	})
	if err != nil {
		for _, c := range writers {
			c.err = err
		}
	}
	return nil
}

// rowIDs lists each row of the calls once, in order.
func rowIDs(calls []*limitCall) []string {
	var ids []string
	for _, c := range calls {
		ids = append(ids, c.ids...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// wouldCharge sets c's answer as if it were a peek, and reports whether it is a take that
// every rule has room for.
func (c *limitCall) wouldCharge(rows limitRows, now time.Time) bool {
	fits := true
	for i, id := range c.ids {
		c.err = rows[id].err
		if c.err != nil {
			return false
		}
		c.out[i], c.err = rows[id].record.Peek(c.rules[i], now, c.cost)
		if c.err != nil {
			return false
		}
		fits = fits && c.out[i].Allowed
	}
	return fits && c.op == limitTake && c.cost > 0
}

// apply makes c's change to rows that are locked. Another process may have come first, so
// a take is judged again.
func (c *limitCall) apply(rows limitRows, now time.Time) {
	if c.op == limitTake && !c.wouldCharge(rows, now) {
		return
	}
	isReset := c.op == limitRefund && c.cost == ratelimit.MaxCount
	for _, id := range c.ids {
		if rows[id].err != nil && !isReset { // a reset replaces a row that cannot be read
			c.err = rows[id].err
			return
		}
	}
	for i, id := range c.ids {
		row := rows[id]
		if c.op == limitTake {
			c.out[i], c.err = row.record.Take(c.rules[i], now, c.cost)
		} else {
			c.err = row.record.Refund(now, c.cost)
		}
		if c.err != nil {
			return
		}
		row.err = nil
		row.changed = true
	}
}
