package sqlstore

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/gathuni/gathuni/tripfsm"
)

// In returns a machine that reads and changes trips inside tx, so that a change, its
// event and your own writes commit together or not at all. Use it from one goroutine,
// until tx ends. A refusal changes nothing and leaves tx usable.
//
// A resend succeeds here as it does anywhere, so your own writes must be safe to repeat.
// Key them by the trip's id, or skip them if the machine's Stats show no change.
//
// A trip that changes stays locked until tx ends. After the commit, pass it to
// [github.com/gathuni/gathuni/tripfsm/dispatch.Dispatcher.Changed].
func (t *Trips) In(tx Tx) *tripfsm.Machine {
	machine, _ := tripfsm.New(t.joined(tx), nil) // only a nil store is refused
	return machine
}

func (t *Trips) joined(tx Tx) joinedTrips {
	db, err := t.s.in(tx)
	if err != nil {
		db = session{s: t.s, tx: failingConn{err}}
	}
	return joinedTrips{Trips: &Trips{s: t.s, outbox: t.outbox, db: db}, tx: tx}
}

// joinedTrips is the trip store as the caller's transaction sees it.
type joinedTrips struct {
	*Trips
	tx Tx
}

// Commit uses a savepoint, because a busy driver is found by a violation of a unique
// index, and that would otherwise abort a Postgres transaction.
func (t joinedTrips) Commit(ctx context.Context, w tripfsm.Write) (tripfsm.Trip, error) {
	var trip tripfsm.Trip
	err := t.s.join(ctx, t.tx, func(tx session) (err error) {
		trip, err = t.change(ctx, tx, w)
		return err
	})
	if err != nil {
		return tripfsm.Trip{}, err
	}
	t.outbox.joined(t.db.own)
	return trip, nil
}

// Sync makes the caller's commit wait for the standby, even if it writes nothing.
func (t joinedTrips) Sync(ctx context.Context) error {
	return cmp.Or(wrap("wait for the standby", t.db.confirmResend(ctx)), ctx.Err())
}

// A failingConn stands for a transaction that was refused, and fails every statement.
type failingConn struct{ err error }

func (c failingConn) ExecContext(context.Context, string, ...any) (sql.Result, error) {
	return nil, c.err
}

func (c failingConn) query(context.Context, readRows, string, ...any) error { return c.err }
