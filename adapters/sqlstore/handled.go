package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"

	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/internal/sqltext"
)

// Handled records which events each consumer group has acted on. The record
// commits with the consumer's own writes, so an event that is delivered twice
// takes effect once. It is safe for concurrent use.
//
// As new records are made, those older than the HandledRetention of [Options] are
// deleted. An event that is as old as a deleted record gets [ErrExpired], which
// comes with [events.ErrPermanent] so that the log makes it a dead letter.
type Handled struct {
	s        *Store
	recorded atomic.Int64
}

// Handled migrates the part "handled" and returns it.
func (s *Store) Handled(ctx context.Context) (*Handled, error) {
	if err := s.migrate(ctx, "handled"); err != nil {
		return nil, err
	}
	return &Handled{s: s}, nil
}

// Record notes in tx that group has handled e's topic and ID, and reports whether
// that is new. If another transaction is recording the same, it waits to see
// whether that one commits. After an error, roll tx back.
func (h *Handled) Record(ctx context.Context, tx Tx, group string, e events.Event) (bool, error) {
	q, err := h.s.in(tx)
	if err != nil {
		return false, err
	}
	// A dead letter's topic can be longer than the longest plain one.
	const limit = 2 * events.MaxNameBytes
	for _, name := range []string{group, e.Topic, e.ID} {
		if name == "" || !sqltext.Valid(name, limit) {
			return false, fmt.Errorf("%w: a group, topic or event id must be 1 to %d bytes of text, not %.40q",
				ErrInvalid, limit, name)
		}
	}
	added, err := q.exec(ctx, `INSERT INTO gathuni_handled (consumer, topic, event_id, handled_us)
		VALUES ($1, $2, $3, `+h.s.dialect.clock()+`) ON CONFLICT DO NOTHING`, group, e.Topic, e.ID)
	if err != nil || added == 0 {
		return false, wrap("record a handled event", err)
	}
	if err := h.checkAge(ctx, q, group, e); err != nil {
		return false, err
	}
	if h.recorded.Add(1)%expireEvery == 1 {
		if err := h.expire(ctx, q); err != nil {
			return false, wrap("expire handled events", err)
		}
	}
	return true, nil
}

// Handler returns a handler that runs fn in a transaction with the event's
// record, and skips events that group has already recorded. If fn fails, neither
// its writes nor the record are kept. See [Store.Tx] for what fn may do.
func (h *Handled) Handler(group string, fn func(ctx context.Context, tx *sql.Tx, e events.Event) error) events.Handler {
	if fn == nil {
		return nil // which Subscribe refuses
	}
	return func(ctx context.Context, e events.Event) error {
		return h.s.Tx(ctx, func(tx *sql.Tx) error {
			if first, err := h.Record(ctx, tx, group, e); err != nil || !first {
				return err
			}
			return fn(ctx, tx, e)
		})
	}
}
